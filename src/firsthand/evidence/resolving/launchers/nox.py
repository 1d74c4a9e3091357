"""nox, for sessions that are a plain list of `session.install` and `session.run`."""

import ast
import shlex
from collections.abc import Sequence

from firsthand.evidence.resolving.files import Unreadable
from firsthand.evidence.resolving.model import Launch, Script, with_arguments
from firsthand.runners.known.nox import NOX
from firsthand.runners.options import arguments

_HARMLESS = ("-r", "-R", "-v", "--verbose", "--reuse-existing-virtualenvs", "--no-install", "--no-venv")


def nox(launch: Launch) -> list[Script]:
    split = launch.args.index("--") if "--" in launch.args else len(launch.args)
    own, args = list(arguments(NOX, launch.args[:split])), launch.args[split + 1 :]
    if any(each.name not in ("-s", *_HARMLESS) for each in own) or any(name[:3] == "NOX" for name in launch.env):
        raise Unreadable
    module = ast.parse(launch.files.text(launch.folder, "noxfile.py"))
    sessions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef) and node.decorator_list}
    names = [each.value for each in own if each.name == "-s"] or _defaults(module, sessions)
    tail = ["--", *args] if args else []
    if list(launch.args) != ["-s", names[0], *tail]:
        return [Script(with_arguments("nox", ["-s", name, *tail]), launch.folder) for name in names]
    session = sessions[names[0]]
    (decorator,) = session.decorator_list
    if not ast.unparse(decorator).startswith(("nox.session", "session")) or "name=" in ast.unparse(decorator):
        raise Unreadable
    environment = ""
    if "python=" in ast.unparse(decorator):
        environment = f"nox's {session.name} (line {session.lineno})"
    calls = [statement.value for statement in session.body if isinstance(statement, ast.Expr)]
    if len(calls) < len(session.body):
        raise Unreadable
    commands = [_command(call, args) for call in calls if not isinstance(call, ast.Constant)]
    return [Script(command, launch.folder, (), environment) for command in commands if command]


def _defaults(module: ast.Module, sessions: dict[str, ast.FunctionDef]) -> list[str]:
    for node in module.body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "nox.options.sessions":
            return list(ast.literal_eval(node.value))
    if "options.sessions" in ast.unparse(module):
        raise Unreadable
    return [name for name, node in sessions.items() if "default=False" not in ast.unparse(node.decorator_list[0])]


def _command(call: ast.expr, args: Sequence[str]) -> str:
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Attribute):
        raise Unreadable
    if call.func.attr in ("install", "run_install", "log"):
        return ""
    if call.func.attr != "run" or any(keyword.arg not in ("external", "silent") for keyword in call.keywords):
        raise Unreadable
    words: list[str] = []
    for word in call.args:
        words += _starred(word.value, args) if isinstance(word, ast.Starred) else [ast.literal_eval(word)]
    return shlex.join(words)


def _starred(node: ast.expr, args: Sequence[str]) -> Sequence[str]:
    if isinstance(node, ast.Attribute) and node.attr == "posargs":
        return args
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
        return _starred(node.values[0], args) or _starred(node.values[1], args)
    return list(ast.literal_eval(node))
