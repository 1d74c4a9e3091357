from firsthand.runners.known.script import TEST_SCRIPT
from firsthand.runners.model import Runner

NPM = Runner(
    "npm {}",
    "npm run test:unit",
    verb=TEST_SCRIPT + "|t|tst",
    launcher=True,
    idle="-v --if-present",
    neutral="-s -q --loglevel=",
    other="-C|--prefix= -w|--workspace= --workspaces|--ws|-ws",
    steering="(?i:npm_config_.*)",
)
PNPM = Runner(
    "pnpm {}",
    "pnpm test",
    verb=NPM.verb,
    launcher=True,
    filters="-F|--filter=",
    idle="--if-present",
    neutral="-s",
    other="-C|--dir|--prefix= -r|--recursive -w|--workspace-root",
)
YARN = Runner("yarn {}", "yarn test", verb=TEST_SCRIPT, launcher=True, neutral="-s", other="--cwd=")
