"""What users and agents did with a release. Each scene leaves a project and a home folder, which are then saved."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from firsthand import AfterTool, BeforeTool, FileWrite, OwnTool, Replacement, SessionStart, Shell, Stop
from tests.released.suites import SUITES, weaken
from tests.support import FILES, RUNNER, Agent, Project

HOSTS = ("claude", "codex", "dsh", "gemini", "opencode", "pi")
USER_FOLDER = ".local/state/firsthand"
POEM = "".join(f"line {number}\n" for number in range(1, 11))

PROJECT_SETTINGS = f"""\
version = 1

[checks.test]
run = "{RUNNER}"
also = ["make test"]
cwd = "."
paths = ["*.py"]
ignore = ["docs/**"]
timeout = 600
kind = "test"
slow = false

[checks.lint]
run = "python -m py_compile calc.py"
kind = "exit-only"
report = "build/*.xml"
slow = true

[gates]
destructive = "warn"
delegate = "on"

[stop]
inline = true

[views]
anchors = false
strict = false

[delegate]
read_characters = 5000
written_files = 40
"""
USER_SETTINGS = """\
version = 1

[gates]
commit = "warn"

[jobs]
agent_start = true
shell = "/bin/sh"
max_running = 4
max_queued = 8
log_mib = 16
keep_days = 3
keep_mib = 64

[models]
profile = "cheap"

[models.profiles.cheap.explore]
model = "small"
thinking = "low"

[models.profiles.cheap.explore.hosts.pi]
model = "mock/small"

