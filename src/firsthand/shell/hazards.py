"""Calls that can lose work for good. Whether one would depends on the files, which is for the caller to find out."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from firsthand.shell.analysis import Analysis, Call, Write
from firsthand.shell.options import Options
from firsthand.shell.rules.git import GLOBAL
from firsthand.shell.values import base_name

# These take a file, and without one work in memory.
FILE_DATABASES = ("sqlite3", "duckdb")
DATABASE_CLIENTS = (*FILE_DATABASES, "psql", "pgcli", "mysql", "mariadb", "mycli", "sqlcmd", "clickhouse-client")
CARRIERS = ("docker", "podman", "docker-compose", "kubectl")
REMOVERS = ("rm", "grm")
_GIT = "-bBcemos= --source= --exclude= --push-option= --repo= --orphan= --message="
_KUBECTL = "-nslv= --namespace= --context= --kubeconfig= --cluster= --user= --server= --as= --token= --request-timeout="
_TAKES_A_VALUE = ("-c", "-s", "-cmd", "-init", "-separator", "-newline", "-nullvalue", "-f")
_EVERY_CHANGE = r"git (?:diff(?: HEAD)? --name-only(?: HEAD)?|ls-files (?:-m|--modified))(?: -z)?"
_EXCLUSION = r":(?:[!^]|\(exclude\))"
_SQL_TEXT = r"""'(?:[^']|'')*'|"[^"]*"|--[^\n]*|/\*[\s\S]*?\*/"""
_SQL_LOSS = (
    r"(?i)\s*(?:DROP\s+(?:TABLE|DATABASE|SCHEMA|OWNED)\b|TRUNCATE\s+\S|ALTER\s+TABLE\s.*\sDROP\s+"
    r"(?!(?:CONSTRAINT|DEFAULT|NOT|INDEX|KEY|PRIMARY|FOREIGN|CHECK|IDENTITY|EXPRESSION)\b))"
)


class Hazard(NamedTuple):
    what: str
    instead: str  # the safe form
    # certain: whatever the files.  tracked, untracked: if such files under `paths` hold uncommitted work.
    # database: unless the one file in `paths` is a scratch file.
    loses: Literal["certain", "tracked", "untracked", "database"] = "certain"
    paths: tuple[str, ...] = ()  # pathspecs; none for the whole repository
    cwd: str | None = "."
    spared: tuple[str, ...] = ()  # pathspecs that it leaves out
    unless_branch: str = ""  # git takes this word for a branch, if there is one, rather than for a path
    only_if_path: str = ""  # if this word is a path and no branch, nothing else is touched
    from_index: bool = False  # staged work survives


def hazards(analysis: Analysis) -> Iterator[Hazard]:
    safe: dict[str | None, set[str]] = {}  # by folder: what this line has put away so far
    for index, call in enumerate(analysis.calls):
        program, args, earlier = base_name(call.argv[0]), call.argv[1:], analysis.calls[:index]
        if call.effect == "reads" or "--help" in args:
            continue
        if program != "git":
            if found := _service(program, args) or _database(call, earlier):
                yield found
            continue
        verb, *rest = Options(args, GLOBAL, in_order=True).operands or [""]
        if not call.literal and (feeder := _feeder(earlier)) and re.fullmatch(_EVERY_CHANGE, " ".join(feeder.argv)):
            rest.append(":/")
        options = Options([":/" if re.fullmatch(rf"\$\({_EVERY_CHANGE}\)", word) else word for word in rest], _GIT)
        cwd = None if "GIT_WORK_TREE" in dict(call.env) else call.cwd
        saved = safe.setdefault(cwd, set())
        if verb == "stash" and options.operands == ["drop"] and "stashed" in saved:
            yield Hazard("dropping this stash", "Keep the stash, or `git restore` your own files.", "tracked", cwd=cwd)
        elif (found := _git(verb, options)) and found.loses not in saved | safe.get(".", set()):
            same_index = all(each.effect == "reads" for each in earlier)
            yield found._replace(cwd=cwd, from_index=found.from_index and same_index)
        safe[cwd] = _put_away(verb, options, saved, cwd)


