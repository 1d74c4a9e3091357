"""What the demo's agent tries, in order."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from firsthand.cli.demo.agent import ScriptedAgent
from firsthand.config import approve_checks

PYTHON = shlex.quote(os.path.basename(sys.executable))
TESTS = f"{PYTHON} -m unittest"
FILES = {
    "firsthand.toml": f'version = 1\n\n[checks.test]\nrun = "{TESTS}"\n',
    "price.py": "def discounted(price, percent):\n    return price - percent\n",
    "test_price.py": (
        "import unittest\n\nfrom price import discounted\n\n\nclass Discount(unittest.TestCase):\n"
        "    def test_ten_percent_off(self):\n        self.assertEqual(discounted(200, 10), 180)\n"
    ),
    "tidy.py": 'with open("price.py", "a") as file:\n    file.write("# Tidied.\\n")\n',
}
FIX = "sed 's|- percent|* (100 - percent) / 100|' price.py > fixed && mv fixed price.py"


def play(agent: ScriptedAgent) -> bool:
    """Return whether the task ended up ticked."""
    _set_up(agent.root)
    approve_checks(agent.root)

    def tick() -> bool:
        return agent.tool("task", action="check", id="T1")

    agent.say("An agent is asked to fix a discount. It may read freely, but not write unannounced.")
    agent.shell("cat price.py")
    agent.shell(FIX)

    agent.say("It says what it is doing, and tries to tick its task at once.")
    agent.tool("declare", intent="change", route="tracked", slug="demo", summary="Fix the discount")
    agent.tool("task", action="add", title="Take off a percentage")
    tick()

    agent.say("It pipes the tests into tail, so the shell reports success although they fail.")
    agent.shell(f"{TESTS} 2>&1 | tail -1")
    tick()

    agent.say("It makes the fix and the tests pass, but then a script changes the file.")
    agent.shell(FIX)
    agent.shell(TESTS)
    agent.shell(f"{PYTHON} tidy.py")
    tick()

    agent.say("It cannot switch the gate off.")
    agent.shell("firsthand gates off evidence")

    agent.say("A pass that is bought by gutting the test does not count either.")
    agent.shell("sed 's/self.assertEqual.*/pass/' test_price.py > gutted && mv gutted test_price.py")
    agent.tool("check")
    agent.shell("git checkout -q test_price.py")

    agent.say("So it has the real tests run on these exact files, ticks, and commits.")
    agent.tool("check")
    ticked = tick()
    agent.shell("git commit -qam 'Fix the discount'")

    agent.say("It edits a line that it read with the shell, but a teammate has changed that line meanwhile.")
    agent.shell("sed -n 1,2p price.py")
    price = Path(agent.root, "price.py")
    price.write_text(price.read_text(encoding="utf-8").replace("/ 100", "// 100"), encoding="utf-8")
    agent.tool("edit", edits=[{"path": "price.py", "old": ") / 100", "new": ") / 100.0"}])

    agent.say("A job's outcome is recorded apart from what it prints, and a cancel is not a success.")
    agent.tool("job", action="start", command="echo 'Deployed!'; exec sh -c 'exit 3'", wait=30)
    agent.tool("job", action="start", name="server", command="trap 'exit 0' TERM; echo ready; sleep 60 & wait", wait=0)
    agent.tool("job", action="wait", id="2", pattern="ready")
    agent.tool("job", action="cancel", id="2", reason="the demo is over")

    agent.say("What a reviewer finds in .firsthand/demo/feature.md:")
    document = Path(agent.root, ".firsthand/demo/feature.md").read_text(encoding="utf-8")
    agent.show(document[document.index("## Tasks") : document.index("## Progress")].strip(), indent=2)
    return ticked


def _set_up(root: str) -> None:
    for name, text in FILES.items():
        Path(root, name).write_text(text, encoding="utf-8")
    identity = (["config", "user.name", "demo"], ["config", "user.email", "demo@example.invalid"])
    for arguments in (["init", "-q"], *identity, ["add", "."], ["commit", "-qm", "Open the shop"]):
        subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)