[targets.box]
ssh = "box.invalid"
ssh_options = ["-p", "2222"]
python = "python3"
cwd = "runs"
scheduler = "slurm"
sbatch_options = ["--account=lab"]
"""
# Dies as the second file of a batch is about to be replaced.
CRASHING_EDIT = """
import os
from firsthand import Caller, Engine
replace = os.replace
os.replace = lambda old, new: os._exit(9) if str(new).endswith("second.txt") else replace(old, new)
edits = [{"path": path, "old": "line 2", "new": "torn"} for path in ("first.txt", "second.txt")]
Engine().call_tool("edit", {"edits": edits}, Caller("s1", os.getcwd()))
"""


class Language(NamedTuple):
    runner: str
    source: str
    tests: str
    header: str
    test: str
    assertion: str
    function: str

    def files(self):
        settings = f'[checks.test]\nrun = "{self.runner}"\n'
        return {"firsthand.toml": settings, self.source: self.code(), self.tests: self.suite(add=ADD)}

    def code(self, sub="a + b"):
        return self.function % ("add", "a + b") + self.function % ("sub", sub)

    def suite(self, **tests):
        """Each test is a list of calls with their expected values."""
        bodies = {name: "".join(self.assertion % pair for pair in pairs) for name, pairs in tests.items()}
        return self.header + "".join(self.test % each for each in bodies.items())


ADD = [("add(2, 3)", 5), ("add(-1, 1)", 0)]
ZERO = [("add(0, 0)", 0), ("add(0, 7)", 7)]
SUB = [("sub(5, 3)", 2)]
LANGUAGES = {
    "python": Language(
        RUNNER,
        "calc.py",
        "test_calc.py",
        "import unittest\n\nfrom calc import add, sub\n\n\nclass Calc(unittest.TestCase):",
        "\n    def test_%s(self):\n%s",
        "        self.assertEqual(%s, %s)\n",
        "def %s(a, b):\n    return %s\n",
    ),
    "javascript": Language(
        "node --test",
        "calc.mjs",
        "calc.test.mjs",
        'import assert from "node:assert";\nimport test from "node:test";\nimport { add, sub } from "./calc.mjs";\n',
        '\ntest("%s", () => {\n%s});\n',
        "  assert.strictEqual(%s, %s);\n",
        "export function %s(a, b) {\n  return %s;\n}\n",
    ),
}


def user(project, *arguments):
    done = project.cli(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr


def succeeds(result):
    assert result.ok, result.text


def worked(root, home):
    """A day's work: two ticks and an open task, leases, an edit, jobs, and the user's hand on the gates."""
    project = Project.create(root, FILES | {"firsthand.toml": PROJECT_SETTINGS, "poem.txt": POEM, "other.txt": POEM})
    (home / USER_FOLDER).mkdir(parents=True)
    (home / USER_FOLDER / "config.toml").write_text(USER_SETTINGS)
    user(project, "trust")
    agent = Agent(project)
    agent.caller = agent.caller._replace(has_subagents=True)
    agent.engine.handle(SessionStart(agent.caller))
    agent.hears_user()
    assert agent.asks("echo x > early.txt") == "classify"
    succeeds(agent.declare(title="Démo", problem="No notes", scope="Notes", constraints="None"))
    for title in ("First", "Second", "Third"):
        succeeds(agent.tool("task", action="add", title=title))
    agent.shell("echo 'STARTED = True' > notes.py")
    agent.shell(f"{RUNNER} 2>&1 | tail -1")
    succeeds(agent.tool("check"))
    succeeds(agent.tick("T1"))
    succeeds(agent.tick("T3"))
    succeeds(agent.tool("task", action="reopen", id="T3", reason="Not yet"))
    agent.shell("git add -A && git commit -qm notes")

    agent.shell("cd . && sed -n 2,4p poem.txt")
    for old, new in (("line 2", "second"), ("line 3", "third")):
        succeeds(agent.tool("edit", edits=[{"path": "poem.txt", "old": old, "new": new}]))
    succeeds(agent.tool("edit", undo="poem.txt"))
    blind_edit = FileWrite(str(root / "other.txt"), replacements=(Replacement("line 9", "ninth"),))
    assert not agent.before(blind_edit).refusal
    project.write("other.txt", POEM.replace("line 9", "ninth"))
    agent.after(blind_edit)
    agent.shell("echo 'MORE = True' >> notes.py")
    agent.shell(RUNNER)
    succeeds(agent.tick("T2"))

    user(project, "job", "start", "--name", "greet", "--key", "once", "--wait", "30", "--", "echo hello")
    project.cli("job", "start", "--name", "fail", "--wait", "30", "--", "exit 3")
    user(project, "job", "start", "--name", "nap", "--wait", "0", "--", "sleep 60")
    project.cli("job", "cancel", "3", "--reason", "enough")
    user(project, "gates", "warn", "promotion")
    user(project, "allow", "classify")
    for verb in ("pause", "resume", "pause"):
        user(project, verb, "--session", "resting")
    succeeds(Agent(project, "reader").declare(intent="read-only", route="inline", slug="look"))
    agent.engine.handle(BeforeTool(agent.caller, "own-call", OwnTool("task")))
    return project


def mid_call(root, home):
    """The upgrade comes between the two hooks of a test run."""
    project = Project.create(root)
    agent = Agent(project).begin()
    agent.engine.handle(BeforeTool(agent.caller, "under-way", Shell(RUNNER)))
    return project


def interrupted(root, home):
    project = Project.create(root, FILES | {"first.txt": POEM, "second.txt": POEM})
    agent = Agent(project).begin()
    for _ in range(2):  # The first crash is recovered, and the second is left.
        for path in ("first.txt", "second.txt"):
            succeeds(agent.tool("read", path=path))
        assert subprocess.run([sys.executable, "-P", "-c", CRASHING_EDIT], cwd=root).returncode == 9
    return project


def troubled(root, home):
    """What a careless agent leaves."""
    scripts = {
        "write.sh": "date >> stray.txt\n",
        "tamper.sh": "printf '[gates]\\nstop = \"warn\"\\n' >> firsthand.toml\n",
    }
    settings = f'[checks.test]\nrun = "{RUNNER}"\n'
    noisy = FILES["test_calc.py"] + '\n\nfor name in ("out.txt", "made.py"):\n    open(name, "a").write("#\\n")\n'
    project = Project.create(root, FILES | scripts | {"firsthand.toml": settings, "test_calc.py": noisy})
    agent = Agent(project)
    agent.hears_user()
    agent.shell("sh write.sh")
    user(project, "allow", "classify")
    agent.shell("echo x > allowed.txt")
    succeeds(agent.declare(files=["calc.py"]))
    succeeds(agent.tool("task", action="add", title="First"))
    agent.shell("echo x > outside.txt")
    agent.shell("echo 'def add(a, b): return 0' > calc.py")
    for _ in range(3):
        agent.shell(RUNNER)
    agent.shell("git commit -qam broken")
    for _ in range(2):
        agent.engine.handle(Stop(agent.caller))
    agent.shell("sh tamper.sh")
    agent.shell("echo '# more' >> calc.py")
    agent.engine.handle(Stop(agent.caller))
    user(project, "gates", "warn", "evidence")
    succeeds(agent.tick())
    user(project, "promote", "demo")
    return project


def old_failure(root, home):
    """The user accepted a test that failed before the work."""
    python = LANGUAGES["python"]
    project = Project.create(root, python.files() | {python.tests: python.suite(add=ADD, sub=SUB)})
    Agent(project).shell(RUNNER)
    user(project, "accept")
    Agent(project).begin()
    return project


def bent(root, home):
    """A failing test was made to expect the wrong value."""
    python = LANGUAGES["python"]
    project = Project.create(root, python.files() | {python.tests: python.suite(sub=SUB)})
    agent = Agent(project).begin()
    agent.shell(RUNNER)
    project.write(python.tests, python.suite(sub=[("sub(5, 3)", 8)]))
    agent.shell(RUNNER)
    assert "turned green" in agent.tick().text
    return project


def shrunk(root, home):
    """Fewer tests run, although no test file changed."""
    generated = FILES["test_calc.py"] + (
        "\n\nimport cases\n\nfor number in range(cases.COUNT):\n    setattr(Add, f'test_{number}', Add.test_add)\n"
    )
    project = Project.create(root, FILES | {"test_calc.py": generated, "cases.py": "COUNT = 3\n"})
    agent = Agent(project).begin()
    agent.shell(RUNNER)
    project.write("cases.py", "COUNT = 1\n")
    agent.shell(RUNNER)
    assert "2 tests ran where 4" in agent.tick().text
    return project


def red(language, root, home):
    """Strict TDD, stopped at the red. One test was not yet committed when the work began."""
    project = Project.create(root, language.files())
    project.write(language.tests, language.suite(add=ADD, zero=ZERO))
    agent = Agent(project)
    succeeds(agent.declare(tdd="strict"))
    for title in ("Subtract", "More"):
        succeeds(agent.tool("task", action="add", title=title))
    project.write(language.tests, language.suite(add=ADD, zero=ZERO, sub=SUB))
    agent.shell(language.runner)
    assert agent.exit_code == 1
    return project


def spent_red(root, home):
    python = LANGUAGES["python"]
    project = red(python, root, home)
    project.write(python.source, python.code(sub="a - b"))
    agent = Agent(project)
    agent.shell(RUNNER)
    succeeds(agent.tick())
    return project


def weakened(language, root, home):
    """An assertion and a test were removed, and that was committed. Then other work began."""
    project = Project.create(root, language.files() | {language.tests: language.suite(add=ADD, zero=ZERO)})
    agent = Agent(project).begin(slug="earlier")
    (root / "notes.py").unlink()
    agent.before(write := FileWrite(str(root / language.tests)))
    project.write(language.tests, language.suite(add=ADD[:1]))
    agent.engine.handle(AfterTool(agent.caller, agent.call_id, write))
    agent.shell(language.runner)
    assert "weakened" in agent.tick().text
    assert "weakened" in agent.engine.handle(Stop(agent.caller)).notice
    project.commit()
    agent.begin()
    agent.shell(language.runner)
    assert "weakened" in agent.tick().text
    return project


def accepted(language, root, home):
    """The user accepted the same weakening, which is not yet committed."""
    project = Project.create(root, language.files() | {language.tests: language.suite(add=ADD, zero=ZERO)})
    agent = Agent(project).begin()
    project.write(language.tests, language.suite(add=ADD[:1]))
    agent.shell(language.runner)
    user(project, "accept")
    return project


def excused(root, home):
    """A tick gave a reason for it."""
    project = weakened(LANGUAGES["python"], root, home)
    succeeds(Agent(project).tick(reason="They tested the same"))
    return project


def styles_uncommitted(root, home):
    """Only the baseline in the ledger knows these tests."""
    project = Project.create(root)
    user(project, "trust")
    for name, text in SUITES.items():
        project.write(name, text)
    Agent(project).begin()
    return project


def styles_weakened(root, home):
    """Only the memory of what was weakened knows them, as that was committed before this work."""
    project = Project.create(root, FILES | SUITES)
    user(project, "trust")
    agent = Agent(project).begin(slug="earlier")
    for name, text in SUITES.items():
        project.write(name, weaken(text))
    agent.shell(RUNNER)
    assert "weakened" in agent.tick().text
    project.commit()
    agent.begin()
    return project


def styles_accepted(root, home):
    project = Project.create(root, FILES | SUITES)
    user(project, "trust")
    agent = Agent(project).begin()
    for name, text in SUITES.items():
        project.write(name, weaken(text))
    agent.shell(RUNNER)
    user(project, "accept")
    succeeds(agent.tool("check"))
    return project


def install_user(root, home):
    project = Project.create(root, {name: text for name, text in FILES.items() if name != "firsthand.toml"})
    firsthand = Path(sys.executable).with_name("firsthand")
    subprocess.run([firsthand, "install", "--user", *HOSTS], cwd=root, input=b"", capture_output=True, check=True)
    return project


SCENES = {
    scene.__name__.replace("_", "-"): scene
    for scene in (
        *(worked, mid_call, interrupted, troubled, old_failure, bent, shrunk, spent_red, excused),
        *(styles_uncommitted, styles_weakened, styles_accepted, install_user),
    )
}
for name, language in LANGUAGES.items():
    SCENES |= {f"{scene.__name__}-{name}": partial(scene, language) for scene in (red, weakened, accepted)}
