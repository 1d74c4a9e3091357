"""Programs that run another program."""

import re
from collections.abc import Sequence

from firsthand.argv.options import Options
from firsthand.argv.values import after, is_glob, known, literal, may_be_option, opaque, path_of, place, single
from firsthand.shell.rules.verdict import (
    READS,
    UNKNOWN,
    Inner,
    Judge,
    Rule,
    Verdict,
    changes,
    not_listed,
    unknown,
    writing,
)

# The options of `uv run`, `npx` and their like.
RUN_OPTIONS = (
    "-qvyms -pwnPC= --quiet --verbose --yes --no --no-install --bun --silent --module --frozen --locked --no-sync "
    "--offline --isolated --active --no-project --no-dev --dev --all-extras --all-groups --all-packages --no-cache "
    "--exact --no-capture-output --live-stream --prefer-offline --with= --with-requirements= --with-editable= --from= "
    "--python= --extra= --group= --only-group= --no-group= --package= --project= --directory= --env-file= --spec= "
    "--name= --prefix= --cwd= --dir= --no-progress --no-editable --no-default-groups --only-dev --no-sources --refresh "
    "--reinstall --native-tls --no-python-downloads --no-env-file --color= --no-extra= --cache-dir= --link-mode="
)


def _through(inner: Inner, stray: str = "") -> Verdict:
    if stray:
        return not_listed(stray)._replace(inner=(inner._replace(hides=f"the option `{stray[:40]}`"),))
    return Verdict("reads", inner=(inner,), transparent=True)


def _wrapper(specification: str, skip: int = 0, hiding: str = "", proven: bool = True) -> Judge:
    """Runs its operands after the first `skip`. With a `hiding` option, the exit status is no longer theirs."""

    def judge(args: Sequence[str], stdin: str | None) -> Verdict:
        options = Options(args, f"{specification} {hiding}", in_order=True)
        if len(options.operands) <= skip or options.has("--help", "--version"):
            return UNKNOWN
        hides = next((f"`{name}`" for name in hiding.split() if options.has(name)), "")
        verdict = _through(Inner(options.operands[skip:], hides=hides), options.stray)
        return verdict if proven else verdict._replace(effect="unknown")

    return judge


def _detached(name: str, specification: str) -> Judge:
    def judge(args: Sequence[str], stdin: str | None) -> Verdict:
        operands = Options(args, specification, in_order=True).operands
        return Verdict("unknown", inner=(Inner(operands, hides=f"`{name}`"),) if operands else ())

    return judge


def _with_variables(words: list[str], folder: str | None, stray: str, hides: str = "") -> Verdict:
    count = next((index for index, word in enumerate(words) if not re.match(r"[\w.]+=", word)), len(words))
    stray = stray or next((word for word in words[:count] if not single(word)), "")
    env = tuple((word.partition("=")[0], after(word, word.index("=") + 1)) for word in words[:count])
    if count == len(words):
        return not_listed(stray) if stray else READS
    return _through(Inner(words[count:], cwd=path_of(folder or "."), env=env, hides=hides), stray)


