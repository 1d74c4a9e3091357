from firsthand.runners.model import Runner

TEST = Runner(
    "mix test",
    "mix test",
    verb="test",
    filters="--only= --exclude= --failed --stale --partitions= -n|--name-pattern=",
    idle="--dry-run",
    neutral="--color --trace --max-failures= --max-cases= --slowest= --raise --force",
    other="--include= --seed= --timeout= --formatter= --exit-status= --export-coverage= --profile-require=",
    readers="exunit:ExUnit",
    markers=(("mix.exs", "mix test"),),
)
