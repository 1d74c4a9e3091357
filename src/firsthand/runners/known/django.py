from typing import TYPE_CHECKING

from firsthand.runners.known.unittest import UNITTEST
from firsthand.runners.model import Runner

if TYPE_CHECKING:
    from firsthand.runners.project import Project


def detect(project: "Project") -> str | None:
    if "django" not in project.text("manage.py").lower():
        return None
    return f"{project.python()} manage.py test"


DJANGO = Runner(
    "django test",
    "python manage.py test app",
    verb="test",
    filters="-k= --tag= --exclude-tag=",
    paths="-p|--pattern=",
    neutral="-v|--verbosity= -b|--buffer --failfast --noinput|--no-input --parallel? --timing --durations=",
    other="--settings= --pythonpath= --testrunner= -t|--top-level-directory= --shuffle?",
    abbreviates=True,
    readers="unittest:Unittest",
    summary=UNITTEST.summary,
    detect=detect,
)
# Other projects have a script of this name too, which may print anything.
RUNTESTS = DJANGO._replace(
    name="runtests.py", example="./tests/runtests.py admin_views", verb="", readers="", summary="", detect=None
)
