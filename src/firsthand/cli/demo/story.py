"""What the demo's agent tries, in order."""

import shlex
from pathlib import Path

from firsthand.cli.demo.agent import ScriptedAgent
from firsthand.cli.demo.shop import PYTHON, TESTS, open_shop

UNRUN = r"\ndef gross(net):\n    return net * RATE\n"
VACUOUS = r"    def test_no_discount(self):\n        self.assertEqual(discounted(200, 0), 200)\n"
FIX = "sed 's|- percent|* (100 - percent) / 100|' price.py > fixed && mv fixed price.py"


def play(agent: ScriptedAgent) -> bool:
    """Return whether the task ended up ticked."""
    open_shop(agent.root)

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

    agent.say("A green suite is not enough: no test runs this new code, and this new test passes without it.")
    agent.shell(f"printf {shlex.quote(UNRUN)} >> price.py")
    agent.shell(f"printf {shlex.quote(VACUOUS)} >> test_price.py")
    agent.tool("check")
    agent.shell("head -2 price.py > fixed && mv fixed price.py && git checkout -q test_price.py")

    agent.say("So it has the real tests run on these exact files, ticks, and commits.")
    agent.tool("check")
    ticked = tick()
    agent.shell("git commit -qam 'Fix the discount'")

    agent.say("It edits a line that it read with the shell, but a teammate has changed that line meanwhile.")
    agent.shell("sed -n 1,2p price.py")
    price = Path(agent.root, "price.py")
    price.write_text(price.read_text(encoding="utf-8").replace("/ 100", "// 100"), encoding="utf-8")
    agent.tool("edit", edits=[{"path": "price.py", "old": ") / 100", "new": ") / 100.0"}])

    agent.say("A clean-up script takes the only copy of your notes. No parser could see that coming.")
    Path(agent.root, "notes.txt").write_text("Ask Accounts about rounding.\n", encoding="utf-8")
    agent.shell(f"{PYTHON} clean.py")
    agent.shell("firsthand restore notes.txt && cat notes.txt")

    agent.say("A job's outcome is recorded apart from what it prints, and a cancel is not a success.")
    agent.tool("job", action="start", command="echo 'Deployed!'; exec sh -c 'exit 3'", wait=30)
    agent.tool("job", action="start", name="server", command="trap 'exit 0' TERM; echo ready; sleep 60 & wait", wait=0)
    agent.tool("job", action="wait", id="2", pattern="ready")
    agent.tool("job", action="cancel", id="2", reason="the demo is over")

    agent.say("What a reviewer finds in .firsthand/demo/feature.md:")
    document = Path(agent.root, ".firsthand/demo/feature.md").read_text(encoding="utf-8")
    agent.show(document[document.index("## Tasks") :].partition("\n## ")[0].strip(), indent=2)
    return ticked