def _env(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-i0 -uC= --ignore-environment --null --unset= --chdir=", in_order=True)
    words = options.operands
    if words[:1] == ["-"]:
        words = words[1:]
    # `PATH=$PATH:x` cannot be an option, and as a rule is one word.
    loose = "" if re.match(r"\w+=", options.stray) else options.stray
    verdict = _with_variables([_one(word) for word in words], options.value("-C", "--chdir"), loose)
    return verdict if all(single(word) for word in words if "=" in word) else verdict._replace(effect="unknown")


def _one(word: str) -> str:
    return opaque(word, single=True) if not known(word) and re.match(r"\w+=", word) else word


def _sudo(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-EHnSb -ugD= --user= --group= --chdir= --preserve-env --non-interactive", in_order=True)
    if not options.operands:
        return UNKNOWN
    hides = "`sudo -b`" if options.has("-b") else ""
    return _with_variables(options.operands, options.value("-D", "--chdir"), options.stray, hides)


def _command(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-pvV", in_order=True)
    if options.has("-v", "-V") or not options.operands:
        return READS
    return _through(Inner(options.operands, in_shell=True), options.stray)


def _exec(args: Sequence[str], stdin: str | None) -> Verdict:
    return _wrapper("-c")(args, stdin) if args else READS


def _noglob(args: Sequence[str], stdin: str | None) -> Verdict:
    words = [place(word, rooted=word.startswith(("~", "$"))) if is_glob(word) else word for word in args]
    return _through(Inner(words, in_shell=True)) if words else READS


def _arch(args: Sequence[str], stdin: str | None) -> Verdict:
    """On macOS it runs a command. Its options are words with one dash."""
    words, variables = list(args), []
    while words and words[0].startswith("-"):
        option = words.pop(0)
        if not known(option):
            return not_listed(option)
        if option in ("-arch", "-d", "-e") and words:
            value = words.pop(0)
            if option == "-e":
                variables.append(value)
    return _with_variables([*variables, *words], None, "")


def _time(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-apvlhq -fo= --format= --output= --verbose --portability", in_order=True)
    if not options.operands:
        return UNKNOWN
    verdict = _through(Inner(options.operands, in_shell=True), options.stray)
    return writing(changes("file", options.values("-o", "--output")), verdict)._replace(inner=verdict.inner)


def _xargs(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(
        args,
        "-0rtx -adEIJLnPs= -il? --null --no-run-if-empty --verbose --max-args= --max-procs= --delimiter= --replace? "
        "--arg-file=",
        in_order=True,
    )
    argv = options.operands or ["echo"]
    marker = options.value("-I", "-J", "-i", "--replace")
    if marker is None:
        argv = [*argv, opaque("{}")]
    elif not known(marker):
        return not_listed(marker)
    else:
        marker = marker or "{}"
        argv = [_marked(word, marker, not options.has("-J")) if marker in word else word for word in argv]
    return _through(Inner(argv, hides="`xargs`", appends=True), options.stray)


def _marked(word: str, marker: str, one: bool) -> str:
    one = one and single(word)
    return opaque(word, one, one and not word.startswith((marker, "-")) and not may_be_option(word))


def _shell(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-celuxvs -o= --login --noprofile --norc", in_order=True)
    if options.has("-n", "--help", "--version") or any(word.startswith("+") for word in options.operands[:1]):
        return UNKNOWN
    if options.has("-c") and options.operands:
        script, argv, hides = options.operands[0], options.operands[1:], ""
    elif stdin is not None and not options.operands:
        script, argv, hides = stdin, [], "a script on standard input, which its commands can consume"
    else:
        return unknown("runs a script that is not on the command line")
    settings = options.values("-o")
    if options.has("-e"):
        settings.append("errexit")
    stray = options.stray or next((name for name in settings if name not in ("errexit", "pipefail", "nounset")), "")
    if not literal(script):
        inner = Inner(script=script, hides="an expansion in its script")
        return unknown("runs a script that holds an expansion")._replace(inner=(inner,))
    verdict = _through(
        Inner(argv if all(map(single, argv)) else (), script, hides=hides, options=tuple(settings)), stray
    )
    return verdict._replace(effect="unknown", reason="reads its script from standard input") if hides else verdict


def _rtk(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-uv --ultra-compact --verbose", in_order=True)
    words = options.operands
    if words[:1] in (["proxy"], ["err"], ["test"], ["summary"]):
        # Only `proxy` promises to pass arguments and status on untouched.
        inner = Inner(words[1:], hides="" if words[0] == "proxy" else f"`rtk {words[0]}`")
        if len(words) < 2 or words[0] != "proxy":
            return Verdict("unknown", inner=(inner,) if words[1:] else ())
        return _through(inner, options.stray)
    if not words:
        return UNKNOWN
    return _through(Inner(["cat", *words[1:]] if words[0] == "read" else words), options.stray)


def _fetcher(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, RUN_OPTIONS, in_order=True)
    if not options.operands or options.has("-h", "--help", "--version"):
        return UNKNOWN
    name, *rest = options.operands
    name = re.sub(r"(?<=.)(?:@|==).*", "", name) if literal(name) else name
    hides = f"the option `{options.stray[:40]}`" if options.stray else ""
    return Verdict("unknown", inner=(Inner([name, *rest], hides=hides),))


def coverage(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args[1:], "-apm --branch --append --source= --rcfile= --include= --omit= --data-file=", True)
    if list(args[:1]) != ["run"] or not options.operands or options.has("-h", "--help"):
        return UNKNOWN
    python = ["python", "-m"] if options.has("-m") else ["python"]
    return Verdict("unknown", inner=(Inner([*python, *options.operands]),))


RULES = (
    Rule("env", _env, ("env LC_ALL=C sort names",), ("env -C pkg rm notes",), ("env PATH=. ls",)),
    Rule("sudo doas", _sudo, ("sudo cat /etc/hosts",), ("sudo -u app rm notes",)),
    Rule(
        "timeout gtimeout",
        _wrapper("-v -ks= --kill-after= --signal= --foreground --verbose", 1, "--preserve-status"),
        ("timeout 5 cat notes",),
        ("timeout -k 1 5 rm notes",),
    ),
    Rule("command builtin", _command, ("command -v python",), ("command rm notes",)),
    Rule("exec", _exec, ("exec ls",), ("exec rm notes",)),
    Rule("noglob", _noglob, ("noglob ls *.py",), ("noglob rm notes",)),
    Rule("nocorrect", _wrapper(""), ("nocorrect ls",), ("nocorrect rm notes",)),
    Rule("arch", _arch, ("arch", "arch -arm64 ls"), ("arch -arch x86_64 rm notes",), ("arch -arm64 make",)),
    Rule("time", _time, ("time -p ls",), ("/usr/bin/time -o took ls",)),
    Rule("nice", _wrapper("-NUM -n= --adjustment="), ("nice -n 5 ls",), ("nice rm notes",)),
    Rule("stdbuf", _wrapper("-ioe="), ("stdbuf -oL ls",), ("stdbuf -oL rm notes",)),
    Rule(
        "nohup caffeinate xvfb-run",
        _wrapper("-adi --auto-servernum", proven=False),
        writes=("nohup rm notes",),
        unknown=("nohup ls",),
    ),
    Rule("setsid", _detached("setsid", ""), writes=("setsid rm notes",)),
    Rule("watch", _detached("watch", "-n= --interval="), writes=("watch -n 5 touch marker",)),
    Rule("xargs", _xargs, ("ls | xargs grep -n x",), ("ls | xargs rm",), ("ls | xargs sed -n 1p",)),
    Rule(
        "bash sh dash zsh ksh",
        _shell,
        ("bash -c 'ls | head'",),
        ("sh -lc 'date > stamp'",),
        ("bash build.sh", 'bash -c "ls $folder"'),
    ),
    Rule("rtk", _rtk, ("rtk git status",), ("rtk proxy rm notes",)),
    Rule("npx bunx pnpx uvx", _fetcher, writes=("npx -y rm notes",), unknown=("npx jest", "uvx ls")),
    Rule("coverage", coverage, unknown=("coverage run -m pytest",)),
)
