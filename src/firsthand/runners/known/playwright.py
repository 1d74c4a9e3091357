from firsthand.runners.model import Runner

TEST = Runner(
    "playwright test",
    "npx playwright test",
    verb="test",
    filters="-g|--grep= --grep-invert= --project* --shard= --last-failed --only-changed?",
    idle="--list",
    neutral="-x -j|--workers= --reporter= --max-failures=",
    other="-c|--config= --browser= --output= --retries= --repeat-each= --timeout= --global-timeout= --trace= "
    "--tsconfig= -u|--update-snapshots?",
    operands="patterns",
    readers="playwright:Playwright",
)
