from firsthand.runners.known.script import TEST_TARGET
from firsthand.runners.model import Runner

TASK = Runner(
    "task {}",
    "task test",
    verb=TEST_TARGET,
    launcher=True,
    idle="-n|--dry -l|--list -a|--list-all --status --summary",
    neutral="-s -v",
    other="-d|--dir= -t|--taskfile=",
)
