"""Writing calls in Python source. The code is parsed and never run."""

import ast
import posixpath
import re
from typing import Literal

from firsthand.argv.values import join, known
from firsthand.shell.analysis import Loses, Write

Kind = Literal["file", "remove"]
# What a function does to each of its leading arguments.
FUNCTIONS: dict[str, tuple[Kind | None, ...]] = {
    **dict.fromkeys(["os.remove", "os.unlink", "os.rmdir", "os.removedirs", "shutil.rmtree"], ("remove",)),
    **dict.fromkeys(["os.mkdir", "os.makedirs", "os.chmod", "os.chown", "os.truncate", "os.utime"], ("file",)),
    **dict.fromkeys(["os.rename", "os.renames", "os.replace", "shutil.move"], ("remove", "file")),
    **dict.fromkeys(["shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree"], (None, "file")),
    **dict.fromkeys(["os.symlink", "os.link", "urllib.request.urlretrieve", "torch.save"], (None, "file")),
    **dict.fromkeys(["numpy.save", "numpy.savez", "numpy.savetxt"], ("file",)),
}
PATH_METHODS: dict[str, Kind] = {
    **dict.fromkeys(["write_text", "write_bytes", "touch", "mkdir", "chmod", "symlink_to", "hardlink_to"], "file"),
    **dict.fromkeys(["unlink", "rmdir"], "remove"),
}
LOSES: dict[str, Loses] = {"rmtree": "tree", "remove": "file", "unlink": "file"}
SAVERS = ("to_csv", "to_json", "to_parquet", "to_excel", "to_pickle", "savefig")
OPENERS = ("open", "io.open", "codecs.open", "gzip.open", "bz2.open", "lzma.open", "tarfile.open", "zipfile.ZipFile")
_HINT = (
    r"open|write_|touch|mkdir|makedirs|ch(?:mod|own)|link|remove|rmdir|rmtree|rename|replace|shutil|truncate|utime|"
    r"save|to_[cjpe]|urlretrieve|ZipFile|inplace"
)
_TEMPORARY = ("mkdtemp", "mktemp", "TemporaryDirectory", "NamedTemporaryFile")


def python_writes(code: str) -> tuple[Write, ...]:
    if not re.search(_HINT, code):
        return ()
    # The parser warns on standard error about escapes such as `\d`, and the warning filters are not thread-safe.
    source = re.sub(r"(?s)\\(.)", lambda found: found[0] if found[1] in "\\'\"\nnt" else "\\\\" + found[1], code)
    if not known(code):
        source = re.sub(r"\$\{?\w+\}?|\$\([^()]*\)", "_EXPANDED_", source)
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return ()
    finder = _Finder()
    try:
        finder.visit(tree)
    except RecursionError:
        return tuple(finder.writes)
    return tuple(finder.writes)


