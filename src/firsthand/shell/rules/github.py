"""GitHub's command line."""

import re
from collections.abc import Sequence

from firsthand.argv.options import Options
from firsthand.argv.values import base_name, known, literal
from firsthand.shell.rules.git import TREE
from firsthand.shell.rules.verdict import READS, Rule, Verdict, changes, not_listed, reads_unless, unknown, writing

LOOKS = {
    "pr": "view list diff checks status",
    "issue": "view list status",
    "run": "view list watch",
    "workflow": "view list",
    "repo": "view list",
    "release": "view list",
    "gist": "view list",
    "label": "list",
    "cache": "list",
    "search": "code commits issues prs repos",
    "auth": "status",
}
_VIEW = (
    "-cvfi -RqtLsSAaBHlbjeur= --repo= --json= --jq= --template= --limit= --state= --search= --author= --assignee= "
    "--base= --head= --label= --branch= --workflow= --job= --event= --user= --status= --commit= --color= --owner= "
    "--language= --sort= --order= --attempt= --interval= --milestone= --created= --filename= --comments --log "
    "--log-failed --verbose --name-only --patch --watch --required --fail-fast --exit-status --draft --yaml --raw --all"
)
_API = (
    "-i -XHfFqtp= --method= --header= --field= --raw-field= --jq= --template= --paginate --slurp --include --silent "
    "--hostname= --preview="
)


def _gh(args: Sequence[str], stdin: str | None) -> Verdict:
    group, verb = [*args, "", ""][:2]
    if group == "api":
        return _api(args[1:])
    if verb in LOOKS.get(group, "").split():
        # `-w` opens a browser everywhere but here.
        accepted = _VIEW + " -w=" if (group, verb) == ("run", "list") else _VIEW
        return reads_unless(Options(args[2:], accepted).stray)
    if (group, verb) == ("pr", "checkout"):
        return TREE
    if group in ("run", "release") and verb == "download":
        options = Options(args[2:], "-DO= --dir= --output=")
        target = options.value("-O", "--output") or options.value("-D", "--dir") or "."
        if target != "-" and not options.has("-h", "--help"):
            return writing(changes("file", [target]))
    if (group, verb) == ("repo", "clone") and (names := Options(args[2:], "").operands):
        explicit = len(names) > 1 and not names[1].startswith("-")
        return writing(changes("file", [names[1] if explicit else base_name(names[0]) if known(names[0]) else None]))
    return READS if list(args) == ["--version"] else not_listed(f"{group} {verb}".strip())


def _api(args: Sequence[str]) -> Verdict:
    options = Options(args, _API)
    method = options.value("-X", "--method")
    fields = options.values("-f", "-F", "--field", "--raw-field")
    if options.stray or any("override" in header.lower() for header in options.values("-H", "--header")):
        return not_listed(options.stray or "-H")
    if options.operands == ["graphql"] and method in (None, "POST"):
        queries = [field for field in fields if field.startswith("query=") or not re.match(r"\w+=", field)]
        if all(literal(query) and "mutation" not in query and "=@" not in query for query in queries):
            return READS
    elif (method or ("POST" if fields else "GET")).upper() in ("GET", "HEAD"):
        return READS
    return unknown("sends a request that may change something")


RULES = (
    Rule(
        "gh",
        _gh,
        ("gh pr view 1 --json title", "gh api repos/o/r/pulls --paginate"),
        ("gh pr checkout 1",),
        ("gh pr merge 1", "gh api repos/o/r/issues -f title=x"),
    ),
)
