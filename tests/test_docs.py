import re
import subprocess
import sys
from pathlib import Path

import pytest

from firsthand.cli.app import COMMANDS
from firsthand.config.gates import GATES

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_table_of_gates_is_the_one_in_force():
    rows = "".join(f"| `{gate.name}` | {gate.default or 'always'} | {gate.refuses} |\n" for gate in GATES)
    assert rows in (ROOT / "docs/gates.md").read_text()


def test_every_command_is_documented():
    page = (ROOT / "docs/command-line.md").read_text()
    assert [name for name in COMMANDS if not re.search(rf"`{name}\b", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose(page)):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text().partition("## Docs")[2]
    pages = [page.relative_to(ROOT).as_posix() for page in (ROOT / "docs").rglob("*.md")]
    assert [page for page in pages if f"({page})" not in table] == []


@pytest.mark.slow
def test_the_example_puts_mini_swe_agent_under_the_gates(project):
    command = [sys.executable, ROOT / "examples/mini_swe_agent.py"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    seen = re.findall(r"firsthand/\w+(?=:)|T1 ticked", done.stdout)
    assert seen == ["firsthand/classify", "firsthand/evidence", "T1 ticked"], done.stderr
    assert "(1 observed)" in project.read(".firsthand/bump/feature.md")
