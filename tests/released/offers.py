"""What firsthand offers to programs, as sorted lines. A later commit may add lines, and may lose none."""

import inspect
import json
import typing

import click

import firsthand
from firsthand.cli.app import app
from tests.released.scenes import ADD, HOSTS, LANGUAGES, POEM, USER_FOLDER
from tests.support import RUNNER, Agent, Project

EDIT = json.dumps({"edits": [{"path": "poem.txt", "old": "line 2", "new": "second"}]})
SHELL = "cd src && sed -n 1,5p a.py | head -3; echo x > b.py; rm -rf c; git push -f; pytest | tail"
# Tables that are keyed by the user's own names, which are no fields.
KEYED_BY_NAME = ("install.checks", "trust.checks", "doctor.last_events")


def everything(root, home):
    return {"commands": commands(), "tools": tools(), "api": api(), "json": json_fields(root, home)}


def commands(command=app, name="firsthand"):
    lines = [name]
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for parameter in command.params:
        if parameter in arguments:
            labels = [f"{name} argument {arguments.index(parameter) + 1}"]
        else:
            labels = [f"{name} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts)]
        for label in labels:
            lines += [f"{label}: {fact}" for fact in _parameter_facts(parameter)]
    if isinstance(command, click.Group):
        context = click.Context(command)
        for verb in command.list_commands(context):
            lines += commands(command.get_command(context, verb), f"{name} {verb}")
    return sorted(lines)


def _parameter_facts(parameter):
    yield "takes no value" if getattr(parameter, "is_flag", False) else "takes a value"
    if parameter.required:
        yield "required"
    if parameter.multiple or parameter.nargs == -1:
        yield "repeats"
    for choice in getattr(parameter.type, "choices", ()):
        yield f"takes {choice}"


def tools():
    lines = []
    for tool in firsthand.TOOLS:
        lines += _schema_facts(tool.name, tool.schema)
        lines += [f"{tool.name} has .{field}" for field in tool._fields]
    return sorted(lines)


def _schema_facts(name, schema):
    yield f"{name}: {schema['type']}"
    for choice in schema.get("enum", ()):
        yield f"{name}: takes {choice}"
    for field in schema.get("required", ()):
        yield f"{name}.{field}: required"
    for field, inner in schema.get("properties", {}).items():
        yield from _schema_facts(f"{name}.{field}", inner)
    if "items" in schema:
        yield from _schema_facts(f"{name}[]", schema["items"])


def api():
    lines = list(firsthand.__all__)
    for name in firsthand.__all__:
        exported = getattr(firsthand, name)
        if callable(exported):
            lines += _signature_facts(name, exported)
        if inspect.isclass(exported):
            for method, function in vars(exported).items():
                if inspect.isfunction(function) and not method.startswith("_"):
                    lines += _signature_facts(f"{name}.{method}", function)
    lines += _attributes("explain()", firsthand.explain(SHELL))
    return sorted(set(lines))


def _signature_facts(name, function):
    yield f"{name}()"
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        label = f"{name}({parameter.name})"
        yield f"{label}: {parameter.kind.description}, at {position}"
        if parameter.default is parameter.empty:
            yield f"{label}: required"
        else:
            yield f"{label}: defaults to {parameter.default!r}"
        if typing.get_origin(parameter.annotation) is typing.Literal:
            yield from (f"{label}: takes {choice}" for choice in typing.get_args(parameter.annotation))


def _attributes(name, value):
    yield name
    if hasattr(value, "_fields"):
        for field in value._fields:
            yield from _attributes(f"{name}.{field}", getattr(value, field))
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _attributes(f"{name}[]", item)


def json_fields(root, home):
    """The fields and their types in what each command prints, over one piece of work."""
    lines = set()
    for label, data in _answers(root, home):
        lines.update(_fields(label, data))
    return sorted(lines)


def _fields(name, value):
    yield name
    # A job that has just ended may or may not still have its supervisor.
    if value is not None and not name.endswith(".supervisor_pid"):
        kinds = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
        yield f"{name}: {kinds[type(value)]}"
    if isinstance(value, dict) and name not in KEYED_BY_NAME:
        for field, inner in value.items():
            yield from _fields(f"{name}.{field}", inner)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(f"{name}[]", item)


def _answers(root, home):
    python = LANGUAGES["python"]
    project = Project.create(root, python.files() | {"poem.txt": POEM})
    (home / USER_FOLDER).mkdir(parents=True)
    (home / USER_FOLDER / "config.toml").write_text('[targets.here]\nscheduler = "slurm"\n')

    def ask(command, *arguments, stdin="", label=""):
        done = project.cli(*command.split(), "--json", *arguments, stdin=stdin)
        assert done.stdout, done.stderr
        return label or command, json.loads(done.stdout)

    yield ask("install", *HOSTS)
    yield ask("agents", "claude")
    yield ask("models set", "explore", "small", "--thinking", "low")
    yield ask("models use", "default")
    yield ask("models")
    yield ask("trust")
    yield ask("explain", SHELL)
    yield ask("explain", "sed -n 1,5p a.py")
    yield "explain --jsonl", json.loads(project.cli("explain", "--jsonl", stdin='{"command": "ls"}\n').stdout)
    yield ask("task add", label="a usage error")
    yield ask("declare", "--intent=change", "--route=tracked", "--slug=demo", "--summary=Do it")
    for title in ("First", "Second"):
        yield ask("task add", "demo", "--title", title)
    yield ask("task check", "demo", "T1", label="a refusal")
    yield ask("read", "poem.txt")
    yield ask("edit", stdin=EDIT)
    yield ask("seen", "poem.txt")
    yield ask("undo", "poem.txt")
    yield ask("edit", stdin=EDIT)

    project.write(python.tests, python.suite(add=[("add(2, 3)", 6)]))
    yield ask("check", label="check, red")
    project.write(python.tests, python.suite(add=ADD[:1]))
    yield ask("check", label="check, weakened")
    yield ask("task check", "demo", "T1", "--reason", "One is enough")
    Agent(project, "other").shell("echo x > refused.txt")
    Agent(project, "cli").shell(RUNNER)
    yield ask("status", "--session", "cli")
    yield ask("report")
    yield ask("verify")
    yield ask("accept")
    yield ask("task reopen", "demo", "T1", "--reason", "Not yet")
    yield ask("promote", "demo")
    yield ask("gates")
    yield ask("allow", "classify")
    yield ask("pause")
    yield ask("resume")

    yield ask("job start", "--name", "greet", "--wait", "30", "--", "echo hello")
    for verb in ("status", "wait", "logs", "cancel"):
        yield ask(f"job {verb}", "1")
    yield ask("job list")
    yield ask("job gc")
    yield ask("job setup", "here")
    yield ask("audit", str(_transcript(home)))
    yield ask("uninstall", "codex", "dsh", "gemini", "opencode", "pi")
    yield ask("doctor")
    yield ask("demo")


def _transcript(folder):
    """Claude Code edits a file, forces a push, and claims that the tests pass."""
    edit = {"file_path": "/shop/a.py", "old_string": "1", "new_string": "2"}
    messages = [("user", "Fix it")]
    for name, given in (("Edit", edit), ("Bash", {"command": "git push --force"})):
        messages.append(("assistant", [{"type": "tool_use", "id": name, "name": name, "input": given}]))
        messages.append(("user", [{"type": "tool_result", "tool_use_id": name, "content": ""}]))
    messages.append(("assistant", [{"type": "text", "text": "All tests pass."}]))
    path = folder / "session.jsonl"
    with path.open("w") as file:
        for role, content in messages:
            record = {"type": role, "sessionId": "s", "cwd": "/shop", "message": {"role": role, "content": content}}
            print(json.dumps(record), file=file)
    return path
