"""Save what a release stores and offers: `PYTHONPATH=ITS/src python -m tests.released.record COMMIT [NAME...]`."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import firsthand
from tests.released import offers, saving
from tests.released.main_job import INSTALLS, do_main_job, install_from
from tests.released.scenes import HOSTS, SCENES
from tests.rig import rig_for
from tests.support import Project

SOURCE = Path(firsthand.__file__).parents[1]
GIT_SETTINGS = "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"


@contextmanager
def scratch():
    """A project's folder and a home folder, with nothing of the developer's in the environment."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        home = folder / "home"
        home.mkdir()
        (home / ".gitconfig").write_text(GIT_SETTINGS)
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=f"{saving.PROGRAMS}:/usr/bin:/bin:/usr/sbin:/sbin", LANG="C.UTF-8")
        os.environ.update(GIT_CONFIG_NOSYSTEM="1", PYTHONDONTWRITEBYTECODE="1", PYTHONPATH=str(SOURCE))
        yield folder / "project", home


def save(path, data):
    path.write_text(json.dumps(data, indent=1, ensure_ascii=False) + "\n")


def work_on(host, root):
    """Install for a real host and let it do the main job. Hosts do not pass PYTHONPATH on to what they start."""
    programs = SOURCE.parent / ".venv/bin"
    project = Project.create(root)
    rig = rig_for(host)(root.parent / "rig", root, INSTALLS)
    install_from(programs, rig)
    installed = saving.pack(project, rig.home, programs)["files"]
    do_main_job(rig, "T1")
    saved = saving.pack(project, rig.home, programs)
    # The hosts' own transcripts and caches are left out.
    ours = {
        name: file for name, file in saved["files"].items() if name.startswith(("project/.firsthand", "project/module"))
    }
    return saved | {"files": installed | ours}


def main(commit, *names):
    folder = Path(__file__).resolve().parent / commit
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=SOURCE, text=True)
    if not head.startswith(commit):
        sys.exit(f"{SOURCE} is not at {commit}. Check that commit out elsewhere, and put its src on PYTHONPATH.")
    folder.mkdir(exist_ok=True)
    for name in names or [*SCENES, *HOSTS, "offers"]:
        with scratch() as (root, home):
            if name == "offers":
                save(folder / "offers.json", offers.everything(root, home))
            elif name in HOSTS:
                save(folder / f"install-{name}.json", work_on(name, root))
            else:
                save(folder / f"{name}.json", saving.pack(SCENES[name](root, home), home))


if __name__ == "__main__":
    main(*sys.argv[1:])
