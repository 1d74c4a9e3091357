import subprocess

import pytest

from firsthand.config import Check
from firsthand.evidence.receipts import runner_key
from firsthand.text import mask, without_values, without_variables
from tests.evidence.scenarios import FIX, PYTEST, play, set_up
from tests.support import RUNNER

SECRET = "Zq1madeup0000001"
TYPED = [
    f"DB={SECRET}",
    f"export SECRET_KEY_BASE='a {SECRET}';",
    f"env ANY={SECRET}",
    f"true https://{SECRET}@example.invalid/x &&",
    f"true curl -u me:{SECRET} &&",
    f"true mysql -p{SECRET} &&",
    f"cat > /dev/null <<E\n{SECRET}\nE\n",
]


def test_nothing_that_was_typed_before_the_tests_is_stored(project, agent):
    agent.begin()
    for prefix in TYPED:
        agent.shell(f"{prefix} {RUNNER} -k test_add")
        agent.shell(f"{prefix} {RUNNER} -v")
    assert agent.tick().ok
    assert f"Evidence: `{RUNNER}`: success" in agent.document
    assert f"`DB=*** {RUNNER} -k test_add`" in project.cli("report").stdout
    assert subprocess.run(["grep", "-rl", SECRET, ".firsthand"], cwd=project.root).returncode == 1


@pytest.mark.parametrize(
    "text", [f"DB_PASS={SECRET} x", f"SECRET_KEY_BASE={SECRET}", *TYPED[3:6], f"curl -s --user 'me:{SECRET}' x"]
)
def test_hard_forms_are_masked_in_any_text(text):
    assert SECRET not in mask(text) and mask(mask(text)) == mask(text)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("sshpass -p ", " ssh -p 22 host"),
        ("sshpass -p", " scp a b"),
        ("mongosh -u me -p ", " app"),
        ("docker login -u me -p ", " && docker run -p 80:80 app"),
        ("redis-cli -h db -a ", " ping"),
        ("seed --pass ", " --compass north"),
        ("seed --db-pass=", " --pass --fast"),
    ],
)
def test_a_password_that_is_an_option_is_masked_and_nothing_else(before, after):
    masked = mask(f"{before}{SECRET}{after}")
    assert masked == mask(masked) == f"{before}***{after}"


def test_no_assignment_keeps_its_value():
    command = """A=1 B="x y"z make C='p q' --env=D=4 --jobs=2 -k 'a==b'"""
    assert without_values(command) == "A=*** B=*** make C=*** --env=D=*** --jobs=2 -k 'a==b'"


@pytest.mark.parametrize("between", ["\n", "\\n", "\nE         + "])
def test_a_key_block_in_a_failure_is_masked(between):
    rows = ["-----BEGIN RSA PRIVATE KEY-----", "Zq1m" * 16, "Zq1m+/Zq" * 8, "Zq1mZq==", "-----END RSA PRIVATE KEY-----"]
    masked = mask(f"assert key == '{between.join(rows)}' is wrong")
    assert "Zq" not in masked and masked.endswith("KEY-----' is wrong")


def test_nor_is_a_value_that_was_given_to_a_launcher(project, agent):
    project.write("Makefile", f"test:\n\t{RUNNER} $(ARGS)\n")
    project.write("run.sh", f"{RUNNER}\n")
    agent.begin()
    for command in (f"make test DB={SECRET}", f"make test DB={SECRET} ARGS='-k add'", f"DB={SECRET} sh run.sh | wc"):
        agent.shell(command)
        agent.tick()
    assert subprocess.run(["grep", "-rl", SECRET, ".firsthand"], cwd=project.root).returncode == 1


def test_wider_masking_leaves_the_key_of_stored_runs_as_it_was_released():
    check = Check("test", "DB_PASS=x API_TOKEN=y pytest")
    assert runner_key(check) == '["DB_PASS=x API_TOKEN=*** pytest", ".", "test"]'


@pytest.mark.parametrize("assignment", ["A=$(cat x)", "A=`cat x`", "A=(x y)", 'A="x \\" y"', "A+=x", '$env:A="x y"'])
def test_a_value_is_hidden_to_its_end(assignment):
    assert without_values(f"{assignment} make") == f"{assignment.partition('=')[0]}=*** make"


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("db=x other=y train lr=0.1 DB=x", "db=*** other=*** train lr=0.1 DB=***"),
        ("cd a && export db=x; env -i db=x train --seed=1", "cd a && export db=***; env -i db=*** train --seed=1"),
        ("bash -c 'db=x train lr=1'", "bash -c 'db=*** train lr=1'"),
        ("docker run -e db=x --env=db=x image lr=1", "docker run -e db=*** --env=db=*** image lr=1"),
        ("docker run -eDB=x image go test -exec=sudo", "docker run -eDB=*** image go test -exec=sudo"),
    ],
)
def test_a_programs_own_settings_are_told_from_variables(command, kept):
    assert without_variables(command) == kept


def test_a_value_that_an_argument_expands_is_not_quoted(project, agent):
    agent.begin()
    agent.shell(f'ONLY={SECRET}; {RUNNER} -k "test_add or $ONLY"')
    said = agent.tick().text + project.cli("report", "--json").stdout + project.cli("status").stdout
    assert "test_add or ***" in said and SECRET not in said + agent.document


@pytest.mark.parametrize(
    "line",
    [
        f'ONLY={SECRET}; {PYTEST} -k "test_add or $ONLY"',
        f"DB={SECRET}; {PYTEST} --database $DB",
        f"{PYTEST} --password {SECRET}",
        f'PYTEST_ADDOPTS="--database={SECRET}" {PYTEST}',
        f"PYTEST_ADDOPTS=\"-k 'add or {SECRET}'\" {PYTEST}",
        f'ARGS="--database={SECRET}"; {PYTEST} $ARGS',
        f'make test ARGS="--database={SECRET}"',
        f'T={SECRET}; {PYTEST} "test_p.py::test_p[$T]"',
    ],
)
def test_nor_is_it_stored_as_a_choice_of_tests(tmp_path, line):
    options = "def pytest_addoption(parser):\n    parser.addoption('--database')\n    parser.addoption('--password')\n"
    case = f"import pytest\n\n\n@pytest.mark.parametrize('x', ['{SECRET[::-1]}'[::-1]])\ndef test_p(x):\n    assert x\n"
    files = {"conftest.py": options, "test_p.py": case, "Makefile": f"test:\n\t{PYTEST} $(ARGS)\n"}
    agent = play(set_up(tmp_path, files), [FIX, line])
    assert " passed" in agent.output
    assert subprocess.run(["grep", "-rl", SECRET, ".firsthand"], cwd=agent.project.root).returncode == 1
