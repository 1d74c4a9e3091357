from firsthand.runners.model import Runner, any_case

MOCHA = Runner(
    "mocha",
    "mocha",
    filters="-g|--grep= -f|--fgrep= -i|--invert --ignore|--exclude=",
    paths="--spec=",
    idle="init -V --dry-run --list-reporters --list-interfaces",
    neutral="-b|--bail -R|--reporter= -c|--color|--colors -j|--jobs= -s|--slow=",
    other="-r|--require= -t|--timeout= -u|--ui= -O|--reporter-option|--reporter-options= -n|--node-option= "
    "--config= --file= --extension= --retries=",
    overriding=r"--config (?!(?:\./)?\.mocharc\.\w+$).*|--no-?config",
    fail_fast="--bail",
    normalise=any_case,
    readers="mocha:Mocha",
    summary=r"\d passing",
)
