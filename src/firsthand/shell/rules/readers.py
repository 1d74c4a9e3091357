"""Programs that print."""

import re
from collections.abc import Sequence
from itertools import takewhile

from firsthand.argv.options import Options
from firsthand.argv.values import opaque, path_of
from firsthand.shell.rules.verdict import (
    READS,
    UNKNOWN,
    Inner,
    Rule,
    Verdict,
    always_reads,
    changes,
    options_only,
    reader,
    reads_unless,
    writing,
)

_JOB_OPTIONS = (
    "--name= --cwd= --env= --shell= --timeout= --grace= --gpus= --gpu= --lock= --after= --key= --session= --wait? "
    "--no-queue --json --on= --cpus= --memory= --mem= --partition="
)

RG = (
    "-abcFhHiIlLnNopPqsSuUvVwx0. -ABCdeEfgjmMrtT= --after-context= --before-context= --context= --binary --byte-offset "
    "--case-sensitive --color= --colors= --column --context-separator= --count --count-matches --crlf --encoding= "
    "--engine= --file= --files --files-with-matches --files-without-match --fixed-strings --follow --glob= --iglob= "
    "--heading --help --hidden --ignore-case --ignore-file= --include-zero --invert-match --json --line-buffered "
    "--line-number --line-regexp --max-columns= --max-columns-preview --max-count= --max-depth= --max-filesize= "
    "--multiline --multiline-dotall --no-config --no-filename --no-heading --no-ignore --no-ignore-vcs --no-ignore-dot "
    "--no-ignore-parent --no-line-number --no-messages --null --null-data --only-matching --passthru --pcre2 --pretty "
    "--quiet --regexp= --replace= --smart-case --sort= --sortr= --sort-files --stats --text --threads= --trim --type= "
    "--type-add= --type-list --type-not= --unrestricted --version --vimgrep --with-filename --word-regexp "
    "--glob-case-insensitive --include= --exclude= --exclude-dir= --maxdepth= --one-file-system --path-separator= "
    "--no-ignore-global --no-ignore-exclude --no-require-git --no-unicode --no-pcre2 --no-column --no-context-separator"
)
SORT = (
    "-bcCdfghiMmnRrsuVz -ktST= --key= --field-separator= --reverse --unique --numeric-sort --human-numeric-sort "
    "--general-numeric-sort --version-sort --ignore-case --stable --zero-terminated --check --version --parallel="
)
UNIQ = "-cdDiuz -fsw= --count --repeated --unique --ignore-case --skip-fields= --skip-chars= --check-chars="
TREE = (
    "-aAcCdDfFghiJlnNpqQrsStuUvxX -LIP= --dirsfirst --noreport --prune --gitignore --du --charset= --filelimit= "
    "--sort= --matchdirs --version"
)
FD = (
    "-aFgHiIlLpqsu01 -cdeEStoj= --hidden --no-ignore --type= --extension= --exclude= --max-depth= --min-depth= --glob "
    "--full-path --absolute-path --color= --size= --changed-within= --max-results= --print0 --follow --ignore-case"
)


def _fd(args: Sequence[str], stdin: str | None) -> Verdict:
    at = next((index for index, word in enumerate(args) if word in ("-x", "-X", "--exec", "--exec-batch")), None)
    if at is None:
        return reader(FD)(args, stdin)
    command = [opaque(word) if "{" in word else word for word in takewhile(";".__ne__, args[at + 1 :])]
    if not any("{" in word for word in command):
        command.append(opaque("{}"))
    return Verdict("unknown", inner=(Inner(command, hides="`fd`", appends=True),))


def _xxd(args: Sequence[str], stdin: str | None) -> Verdict:
    spelled = [{"-ps": "-p", "-plain": "-p", "-len": "-l", "-cols": "-c"}.get(word, word) for word in args]
    return reader("-abCdeEipru -cglnosR=", most_operands=1)(spelled, stdin)


def _base64(args: Sequence[str], stdin: str | None) -> Verdict:
    return reader("-dDi -wb= --decode --wrap= --ignore-garbage", "-o --output")(args, stdin)


def _yq(args: Sequence[str], stdin: str | None) -> Verdict:
    options = Options(args, "-CcejMNnPrSy -opI= --output-format= --input-format= --raw-output --version")
    if options.has("-i", "--inplace", "--in-place"):
        operands = options.operands[1:] if options.operands[:1] in (["e"], ["eval"]) else options.operands
        return writing(changes("file", operands[1:]))
    return reads_unless(options.stray)


