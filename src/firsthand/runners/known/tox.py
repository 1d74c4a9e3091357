from firsthand.runners.model import Runner

TOX = Runner(
    "tox",
    "tox -e py311",
    launcher=True,
    idle="list|l config|c devenv|d depends|de quickstart -l|--listenvs -a|--listenvs-all -n|--notest --showconfig",
    neutral="run|r -q -v",
    other="-e= -f* -c|--conf= -r|--recreate -x|--override= -p|--parallel? --workdir=",
)
