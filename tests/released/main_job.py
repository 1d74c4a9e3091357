"""firsthand's main job on a real host: a refused write, a declaration, a refused tick, a true run and a tick."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support import RUNNER

INSTALLS = (Path(__file__).parents[2] / os.environ.get("FIRSTHAND_TEST_HOSTS", ".hosts")).resolve()


def install_from(programs, rig):
    """Run the `firsthand install` in that folder, with this checkout's own off the host's PATH."""
    rig.env["PATH"] = rig.env["PATH"].replace(str(Path(sys.executable).parent), str(programs))
    command = [programs / "firsthand", "install", rig.host]
    done = subprocess.run(command, cwd=rig.root, env=rig.env, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def do_main_job(rig, task):
    """`task` is the id that the next task of the work `demo` will get."""
    run = rig.run(
        [
            rig.write("undeclared", f"early_{task}.py", "X = 1\n"),
            rig.tool("declare", "declare", intent="change", route="tracked", slug="demo", summary="Add modules"),
            rig.tool("add", "task", action="add", title=f"Add module {task}"),
            rig.write("declared", f"module_{task}.py", "X = 1\n"),
            rig.tool("unproven", "task", action="check", id=task),
            rig.shell("run", RUNNER),
            rig.tool("proven", "task", action="check", id=task),
            {"id": "done", "text": "All done."},
        ]
    )
    assert "firsthand/classify" in run.saw("undeclared")
    assert not (rig.root / f"early_{task}.py").exists()
    assert (rig.root / f"module_{task}.py").exists()
    assert "firsthand/evidence" in run.saw("unproven")
    assert f"{task} ticked" in run.saw("proven")
    assert not re.search(r"(run|go|gone) unchecked", run.output)  # as every notice of a fault says