def _grep(args: Sequence[str], stdin: str | None) -> Verdict:
    # Some systems install ugrep as grep, and these options of it run programs or save settings.
    extras = ("--filter", "--pager", "--view", "--save-config", "--config")
    return reads_unless(next((word for word in args if word.startswith(extras)), ""))


def _firsthand(args: Sequence[str], stdin: str | None) -> Verdict:
    if list(args[:2]) == ["job", "start"]:
        options = Options(args[2:], _JOB_OPTIONS, in_order=True)
        words = options.operands
        # The value of `--wait` is optional, so it is told from the command by its shape.
        if options.has("--wait") and options.separator is None and re.fullmatch(r"[\d.]+[smhd]?", "".join(words[:1])):
            index = list(args).index("--wait")
            return _firsthand([*args[:index], *args[index + 2 :]], stdin)
        inner = Inner(words, cwd=path_of(options.value("--cwd") or "."), hides="running as a job")
        inner = inner._replace(argv=(), script=words[0]) if len(words) == 1 else inner
        return Verdict("unknown", "starts a job", inner=(inner,) if words else ())
    if len(args) > 1 and args[0] == "job":
        return READS if args[1] in ("status", "wait", "logs", "list") else UNKNOWN
    return READS if args and args[0] in ("status", "explain", "--version", "--help", "-h") else UNKNOWN


RULES = (
    Rule(
        "cat tac nl head tail wc cut tr paste join comm fold fmt expand unexpand rev column od hexdump strings cmp "
        "diff pr numfmt tsort zcat gzcat bzcat xzcat cksum sum md5 md5sum sha1sum sha256sum sha512sum shasum b2sum jq",
        always_reads,
        ("head -n 20 app.py", "jq .version package.json"),
    ),
    Rule(
        "ls dir stat du df pwd realpath readlink basename dirname echo printf seq expr true false test [ sleep wait "
        "which whereis type printenv id whoami groups uname nproc uptime free ps pgrep lsof tty locale getconf "
        "sw_vers cal yes",
        always_reads,
        ("ls -la src", "which python"),
        unknown=("./ls",),
    ),
    Rule("grep egrep fgrep ggrep zgrep", _grep, ("grep -rn 'rm -rf' docs",)),
    Rule("rg", reader(RG), ("rg -n needle -g '*.py'",), unknown=("rg --pre ./filter needle", "rg $options needle")),
    Rule("fd fdfind", _fd, ("fd -e py",), ("fd -e bak -x rm",), ("fd -e py -x black",)),
    Rule(
        "sort",
        reader(SORT, "-o --output"),
        ("sort -k2 -n sizes",),
        ("sort -o sorted names",),
        ("sort --compress-program=./z names",),
    ),
    Rule("uniq", reader(UNIQ, most_operands=1), ("uniq -c names",), ("uniq names out",), ("uniq *.txt",)),
    Rule("xxd", _xxd, ("xxd -l 64 blob",), ("xxd blob dump",)),
    Rule("base64", _base64, ("base64 -d blob",), ("base64 -o out -i blob",)),
    Rule("tree", reader(TREE, "-o"), ("tree -L 2",), ("tree -o listing",)),
    Rule("shuf", reader("-erz -in=", "-o --output"), ("shuf -n 5 names",), ("shuf -o out names",)),
    Rule("iconv", reader("-cls -ft=", "-o --output"), ("iconv -f latin1 notes",), ("iconv -o out notes",)),
    Rule(
        "file",
        reader("-bhiIkLNs --brief --mime --mime-type --mime-encoding --dereference"),
        ("file -b blob",),
        unknown=("file -C -m magic",),
    ),
    Rule("date", options_only("-uR -I? -drv= --utc --date= --iso-8601"), ("date +%F",), unknown=("date -s noon",)),
    Rule("hostname", options_only("-dfiIs"), ("hostname",), unknown=("hostname other",)),
    Rule("yq", _yq, ("yq .jobs ci.yml",), ("yq -i '.a = 1' ci.yml",)),
    Rule(
        "firsthand",
        _firsthand,
        ("firsthand status", "firsthand job logs 1"),
        ("firsthand job start --wait 5 -- 'rm notes'",),
        ("firsthand pause",),
    ),
)
