import glob
import re
import shlex
from typing import TYPE_CHECKING

from firsthand.runners.model import Runner

if TYPE_CHECKING:
    from firsthand.runners.project import Project

_TEST_PROJECT = r"(?i)test\.sdk|xunit|nunit|mstest"


def detect(project: "Project") -> str | None:
    """Beside a second solution or project file, `dotnet test` must be told which."""
    solutions, projects = project.names("*.sln", "*.slnx"), project.names("*.[cfv][sb]proj")
    tested = [name for name in projects if re.search(_TEST_PROJECT, project.text(glob.escape(name)))]
    if not solutions + tested:
        return None
    if len(solutions + projects) == 1:
        return "dotnet test"
    return f"dotnet test {shlex.quote((solutions + tested)[0])}"


TEST = Runner(
    "dotnet test",
    "dotnet test",
    verb="test",
    filters="--filter=",
    idle="-t|--list-tests",
    neutral="-v|--verbosity= -l|--logger= --nologo --no-logo --no-restore --results-directory= -d|--diag= --blame "
    "--disable-build-servers --tl",
    other="-c|--configuration= -f|--framework= -s|--settings= -e|--environment= -o|--output= -r|--runtime= "
    "-a|--arch= --os= --collect= --artifacts-path= --test-adapter-path= --blame-hang-timeout=",
    bundles=False,
    readers="dotnet:Dotnet",
    detect=detect,
)
