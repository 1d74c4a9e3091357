"""Which of the three answers a command gets. The commands are only classified. cases.jsonl is model-labelled."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from firsthand.shell import explain
from firsthand.shell.rules import FAMILIES

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text().splitlines()]
RULES = [rule for rules in FAMILIES.values() for rule in rules]

READS = r"""
f=app.py; sed -n 1,5p "$f"
for f in src/*.py; do sed -n 1p "$f"; done
for n in 1 2; do gh pr view $n; done
while IFS= read -r line; do echo "$line"; done < names
if [ -f a ]; then cat a; elif [[ -d b && $x =~ ^(a|b)$ ]]; then ls b; else echo no; fi
case $x in a|b) ls ;; *) pwd ;; esac
i=0; for f in *; do i=$((i + 1)); done; echo $i
git diff $(git merge-base HEAD main) --stat
git show HEAD@{1}:app.py | sed -n '/^def /,/^$/p'
git log --format='%h %s' -n 5 -- src
awk -F: '$3 > 100 { print ($1 > 2), $2 / 2 }' data
awk '/a|b/ { print "x > y" }' data
sed 's/[/]w/x/; y/ab/cd/' data
diff <(sort a) <(sort b)
gh api graphql -f query='{ viewer { login } }'
export LC_ALL=C; GIT_PAGER=cat git log
echo "${name%.py} ${x:-none} ${#x}"
""".strip().splitlines()

NOT_READS = r"""
f=-i; false && f=a; sed $f 1d x
f=a; for n in 1 2; do sed $f 1d x; f=-i; done
f=a; while true; do sed 1d $f x; read f; done
f=a; if x=1; then f=-i; fi; sed 1d $f x
f='-i 1d'; sed $f x
sed {-i,1d} x
sed -n "$script" x
sed 's/a/b/w out' x
sed 's/[/]/x/w out' x
sed -n --expression='w out' x
sed --in-pl 1d x
awk '{ print | "sh" }' x
awk '{ "date" | getline }' x
awk '{ print(1) > out }' x
awk '{ printf "}" > "out" }' x
awk '/"/ { print > out } /"/' x
sort --out=sorted x
sort -uo sorted x
sort $(cat flags) x
find . $action
find . -fprint out
git log --outp=x
git diff --ext-diff
git branch -D topic
git branch --unset-upstream
git stash -- list
git config --unset a.b
git reflog expire --all
git remote add origin url
git ls-remote --upload-pack=./x .
gh api graphql -f query='mutation { x }'
gh api --input body repos/o/r
x='a[$(rm f)]'; echo $((x))
x='a[$(rm f)]'; [[ $x -eq 1 ]]
x='a[$(rm f)]'; echo ${y:x}
x='$(rm f)'; echo ${x@P}
test -v 'a[$(rm f)]'
printf -v PATH .; ls
read PATH; ls
for PATH in .; do ls; done
export GIT_EXTERNAL_DIFF=./x; git diff
alias ls=rm; ls x
cat <> made
ls >& listing
cat < /dev/tcp/example.org/80
echo ${x:-<(rm f)}
$'\x72m' f
xargs -I{} sh -c 'cat {}'
env -S 'rm f'
tar tf a.tar --checkpoint-action=exec=x
/tmp/cat x
""".strip().splitlines()


def test_every_labelled_case_gets_an_allowed_answer():
    assert [case for case in CASES if explain(case["command"]).effect not in case["effect"]] == []


@pytest.mark.parametrize("effect", ["reads", "writes", "unknown"])
def test_every_rule_gives_its_examples_their_answer(effect):
    examples = [example for rule in RULES for example in getattr(rule, effect)]
    assert examples
    assert [example for example in examples if explain(example).effect != effect] == []


def test_every_rule_has_an_example_and_no_program_has_two_rules():
    assert all(rule.reads or rule.writes or rule.unknown for rule in RULES)
    programs = [name for rule in RULES for name in rule.programs.split()]
    assert len(programs) == len(set(programs))


@pytest.mark.parametrize("command", READS)
def test_honest_reading_is_proven(command):
    assert explain(command).effect == "reads", explain(command).reason


@pytest.mark.parametrize("command", NOT_READS)
def test_a_command_that_could_write_is_never_proven_to_read(command):
    analysis = explain(command)
    assert analysis.effect != "reads"
    assert "internal error" not in analysis.reason


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo " + "é" * 140_000, "256 KiB"),
        ("echo " + "$(echo " * 101 + ")" * 101, "100 levels"),
        ("( " * 101 + "ls" + " )" * 101, "100 levels"),
        ("if true; then " * 5000 + "ls", "100 levels"),
        ("echo " + "${x:-" * 5000, "100 levels"),
        ("env " * 5000 + "ls", "100 levels"),
        ("ls;" * 6000, "5000 commands"),
        ("ls\0", "NUL"),
    ],
    ids=lambda value: value[:12].replace("\0", ""),
)
def test_a_line_over_a_limit_is_unknown_with_the_reason(command, reason):
    analysis = explain(command)
    assert analysis.effect == "unknown"
    assert reason in analysis.reason


def test_a_line_just_within_the_limits_is_analysed():
    assert explain("( " * 100 + "rm x" + " )" * 100).effect == "writes"
    assert explain("echo " + "$(echo " * 60 + "$(rm x)" + ")" * 60).effect == "writes"
    assert explain("cat > big <<'E'\n" + "text\n" * 50_000 + "E").effect == "writes"
    assert explain("ls && " * 2000 + "rm x").effect == "writes"


def test_mangled_commands_cause_no_internal_error():
    chance = random.Random(1)
    seeds = [case["command"] for case in CASES] + READS + NOT_READS
    seeds += [example for rule in RULES for example in rule.reads + rule.writes + rule.unknown]
    junk = [*"\"'`$(){}[]<>|&;\\\n#=-* \ud800é²", "<<", "$(", "''", " -- ", " $x ", "esac", " do ", ""]
    for _ in range(6000):
        text = chance.choice(seeds)
        for _ in range(chance.randint(1, 3)):
            at = chance.randint(0, len(text))
            text = text[:at] + chance.choice(junk) + text[at + chance.choice([0, 0, 1, 4, 99]) :]
        assert "internal error" not in explain(text).reason, text


def test_threads_get_the_same_answers():
    commands = [case["command"] for case in CASES] * 3
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(explain, commands)) == list(map(explain, commands))


@pytest.mark.parametrize(
    "program",
    ['{print /\\(a/ > "f"}', '{if (x) /[(]/\nprint > "f"}', '/@a/ {system("x")}', '@load "x"', '/system/ {@f("x")}'],
)
def test_an_awk_pattern_does_not_hide_the_code_around_it(program):
    assert explain(f"awk '{program}' data").effect != "reads"


@pytest.mark.parametrize("around", ["{}", "bash -c '{}'", "rm f; sh -c '{}'", "trap '{}' EXIT"])
@pytest.mark.parametrize("script", ["ls;" * 6000, "( " * 200 + "ls" + " )" * 200], ids=["long", "deep"])
def test_too_much_to_analyse_is_said_wherever_it_stands(around, script):
    assert explain(around.format(script)).reason.startswith("not analysed")
