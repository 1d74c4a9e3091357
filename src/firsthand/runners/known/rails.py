from firsthand.runners.known.minitest import MINITEST
from firsthand.runners.model import Runner

TEST = Runner(
    "rails test",
    "bin/rails test",
    verb="test|t|test:all",
    filters="-n|--name= --exclude=",
    neutral="-v -b|--backtrace -f|--fail-fast -d|--defer-output -c|--color -w|--warnings",
    other="-s|--seed= -e|--environment=",
    abbreviates=True,
    readers="minitest:Minitest",
    summary=MINITEST.summary,
    markers=(("bin/rails", "bin/rails test"),),
)
