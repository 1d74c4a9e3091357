from firsthand.runners.known.script import TEST_SCRIPT
from firsthand.runners.model import Runner

TEST = Runner(
    "bun test",
    "bun test",
    verb="test",
    filters="-t|--test-name-pattern|--grep= --only --changed --shard= --path-ignore-patterns= --files-from=",
    neutral="--bail# --coverage --coverage-reporter= --coverage-dir= --reporter= --reporter-outfile= --dots "
    "--only-failures",
    other="--cwd= -r|--preload= --env-file= --timeout= --rerun-each= --retry= --seed= --max-concurrency= "
    "--environment=",
    operands="patterns",
    readers="bun:Bun",
    summary=r"(?s)\d pass.*?Ran \d",
)
RUN = Runner(
    "bun run {}",
    "bun run test",
    verb=TEST_SCRIPT,
    launcher=True,
    filters="-F|--filter=",
    idle="--if-present",
    other="--cwd=",
)
