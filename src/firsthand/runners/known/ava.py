from firsthand.runners.model import Runner

AVA = Runner(
    "ava",
    "ava",
    filters="-m|--match=",
    neutral="-v --fail-fast -t|--tap -s|--serial",
    operands="patterns",
    idle="reset-cache debug",
    readers="ava:Ava",
)
