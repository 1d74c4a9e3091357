from firsthand.runners.known.script import TEST_SCRIPT
from firsthand.runners.model import Runner

TEST = Runner(
    "deno test",
    "deno test",
    verb="test",
    filters="--filter= --ignore=",
    idle="--no-run",
    neutral="-q --coverage --reporter=",
    other="-c|--config= --import-map=",
    markers=(("deno.json*", "deno test"),),
)
TASK = Runner("deno task {}", "deno task test", verb=TEST_SCRIPT, launcher=True, unreadable=True)
