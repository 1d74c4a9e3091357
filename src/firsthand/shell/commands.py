"""One simple command: its redirects, its variables, and the programs behind its wrappers."""

import re
from collections.abc import Iterable

from firsthand.argv.values import is_glob, join, known, literal, opaque, path_of, place
from firsthand.shell.analysis import Call, Write
from firsthand.shell.builtins import BUILTINS, EXPORTED, Builtins, harmless_export
from firsthand.shell.expand import CWD, ERREXIT, PIPEFAIL
from firsthand.shell.flow import NEVER, Outcome
from firsthand.shell.lexer import parse
from firsthand.shell.rules import judge
from firsthand.shell.rules.verdict import Inner, is_device
from firsthand.shell.trace import Stage
from firsthand.shell.tree import MAX_BYTES, MAX_DEPTH, TOO_DEEP, Redirect, Simple, Unsupported


class Shell(Builtins):
    def __init__(self) -> None:
        super().__init__()
        self.depth = 0
        self.unparsed = 4 * MAX_BYTES  # how much more text of nested scripts may be parsed
        self.appended = False  # inside a script whose arguments come from `xargs` or `find`

    def simple(self, node: Simple, facts: int, blame: str) -> Outcome:
        self.substituted = 0
        argv = [self.value(word) for word in node.words] if node.words[:1] == ["[["] else self.arguments(node.words)
        stdin, file, output = self.redirect(node.redirects)
        if not argv:
            for name, word in node.assignments:
                self.assign(name, self.value(word))
            # An assignment has the status of its last substitution.
            return facts | (0 if node.redirects or node.words else self.substituted), facts
        env = {}
        if len(self.state) > 1:
            exported = (key[len(EXPORTED) :] for key in self.state if key.startswith(EXPORTED))
            env = {name: self.state.get(name, "$" + name) for name in exported if self.state[EXPORTED + name] != "off"}
        for name, word in node.assignments:
            env[name] = self.value(word)
            if not harmless_export(name, env[name]) and (name, argv[0]) != ("IFS", "read"):
                self.doubt(f"setting `{name}` can change what `{argv[0][:40]}` does")
        before = dict(self.state) if node.redirects and argv[0] in BUILTINS else None
        first = len(self.pipelines)
        success, failure = self._run(argv, env, self.cwd, stdin, facts, blame, True)
        if node.redirects:
            self.connect(first, file, output)
        if before is not None and not all(redirect.target in ("/dev/null", "1", "2") for redirect in node.redirects):
            self.forget(name for name, value in self.state.items() if before.get(name) is not value)
        # A redirect that fails keeps even `true` or `exit` from running.
        return success, failure & facts if node.redirects else failure

    def redirect(self, redirects: Iterable[Redirect]) -> tuple[str | None, str | None, str]:
        """Record the writes. Return the text given as input, and the `input` and `output` of a `Stage`."""
        stdin: str | None = None
        file: str | None = None
        output = "shown"
        for redirect in redirects:
            operator, descriptor = redirect.operator, redirect.descriptor
            if operator.startswith("<<"):
                text = self.value(redirect.target)
                if descriptor in ("", "0"):
                    stdin, file = text, opaque(operator)
                continue
            if operator.endswith("!"):
                self.doubt(f"`{operator}` is a redirect in zsh, and writes another file in bash")
            for target in self.arguments([redirect.target]):
                if operator.startswith("<") and descriptor in ("", "0"):
                    file = target if operator == "<" else opaque(operator)
                elif descriptor in ("", "1"):
                    output = "errors" if (operator, target) == (">&", "2") else "hidden"
                if target.startswith(("/dev/tcp/", "/dev/udp/")):
                    self.doubt("a redirect opens a network connection")
                elif operator in ("<", "<&") or is_device(target):
                    continue
                # `2>&1` copies a descriptor and creates no file.
                elif operator != ">&" or not (target.rstrip("-").isdigit() or target == "-"):
                    write = Write("file", path_of(target), self.cwd, is_glob(target), operator)
                    keeps = ">>" in operator or operator == "<>"
                    self.writes.append(write if keeps else write._replace(loses="file"))
        return stdin, file, output

    def _run(
        self,
        argv: list[str],
        env: dict[str, str],
        cwd: str | None,
        stdin: str | None,
        facts: int,
        blame: str,
        own: bool,
    ) -> Outcome:
        """`own` says that the shell itself looks the name up, so that it may be a builtin or a function."""
        name = argv[0]
        index, first = len(self.calls), len(self.pipelines)
        plain = not self.appended and all(literal(word) or (known(word) and "$" not in word) for word in argv)
        variables = tuple((key, str(value)) for key, value in env.items())
        call = Call(tuple(map(str, argv)), "unknown", cwd, variables, plain, False, blame, str(stdin or ""))
        expands = (not known(name) or is_glob(name)) and not re.search(r"/[\w.-]+$", name)
        if own and (name in self.functions or expands):
            self.calls.append(call._replace(hidden_by=f"`{name[:40]}` being a function or an expansion"))
            self.lose_track(facts, f"`{name[:40]}`")
            self.prints(first, Stage([], cwd))
            return facts, facts
        if own and name in BUILTINS:
            self.calls.append(call)
            earlier, self.reason = self.reason, ""
            outcome = BUILTINS[name](self, argv[1:], facts) or (facts, facts)
            self.calls[index] = call._replace(effect="unknown" if self.reason else "reads")
            self.reason = earlier or self.reason
            self.prints(first, Stage(argv, cwd))
            return outcome[0] | 1 << index, outcome[1]
        verdict = judge(argv, stdin)
        if verdict.effect == "unknown":
            self.doubt(verdict.reason)
        for write in verdict.writes:
            self.writes.append(write._replace(cwd=join(cwd, write.cwd), program=write.program or str(name)))
        success = facts
        if not verdict.transparent:
            self.calls.append(call._replace(effect=verdict.effect, cwd=join(cwd, verdict.cwd)))
            success |= 1 << index
        for inner in verdict.inner:
            inside = self._inner(inner, env, cwd, stdin, facts, inner.hides or blame, own)
            if not inner.hides:
                success |= inside
        # A wrapper prints what its command does, unless it hands that more arguments.
        if not verdict.transparent or any(inner.appends for inner in verdict.inner):
            self.prints(first, Stage(argv, cwd))
        if own and name == "exec" and len(argv) > 1:
            self.may_exit(success, "an `exec` before it")
            return NEVER, NEVER
        return success, facts

    def _inner(
        self, inner: Inner, env: dict[str, str], cwd: str | None, stdin: str | None, facts: int, blame: str, own: bool
    ) -> int:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unsupported(TOO_DEEP)
        for name, value in inner.env:
            if not harmless_export(name, value):
                self.doubt(f"setting `{name[:40]}` can change what programs do")
        env, cwd = {**env, **dict(inner.env)}, join(cwd, inner.cwd)
        appended, self.appended = self.appended, self.appended or inner.appends
        if inner.script is None:
            success = self._run(list(inner.argv), env, cwd, stdin, facts, blame, own and inner.in_shell)[0]
        else:
            success = self._script(inner, env, cwd, facts, blame)
        self.appended = appended
        self.depth -= 1
        return success

    def _script(self, inner: Inner, env: dict[str, str], cwd: str | None, facts: int, blame: str) -> int:
        assert inner.script is not None
        self.unparsed -= len(inner.script)
        if self.unparsed < 0:
            raise Unsupported("its nested scripts are too long")
        try:
            tree = parse(str(inner.script), self.depth)
        except Unsupported as error:
            self.pass_over(error, "a nested script")
            self.prints(len(self.pipelines), Stage([], cwd))
            return facts
        state = {**env, **{EXPORTED + name: "on" for name in env}, **{str(n): v for n, v in enumerate(inner.argv)}}
        state[CWD] = place(cwd, rooted=cwd[0] in "~$") if cwd else ""
        state.update({key: "on" for key in (ERREXIT, PIPEFAIL) if key.strip("()") in inner.options})
        tested, self.tested, self.last_success = self.tested, False, 0
        success = self.apart(tree, facts, blame, state)
        self.tested = tested
        return success
