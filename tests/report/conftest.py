import pytest

from firsthand import FileWrite, Replacement
from tests.support import RUNNER

HOSTILE = "<img src=x onerror=alert(1)> | `a` **b** [c](d) @all </td></details> \x1b[2J"
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def work(project, agent):
    """A piece of work with one of everything, and words that must stay words."""
    project.write("prices.py", "".join(f"PRICE_{number} = {number}\n" for number in range(1, 13)))
    project.write("old.py", "GONE = 1\n")
    project.write("generate.sh", "echo 'STAMP = 1' > 'gen <b>.py'\n")
    project.commit()
    project.write("mine.txt", "the user's own, from before\n")
    agent.shell("sed -n 1,3p prices.py")
    assert agent.shell("touch early.py").gate == "classify"
    assert agent.declare(title="Raise the prices", summary="Two prices go up, and the stamp is generated.").ok
    for title in ("Raise the second price", HOSTILE, "Tell the shop"):
        assert agent.tool("task", action="add", title=title).ok
    assert agent.tool("edit", edits=[{"path": "prices.py", "old": "PRICE_2 = 2", "new": "PRICE_2 = 20"}]).ok
    blind = FileWrite(str(project.root / "prices.py"), None, (Replacement("PRICE_9 = 9", "PRICE_9 = 90"),))
    assert not agent.before(blind).refusal
    project.write("prices.py", project.read("prices.py").replace("PRICE_9 = 9", "PRICE_9 = 90"))
    agent.after(blind)
    agent.shell("sh generate.sh; rm old.py")
    agent.shell(f"echo \"KEY = '{TOKEN}'  # </table><script>alert(1)</script>\" > key.py")
    project.cli("job", "start", "--wait", "--", f"echo '<b>{TOKEN}' | cat; exit 3")
    assert not agent.tick().ok
    agent.shell(RUNNER)
    assert agent.tick().ok
    agent.shell("echo 'LATE = 1' >> key.py")
    project.cli("allow", "evidence")
    assert agent.tick("T2").ok
    return project
