from typing import TYPE_CHECKING

from firsthand.runners.model import Runner

if TYPE_CHECKING:
    from firsthand.runners.project import Project


def detect(project: "Project") -> str | None:
    if "unittest" not in project.python_tests():
        return None
    for folder in ("tests", "test"):
        # Discovery does not enter a folder that is not a package.
        if project.has(f"{folder}/test*.py") and not project.has(f"{folder}/__init__.py"):
            return f"{project.python()} -m unittest discover -s {folder}"
    return f"{project.python()} -m unittest"


UNITTEST = Runner(
    "unittest",
    "python -m unittest discover",
    filters="-k=",
    paths="-s|--start-directory= -p|--pattern=",
    neutral="discover -q -v -f|--failfast -b|--buffer -c|--catch --locals --durations=",
    other="-t|--top-level-directory=",
    narrowing="-k",
    fail_fast="-f",
    abbreviates=True,
    readers="unittest:Unittest",
    summary=r"(?s)Ran \d+ tests? in .*?\nOK",
    detect=detect,
)