def folder_removals(analysis: Analysis) -> list[Write]:
    """What `rm -r` takes away, and not what a plain `rm` on the same line does."""
    named: dict[bool, set[str]] = {True: set(), False: set()}
    for call in analysis.calls:
        if base_name(call.argv[0]) in REMOVERS:
            options = Options(call.argv[1:], "")
            named[options.has("-r", "-R", "--recursive")].update(options.operands)
    return [
        write
        for write in (analysis.writes if named[True] else ())
        if write.kind == "remove"
        and base_name(write.program) in REMOVERS
        and write.path not in named[False] - named[True]
    ]


def _put_away(verb: str, options: Options, saved: set[str], cwd: str | None) -> set[str]:
    action = options.operands[:1] if options.separator != 0 else ["paths"]
    if verb == "stash" and action in (["pop"], ["apply"]):
        return set()
    if verb == "stash" and (options.operands in ([], ["push"]) or action == ["save"]):
        return saved | {"stashed", "tracked", *["untracked"] * options.has("-u", "-a", "--include-untracked", "--all")}
    everything = (options.operands, cwd) == (["."], ".") or (options.has("-A", "--all") and not options.operands)
    if verb == "add" and everything:
        return saved | {"staged", "untracked"}
    if verb == "commit" and not options.operands and (options.has("-a", "--all") or "staged" in saved):
        return saved | {"tracked"}
    return saved


def _git(verb: str, options: Options) -> Hazard | None:
    words, forced = options.operands[options.separator or 0 :], options.has("-f", "--force", "--discard-changes")
    spared = tuple(re.sub(_EXCLUSION, "", word, count=1) for word in words if re.match(_EXCLUSION, word))
    paths = tuple(word for word in words if not re.match(_EXCLUSION, word)) or (".",)
    if options.has("--dry-run", "-h", "-p", "--patch") or (options.has("-n") and verb in ("clean", "push", "rm")):
        return None
    if verb == "reset" and options.has("--hard"):
        return Hazard("`git reset --hard`", "Use `git reset --keep`, or `git restore` on your own files.", "tracked")
    if verb == "clean" and forced and not options.has("-X", "-i"):
        # As in .gitignore, a pattern matches at any depth.
        spared += tuple(start + each.strip("/") for each in options.values("-e", "--exclude") for start in ("", "*/"))
        instead = "Remove your own files by name; `git clean -n` lists all."
        return Hazard("`git clean -f`", instead, "untracked", paths, spared=spared)
    ambiguous = verb == "checkout" and options.separator is None and len(words) == 1
    if forced and (verb == "switch" or ambiguous or (verb == "checkout" and not words)) and words != ["."]:
        instead = "Leave out the force, or `git stash` first."
        return Hazard(f"`git {verb} --force`", instead, "tracked", only_if_path=words[0] if ambiguous else "")
    if verb == "rm" and forced and words and not options.has("--cached"):
        return Hazard("`git rm -f`", "Leave out the force, or `git stash` first.", "tracked", paths, spared=spared)
    only_index = options.has("--staged", "-S") and not options.has("--worktree", "-W")
    branching = options.has("-b", "-B", "--orphan", "-t", "--track")
    if words and ((verb == "checkout" and not branching) or (verb == "restore" and not only_index)):
        instead = "Name only your own files, or ask the user. `git stash` would keep the changes."
        no_source = verb == "restore" or options.separator == 0 or ambiguous
        from_index = no_source and not options.has("-s", "--source", "-S", "--staged")
        found = Hazard(f"`git {verb}`", instead, "tracked", paths, spared=spared, from_index=from_index)
        return found._replace(unless_branch=words[0] * ambiguous)
    if verb == "stash" and options.operands[:1] == ["clear"]:
        return Hazard("`git stash clear` drops every stash", "Drop only your own, with `git stash drop stash@{N}`.")
    plus = any(word.startswith("+") for word in options.operands)
    if verb == "push" and (forced or plus or options.has("--mirror")):
        # Each of these overrides a lease that is given beside it.
        instead = "Use `git push --force-with-lease`, without `--force`, `--mirror` or a `+` before the branch."
        return Hazard("a forced push can overwrite other people's commits", instead)
    return None


