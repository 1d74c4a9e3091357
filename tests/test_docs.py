import re
import subprocess
import sys
from pathlib import Path

import pytest

from firsthand.cli.app import COMMANDS
from firsthand.config import GATE_DEFAULTS
from firsthand.workflow.gates import GATES

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_table_of_gates_is_the_one_in_force():
    rows = "".join(f"| `{gate.name}` | {GATE_DEFAULTS[gate.name]} | {gate.refuses} |\n" for gate in GATES)
    assert rows in (ROOT / "docs/gates.md").read_text()
    assert {gate.name for gate in GATES} == set(GATE_DEFAULTS)


def test_every_command_is_documented():
    page = (ROOT / "docs/command-line.md").read_text()
    assert [name for name in COMMANDS if not re.search(rf"`{name}\b", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]+\.md)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_example_puts_mini_swe_agent_under_the_gates(project):
    command = [sys.executable, ROOT / "examples/mini_swe_agent.py"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    seen = re.findall(r"firsthand/\w+(?=:)|T1 ticked", done.stdout)
    assert seen == ["firsthand/classify", "firsthand/evidence", "T1 ticked"], done.stderr
    assert "(1 observed)" in project.read(".firsthand/bump/feature.md")