class _Finder(ast.NodeVisitor):
    def __init__(self) -> None:
        self.writes: list[Write] = []
        self.imports: dict[str, str] = {}
        self.paths: dict[str, list[str | None]] = {}  # what each variable may hold
        self.path_objects: set[str] = set()
        self.cwd: str | None = "."

    def visit_Import(self, node: ast.Import) -> None:
        self.imports.update({alias.asname: alias.name for alias in node.names if alias.asname})

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        self.imports.update({alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names})

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self.paths.pop(node.id, None)

    def visit_arg(self, node: ast.arg) -> None:
        self.paths.pop(node.arg, None)

    def visit_Assign(self, node: ast.Assign) -> None:
        self.visit(node.value)
        for target in node.targets:
            self._bind(target, [node.value])

    def visit_withitem(self, node: ast.withitem) -> None:
        self.visit(node.context_expr)
        if node.optional_vars:
            self._bind(node.optional_vars, [node.context_expr])

    def visit_For(self, node: ast.For) -> None:
        self.visit(node.iter)
        self._bind(node.target, node.iter.elts if isinstance(node.iter, ast.List | ast.Tuple) else [])
        for statement in node.body + node.orelse:
            self.visit(statement)

    def _bind(self, target: ast.expr, values: list[ast.expr]) -> None:
        paths = [path for value in values for path in self._paths(value)]
        is_path = any(map(self._is_path, values))
        self.visit(target)
        if isinstance(target, ast.Name):
            self.paths[target.id] = paths if 0 < len(paths) <= 32 else [None]
            (self.path_objects.add if is_path else self.path_objects.discard)(target.id)

    def _name(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self._name(node.value)}.{node.attr}"
        if isinstance(node, ast.Call) and self._name(node.func) == "__import__" and node.args:
            return self._paths(node.args[0])[0] or "?"
        return self.imports.get(node.id, node.id) if isinstance(node, ast.Name) else "?"

    def _is_path(self, node: ast.expr) -> bool:
        if isinstance(node, ast.BinOp):
            return isinstance(node.op, ast.Div) and self._is_path(node.left)
        if isinstance(node, ast.Call):
            return self._name(node.func) in ("Path", "pathlib.Path")
        return isinstance(node, ast.Name) and node.id in self.path_objects

    def _paths(self, node: ast.expr) -> list[str | None]:
        if isinstance(node, ast.Constant) and isinstance(text := node.value, str) and "_EXPANDED_" not in text:
            return ["./" + text if text.startswith(("~", "$")) else text]
        if isinstance(node, ast.Name):
            return self.paths.get(node.id, [None])
        if isinstance(node, ast.Attribute) and node.attr in ("parent", "name"):
            paths = self._paths(node.value)
            if node.attr == "name":
                return [path if path and path.startswith("$TMPDIR/tmp") else None for path in paths]
            return [path and (posixpath.dirname(path) or ".") for path in paths]
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            return self._joined([node.left, node.right])
        if isinstance(node, ast.BinOp | ast.JoinedStr):
            return self._concatenated(node)
        return self._returned(node) if isinstance(node, ast.Call) else [None]

    def _concatenated(self, node: ast.BinOp | ast.JoinedStr) -> list[str | None]:
        if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Add):
            return [None]
        text = ""
        for piece in node.values if isinstance(node, ast.JoinedStr) else [node.left, node.right]:
            paths = self._paths(piece.value if isinstance(piece, ast.FormattedValue) else piece)
            if len(paths) > 1 or paths[0] is None or len(text) > 4096:
                return [None]
            text += paths[0]
        return [text]

    def _returned(self, node: ast.Call) -> list[str | None]:
        name = self._name(node.func)
        last = name.rpartition(".")[2]
        if name in ("Path", "pathlib.Path", "os.path.join", "str", "os.path.abspath"):
            return self._joined(node.args)
        if name.startswith("tempfile.") and not any(keyword.arg == "dir" for keyword in node.keywords):
            return ["$TMPDIR" if last == "gettempdir" else "$TMPDIR/tmpXXXXXXXX" if last in _TEMPORARY else None]
        if name.endswith("Path.home"):
            return ["~"]
        if last in ("expanduser", "resolve", "absolute") and isinstance(node.func, ast.Attribute):
            paths = self._paths(node.args[0] if name == "os.path.expanduser" and node.args else node.func.value)
            return [path[2:] if path and last == "expanduser" and path.startswith("./~") else path for path in paths]
        return [None]

    def _joined(self, nodes: list[ast.expr]) -> list[str | None]:
        paths: list[str | None] = ["."]
        for node in nodes:
            tails = self._paths(node)
            paths = [join(path, tail) for path in paths for tail in tails]
            if len(paths) > 32 or any(len(path or "") > 4096 for path in paths):
                return [None]
        return paths

    def _record(self, kind: Kind, node: ast.expr | None, function: str = "") -> None:
        for path in self._paths(node) if node else [None]:
            if path not in ("/dev/null", "/dev/stdout", "/dev/stderr", ""):
                self.writes.append(Write(kind, path, self.cwd, loses=LOSES.get(function, "")))

    def _writes_mode(self, node: ast.Call, position: int) -> bool:
        modes = node.args[position : position + 1] + [word.value for word in node.keywords if word.arg == "mode"]
        return any(re.fullmatch(r"[bt]?(?:[wax]|r[bt]?\+).{0,4}", self._paths(mode)[0] or "") for mode in modes)

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        name, args = self._name(node.func), node.args
        first = args[0] if args else next((word.value for word in node.keywords if word.arg == "file"), None)
        if name == "os.chdir" and first:
            folders = self._paths(first)
            self.cwd = join(self.cwd, folders[0]) if len(folders) == 1 else None
        elif name in FUNCTIONS:
            for index, kind in enumerate(FUNCTIONS[name]):
                if kind:
                    self._record(kind, args[index] if index < len(args) else None, name.rpartition(".")[2])
        elif name in OPENERS:
            if self._writes_mode(node, 1) and not (isinstance(first, ast.Constant) and first.value in (1, 2)):
                self._record("file", first)
        elif name.startswith("fileinput.") and any(word.arg == "inplace" for word in node.keywords):
            self._record("file", first)
        elif isinstance(node.func, ast.Attribute):
            method, owner = node.func.attr, node.func.value
            if method in PATH_METHODS:
                self._record(PATH_METHODS[method], owner, method)
            elif method == "open" and self._writes_mode(node, 0):
                self._record("file", owner)
            elif method in ("rename", "replace") and len(args) == 1 and self._is_path(owner):
                self._record("remove", owner)
                self._record("file", first)
            elif method in SAVERS and first and self._paths(first) != [None]:
                self._record("file", first)