def _service(program: str, args: Sequence[str]) -> Hazard | None:
    if {"-h", "-help"}.intersection(args) and program != "dropdb":  # there, `-h` names the server
        return None
    if program in ("terraform", "tofu", "terragrunt"):
        verbs = [word for word in args if not word.startswith("-") and word not in ("run", "run-all")][:1]
        destroys = any(re.fullmatch("--?destroy(=true)?", word) for word in args)
        if verbs == ["destroy"] or (verbs == ["apply"] and destroys):
            return Hazard(f"`{program} destroy` removes infrastructure", f"Show the user `{program} plan -destroy`.")
    if program in ("kubectl", "oc"):
        options = Options(args, _KUBECTL)
        if options.operands[:1] == ["delete"] and options.value("--dry-run") in (None, "none"):
            return Hazard(
                f"`{program} delete` removes live resources", "Show the user the same with `--dry-run=client`."
            )
    if program == "dropdb" and not {"-V", "--version"}.intersection(args):
        return Hazard("`dropdb` loses data", "Rename the database instead, or ask the user to run it.")
    return None


def _database(call: Call, earlier: Sequence[Call]) -> Hazard | None:
    names = list(map(base_name, call.argv if base_name(call.argv[0]) in CARRIERS else call.argv[:1]))
    client = next((name for name in names if name in DATABASE_CLIENTS), None)
    if client is None:
        return None
    args = call.argv[names.index(client) + 1 :]
    texts = [call.stdin, *(re.sub(r"^(-[ceQ]|--\w+=)", "", word) for word in args)]
    if (feeder := _feeder(earlier)) and feeder.argv[0] in ("echo", "printf", "cat"):
        texts += [feeder.stdin, *(word.replace("\\n", "\n") for word in feeder.argv[1:])]
    if not any(map(_loses_rows, texts)):
        return None
    what, instead = (
        f"DROP or TRUNCATE through `{client}` loses data",
        "Rename the table instead, or ask the user to run it.",
    )
    if client not in FILE_DATABASES:
        return Hazard(what, instead)
    operands = (word for before, word in zip(("", *args), args, strict=False) if before not in _TAKES_A_VALUE)
    file = next((word for word in operands if not word.startswith("-")), "")
    if file in ("", ":memory:"):
        return Hazard(what, instead) if re.search(r"(?i)\.open\s|\battach\s", " ".join(texts)) else None
    return Hazard(what, instead, "database", (file,), call.cwd)


def _loses_rows(script: str) -> bool:
    """A table that the same script made holds nobody's data."""
    made = set()
    for statement in re.sub(_SQL_TEXT, lambda found: " " if found[0][0] in "-/" else " ? ", script).split(";"):
        statement = " ".join(statement.lower().split())
        if new := re.match(r"create (?:temp |temporary )?table (?!if )([\w.]+)", statement):
            made.add(new[1])
        table = re.fullmatch(r"(?:drop table|truncate(?: table)?)(?: if exists)? ([\w.]+)", statement)
        if re.match(_SQL_LOSS, statement) and not (table and table[1] in made):
            return True
    return False


def _feeder(earlier: Sequence[Call]) -> Call | None:
    """The call whose output is piped into the next."""
    return earlier[-1] if earlier and "pipe" in earlier[-1].hidden_by else None
