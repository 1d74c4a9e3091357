from firsthand.runners.model import Runner

NOX = Runner(
    "nox",
    "nox -s tests",
    launcher=True,
    idle="-l|--list|--list-sessions --install-only",
    other="-s|-e|--sessions|--session* -p|--python|--pythons* -f|--noxfile= -r -R",
    abbreviates=True,
)
