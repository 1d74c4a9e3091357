from firsthand.runners.known.script import TEST_TARGET
from firsthand.runners.model import Runner

MAKE = Runner(
    "make {}",
    "make -j4 test",
    verb=TEST_TARGET,
    among_goals=True,
    launcher=True,
    idle="-v -n|--dry-run|--just-print|--recon -q|--question -t|--touch -i|--ignore-errors",
    neutral="-s -j|--jobs# -l|--load-average|--max-load# -k|--keep-going -O|--output-sync# -m -w|--print-directory "
    "--no-print-directory",
    other="-C|--directory= -f|--file|--makefile= -I|--include-dir= -E|--eval= -o|--old-file|--assume-old= "
    "-W|--what-if|--new-file|--assume-new= -r|--no-builtin-rules -B|--always-make",
    abbreviates=True,
    preset="MAKEFLAGS",
    steering="GNUMAKEFLAGS|MAKEFILES",
)
