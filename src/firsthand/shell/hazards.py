"""Calls that can lose work for good. Whether one would depends on the files, which is for the caller to find out."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from firsthand.shell.analysis import Analysis, Call
from firsthand.shell.options import Options
from firsthand.shell.rules.git import GLOBAL
from firsthand.shell.values import base_name

DATABASE_CLIENTS = ("psql", "pgcli", "mysql", "mariadb", "mycli", "sqlite3", "duckdb", "sqlcmd", "clickhouse-client")
CARRIERS = ("docker", "podman", "docker-compose", "kubectl")
_KUBECTL = "-nslv= --namespace= --context= --kubeconfig= --cluster= --user= --server= --as="
_SQL_TEXT = r"""'(?:[^']|'')*'|--[^\n]*|/\*[\s\S]*?\*/"""
_SQL_LOSS = r"(?i)(?:^|;)\s*(?:DROP\s+(?:TABLE|DATABASE|SCHEMA|OWNED)|TRUNCATE|ALTER\s+TABLE\s[^;]*\sDROP\s+COLUMN)\b"


class Hazard(NamedTuple):
    what: str
    instead: str  # the safe form
    # certain: whatever the files.  tracked, untracked: if such files under `paths` hold uncommitted work.
    loses: Literal["certain", "tracked", "untracked"] = "certain"
    paths: tuple[str, ...] = ()  # pathspecs; none for the whole repository
    cwd: str | None = "."


def hazards(analysis: Analysis) -> Iterator[Hazard]:
    saved: set[str] = set()
    for index, call in enumerate(analysis.calls):
        program, args = base_name(call.argv[0]), call.argv[1:]
        if call.effect == "reads" or "--help" in args:
            continue
        if program == "git":
            verb, *rest = Options(args, GLOBAL, in_order=True).operands or [""]
            if (found := _git(verb, rest)) and found.loses not in saved:
                yield found._replace(cwd=call.cwd)
            if verb == "stash" and (options := Options(rest, "-m= --message=")).operands in ([], ["push"]):
                saved |= {"tracked", *["untracked"] * options.has("-u", "-a", "--include-untracked", "--all")}
        elif found := _service(program, args) or _database(call, analysis.calls[:index]):
            yield found


def removes_folders(analysis: Analysis) -> bool:
    return any(
        base_name(call.argv[0]) in ("rm", "grm") and Options(call.argv[1:], "").has("-r", "-R", "--recursive")
        for call in analysis.calls
    )


def _git(verb: str, args: Sequence[str]) -> Hazard | None:
    options = Options(args, "-bBceos= --source= --exclude= --push-option= --repo=")
    paths, forced = tuple(options.operands[options.separator or 0 :]), options.has("-f", "--force", "--discard-changes")
    keep = "Name only your own files, or ask the user. `git stash` would keep the changes."
    if options.has("--dry-run", "-p", "--patch") or (options.has("-n") and verb in ("clean", "push")):
        return None
    if verb == "reset" and options.has("--hard"):
        return Hazard("`git reset --hard`", "Use `git reset --keep`, or `git restore` on your own files.", "tracked")
    if verb == "clean" and forced and not options.has("-X", "-i"):
        return Hazard(
            "`git clean -f`", "Remove your own files by name; `git clean -n` lists all.", "untracked", paths or (".",)
        )
    if verb in ("checkout", "switch") and forced and options.separator is None:
        return Hazard(f"`git {verb} --force`", "Leave out the force, or `git stash` first.", "tracked")
    only_index = options.has("--staged", "-S") and not options.has("--worktree", "-W")
    if paths and ((verb == "checkout" and not options.has("-b", "-B")) or (verb == "restore" and not only_index)):
        return Hazard(f"`git {verb}`", keep, "tracked", paths)
    if verb == "stash" and options.operands[:1] == ["clear"]:
        return Hazard("`git stash clear` drops every stash", "Drop only your own, with `git stash drop stash@{N}`.")
    plus = any(word.startswith("+") for word in options.operands) and not options.has("--force-with-lease")
    if verb == "push" and (forced or plus):
        return Hazard("a forced push can overwrite other people's commits", "Use `git push --force-with-lease`.")
    return None


def _service(program: str, args: Sequence[str]) -> Hazard | None:
    if program in ("terraform", "tofu", "terragrunt"):
        verbs = [word for word in args if not word.startswith("-") and word != "run-all"][:1]
        if verbs == ["destroy"] or (verbs == ["apply"] and "-destroy" in args):
            return Hazard(f"`{program} destroy` removes infrastructure", f"Show the user `{program} plan -destroy`.")
    if program in ("kubectl", "oc"):
        options = Options(args, _KUBECTL)
        if options.operands[:1] == ["delete"] and options.value("--dry-run") in (None, "none"):
            return Hazard(
                f"`{program} delete` removes live resources", "Show the user the same with `--dry-run=client`."
            )
    return None


def _database(call: Call, earlier: Sequence[Call]) -> Hazard | None:
    names = list(map(base_name, call.argv if base_name(call.argv[0]) in CARRIERS else call.argv[:1]))
    client = next((name for name in names if name in DATABASE_CLIENTS), None)
    args = call.argv[names.index(client) + 1 :] if client else ()
    if client is None or any(word == ":memory:" or word.startswith("/tmp/") for word in args[:1]):
        return None
    texts = [call.stdin, *(re.sub(r"^(-[ceQ]|--\w+=)", "", word) for word in args)]
    if earlier and "pipe" in earlier[-1].hidden_by and earlier[-1].argv[0] in ("echo", "printf", "cat"):
        texts += [earlier[-1].stdin, *earlier[-1].argv[1:]]
    if any(re.search(_SQL_LOSS, re.sub(_SQL_TEXT, " ", text)) for text in texts):
        return Hazard(
            f"DROP or TRUNCATE through `{client}` loses data", "Rename the table instead, or ask the user to run it."
        )
    return None
