import re
from typing import TYPE_CHECKING

from firsthand.runners.model import Runner

if TYPE_CHECKING:
    from firsthand.runners.project import Project


def detect(project: "Project") -> str | None:
    lists = project.text("CMakeLists.txt", "test*/CMakeLists.txt")
    if not re.search(r"(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\b)", lists):
        return None
    return "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure"


CTEST = Runner(
    "ctest",
    "ctest --output-on-failure",
    filters="-R|--tests-regex= -E|--exclude-regex= -L|--label-regex= -LE|--label-exclude= -I|--tests-information= "
    "--rerun-failed",
    idle="-N|--show-only --print-labels",
    neutral="-V -Q -j|--parallel# --output-on-failure --output-junit=",
    other="-C|--build-config= --test-dir= --preset= --timeout=",
    readers="ctest:Ctest",
    summary=r"tests passed, ",
    detect=detect,
)
