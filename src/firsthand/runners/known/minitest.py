from firsthand.runners.model import Runner

MINITEST = Runner(
    "minitest",
    "minitest",
    filters="-n|--name= -e|--exclude=",
    neutral="-v -s|--seed= -p|--pride --show-skips",
    other="-S|--skip=",
    preset="TESTOPTS",
    readers="minitest:Minitest",
    summary=r"\d assertions, ",
)
