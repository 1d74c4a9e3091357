"""Calls that can lose work for good. Whether one would depends on the files, which is for the caller to find out."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from firsthand.argv.options import Options
from firsthand.argv.values import base_name
from firsthand.shell import services
from firsthand.shell.analysis import Analysis, Call
from firsthand.shell.losses import losses, spelled
from firsthand.shell.remote import Remote, remote_of
from firsthand.shell.rules.git import GLOBAL
from firsthand.shell.sql import Script, script_of
from firsthand.shell.summary import explain

MOST_HOPS = 3
_GIT = "-bBcemos= --source= --exclude= --push-option= --repo= --orphan= --message="
_EVERY_CHANGE = r"git (?:diff(?: HEAD)? --name-only(?: HEAD)?|ls-files (?:-m|--modified))(?: -z)?"
_EXCLUSION = r":(?:[!^]|\(exclude\))"
_WHOLE_MACHINE = r"[^/:]+:(?:~?/?|\./?|/(?:home|Users)/[^/]+/?|/root/?)"
_KEEPS_COMMITS = ("merge", "push", "tag", "cherry-pick", "rebase", "checkout", "switch", "branch", "bundle")

# certain: whatever the files.  tracked, untracked, ignored: if such files under `paths` hold somebody's work.
# database: unless the one file in `paths` is a scratch file.  remote: unless the folder in `paths` is, by its name.
# stash, branch: if those in `paths` (none: every stash) hold what is nowhere else.  reflog: unless it is the agent's.
Loses = Literal["certain", "tracked", "untracked", "ignored", "database", "remote", "stash", "branch", "reflog"]


class Hazard(NamedTuple):
    what: str
    instead: str  # the safe form
    loses: Loses = "certain"
    paths: tuple[str, ...] = ()  # pathspecs; none for the whole repository
    cwd: str | None = "."
    spared: tuple[str, ...] = ()  # pathspecs that it leaves out
    unless_branch: str = ""  # git takes this word for a branch, if there is one, rather than for a path
    only_if_path: str = ""  # if this word is a path and no branch, nothing else is touched
    from_index: bool = False  # staged work survives
    enters_folders: bool = True  # False if it leaves alone the folders that git does not track
    names: tuple[str, ...] = ()  # all that it removes, as `creations` names things; none if that is not known
    within: tuple[str, ...] = ()  # things that may hold all that it removes
    place: str = ""  # the machine or container, if it runs in another


def hazards(analysis: Analysis, hops: int = 0) -> Iterator[Hazard]:
    safe: dict[str | None, set[str]] = {}  # by folder: what this line has put away so far
    for index, call in enumerate(analysis.calls):
        args, earlier = call.argv[1:], analysis.calls[:index]
        if call.effect == "reads" or "--help" in args:
            continue
        if base_name(call.argv[0]) != "git":
            yield from _beside_git(call, earlier, hops)
            continue
        verb, *rest = _git_words(call)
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
        if found := _ignored_files(verb, options) or _refs(verb, options, call, earlier):
            yield found._replace(cwd=cwd)
        safe[cwd] = _put_away(verb, options, saved, cwd)


def creations(analysis: Analysis, hops: int = 0) -> Iterator[str]:
    """What is not a file here, and is new if the line exits 0: "database shop", "host box: folder ~/trial"."""
    for index, call in enumerate(analysis.calls):
        if call.effect == "reads" or not call.status_shown:
            continue
        piped = _piped(analysis.calls[:index])
        yield from services.created(call)
        if script := script_of(call, piped):
            yield from script.created
        if hops < MOST_HOPS and (remote := remote_of(call, piped)):
            yield from (f"{remote.place}: {name}" for name in creations(explain(remote.command), hops + 1))
        # These fail if the folder is there already.
        if hops and (call.argv[:2] == ("git", "clone") or (call.argv[0] == "mkdir" and "-p" not in call.argv)):
            made = (write for write in analysis.writes if write.program == call.argv[0] and write.path in call.argv)
            yield from (f"folder {spelled(write.cwd, write.path)}" for write in made)


def _beside_git(call: Call, earlier: Sequence[Call], hops: int) -> Iterator[Hazard]:
    piped = _piped(earlier)
    if use := services.use_of(call):
        instead = use.service.instead.format(program=use.program)
        yield Hazard(f"this `{use.program}` command {use.service.what}", instead, names=use.names)
    elif script := script_of(call, piped):
        yield from _database(script, call.cwd)
    elif hops < MOST_HOPS and (remote := remote_of(call, piped)):
        yield from _elsewhere(remote, hops + 1)
    elif base_name(call.argv[0]) == "rsync" and re.fullmatch(_WHOLE_MACHINE, call.argv[-1]):
        options = Options(call.argv[1:], "-ef=")
        mirrors = any(name.startswith("--del") for name, _ in options.given) and call.argv[-2].endswith(("/", "."))
        if mirrors and not options.has("-n", "--dry-run"):
            yield Hazard(f"`rsync --delete` would empty {call.argv[-1]}", "Leave out `--delete`, or name a folder.")


def _database(script: Script, cwd: str | None) -> Iterator[Hazard]:
    if not script.lost or script.file == "":
        return
    found = Hazard(
        f"DROP, TRUNCATE or DELETE without WHERE through `{script.client}` loses data",
        "Rename the table or name the rows instead, or ask the user to run it.",
        names=script.lost,
        within=tuple(f"database {base_name(word)}" for word in script.connection),
    )
    yield found._replace(loses="database", paths=(script.file,), cwd=cwd) if script.file else found


def _elsewhere(remote: Remote, hops: int) -> Iterator[Hazard]:
    analysis = explain(remote.command)
    found = list(hazards(analysis, hops))
    for write in losses(analysis):
        path = spelled(write.cwd, write.path) or ""
        if write.loses == "tree" and not write.query and "$" not in path[1:]:
            parts = path.split("/")
            holders = tuple("folder " + "/".join(parts[: count + 1]) for count in range(len(parts)))
            instead = "Move it aside with `mv`, or ask the user to run it."
            found.append(Hazard(f"`{write.program}` would remove {path}", instead, "remote", (path,), within=holders))
    for hazard in found:
        if remote.is_lasting or hazard.loses == "certain":
            yield hazard._replace(
                names=tuple(f"{remote.place}: {name}" for name in hazard.names),
                within=(remote.place, *(f"{remote.place}: {name}" for name in hazard.within)),
                place=hazard.place or remote.place,
            )


def _git_words(call: Call) -> list[str]:
    return Options(call.argv[1:], GLOBAL, in_order=True).operands or [""]


def _ignored_files(verb: str, options: Options) -> Hazard | None:
    if verb != "clean" or not options.has("-x", "-X") or not options.has("-f", "--force"):
        return None
    if options.has("-n", "--dry-run", "-i", "-h"):
        return None
    return Hazard(
        "git clean -x",
        "",
        "ignored",
        tuple(options.operands) or (".",),
        spared=tuple(pattern.lstrip("!") for pattern in options.values("-e", "--exclude")),
        enters_folders=options.has("-d") or bool(options.operands),
    )


def _refs(verb: str, options: Options, call: Call, earlier: Sequence[Call]) -> Hazard | None:
    words = options.operands
    before = [(each, _git_words(each)) for each in earlier if each.argv[0] == "git" and each.effect != "reads"]
    if verb == "stash" and words[:1] == ["clear"]:
        instead = "Drop only your own, with `git stash drop stash@{N}`."
        return Hazard("`git stash clear` drops every stash", instead, "stash")
    if verb == "stash" and words[:1] == ["drop"]:
        # After these it is another stash, or one that has been applied. A `pop` that fails leaves it, and the risk.
        for each, (other, *rest) in before:
            if other == "stash" and rest[:1] != ["pop"] and (each.status_shown or not call.status_shown):
                return None
        instead = "Keep it until `git stash apply` has brought its changes back, or ask the user."
        return Hazard("`git stash drop`", instead, "stash", tuple(words[1:2]) or ("0",))
    if verb == "reflog" and words[:1] in (["expire"], ["drop"]) and not options.has("-n", "--dry-run"):
        return Hazard("expiring the reflog takes the way back to lost commits", "Leave it to `git gc`.", "reflog")
    if verb == "gc" and any(re.match(r"(?i)gc\..*reflogexpire\w*=(?!never)", word) for word in call.argv):
        return Hazard("expiring the reflog takes the way back to lost commits", "Use a plain `git gc`.", "reflog")
    if verb == "update-ref" and options.has("-d"):
        words = [word.removeprefix("refs/heads/") for word in words[:1] if word.startswith("refs/heads/")]
    elif verb != "branch" or options.has("-r", "--remotes") or not _forces_deletion(options):
        return None
    kept = {
        word
        for _, (other, *rest) in before
        if other in _KEEPS_COMMITS and not {"-d", "-D", "--delete"}.intersection(rest)
        for word in rest
        if other not in ("checkout", "switch") or word != rest[0]
    }
    if branches := tuple(word for word in words if word not in kept):
        return Hazard("deleting the branch", "Rename it with `git branch -m`, or ask the user.", "branch", branches)
    return None


def _forces_deletion(options: Options) -> bool:
    return options.has("-D") or (options.has("-d", "--delete") and options.has("-f", "--force"))


def _put_away(verb: str, options: Options, saved: set[str], cwd: str | None) -> set[str]:
    action = options.operands[:1] if options.separator != 0 else ["paths"]
    if verb == "stash" and action in (["pop"], ["apply"]):
        return set()
    if verb == "stash" and (options.operands in ([], ["push"]) or action == ["save"]):
        if options.has("-u", "-a", "--include-untracked", "--all"):
            return saved | {"stashed", "tracked", "untracked"}
        return saved | {"stashed", "tracked"}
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
        return found._replace(unless_branch=words[0]) if ambiguous else found
    plus = any(word.startswith("+") for word in options.operands)
    if verb == "push" and (forced or plus or options.has("--mirror")):
        # Each of these overrides a lease that is given beside it.
        instead = "Use `git push --force-with-lease`, without `--force`, `--mirror` or a `+` before the branch."
        return Hazard("a forced push can overwrite other people's commits", instead)
    return None


def _piped(earlier: Sequence[Call]) -> str:
    """The text that is piped into the next call, as far as the line shows it."""
    feeder = _feeder(earlier)
    if feeder is None or feeder.argv[0] not in ("echo", "printf", "cat"):
        return ""
    return ";".join(filter(None, [feeder.stdin, *(word.replace("\\n", "\n") for word in feeder.argv[1:])]))


def _feeder(earlier: Sequence[Call]) -> Call | None:
    """The call whose output is piped into the next."""
    return earlier[-1] if earlier and "pipe" in earlier[-1].hidden_by else None
