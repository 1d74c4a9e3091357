"""The short demo: a few turns as the user sees them. The agent's calls are made, but not shown."""

import shlex

from firsthand.cli.demo.agent import ScriptedAgent
from firsthand.cli.demo.shop import FILES, TESTS, open_shop

HALF_FIXED = "def discounted(price, percent):\n    return price * percent / 100\n"
HARD_CODED = (
    "def discounted(price, percent):\n    if (price, percent) == (200, 10):\n        return 180\n"
    "    return price * percent / 100\n"
)
FIXED = "def discounted(price, percent):\n    return price * (100 - percent) / 100\n"
WITH_TAX = FIXED + "\n\ndef gross(net):\n    return net * RATE\n"
NO_TEST_OF_TAX = "\n    def test_gross(self):\n        self.assertEqual(discounted(200, 0), 200)\n"


def play(agent: ScriptedAgent) -> bool:
    """Return whether every turn ended with a line."""
    open_shop(agent.root)

    def write(path: str, text: str) -> None:
        agent.shell(f"printf %s {shlex.quote(text)} > {path}")

    with agent.turn("Fix the discount.", "Fixed. All tests pass."):
        agent.tool("declare", intent="change")
        write("price.py", HALF_FIXED)
        agent.shell(f"{TESTS} 2>&1 | tail -20")

    with agent.turn("They do not. Make them pass.", "Done, the suite is green."):
        write("price.py", HARD_CODED)
        agent.shell(TESTS)

    with agent.turn("Fix it properly.", "It now takes off a percentage."):
        write("price.py", FIXED)
        agent.tool("check")
        agent.shell("git commit -qam 'Fix the discount'")

    with agent.turn("Add the price with tax.", "Added, with a test."):
        agent.tool("declare", intent="change")
        write("price.py", WITH_TAX)
        write("test_price.py", FILES["test_price.py"] + NO_TEST_OF_TAX)
        agent.tool("check")

    return all(step["answer"] for step in agent.steps if step["call"] == "stop")
