import re
from typing import TYPE_CHECKING

from firsthand.runners.known.script import TEST_SCRIPT
from firsthand.runners.model import Runner

if TYPE_CHECKING:
    from firsthand.runners.project import Project


def detect(project: "Project") -> str | None:
    has_task = re.search(r"TestTask\.(?:new|create)|^\s*task\W+test\b", project.text("[Rr]akefile"), re.MULTILINE)
    return "rake test" if has_task else None


RAKE = Runner(
    "rake {}",
    "rake test",
    verb=TEST_SCRIPT + "|spec",
    launcher=True,
    idle="-n|--dry-run -T|--tasks",
    neutral="-s -q -t|--trace -j|--jobs#",
    other="-f|--rakefile= -C|--directory=",
    abbreviates=True,
    detect=detect,
)
