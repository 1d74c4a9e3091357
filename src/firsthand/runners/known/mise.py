from firsthand.runners.known.script import TEST_TARGET
from firsthand.runners.model import Runner

MISE = Runner(
    "mise {}",
    "mise run test:ci",
    verb=TEST_TARGET,
    launcher=True,
    idle="-n|--dry-run",
    neutral="-q -j|--jobs=",
    other="-C|--cd= -E|--env=",
)
