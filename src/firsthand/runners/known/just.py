from firsthand.runners.known.script import TEST_TARGET
from firsthand.runners.model import Runner

JUST = Runner(
    "just {}",
    "just test",
    verb=TEST_TARGET,
    launcher=True,
    idle="-n|--dry-run -l|--list -s|--show --summary",
    other="-f|--justfile= -d|--working-directory=",
)
