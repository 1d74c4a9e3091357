"""Generated commands through the real programs.

Each command runs twice: on the files, and on the same files with a tag after every line. No generated pattern can
match a tag, so the second output says which lines each row of the first really is.
"""

import os
import random
import re
import shlex
import subprocess

import pytest

from firsthand.leases.proof import of_command
from firsthand.leases.text import Text
from tests.support import need

# With fewer, the order in which this file system lists a folder can move a share by several points.
ROUNDS = int(os.environ.get("FIRSTHAND_PROOF_ROUNDS", "200"))
NAMES = ["a.py", "copy.py", "crlf.py", "open end.txt", "sub/a.py", "sub/x:1:y.txt", "sub/re-2-do.py"]
COMMON = ["", "", "}", "    }", "    return x", "    pass", "pass", "def alpha():", "Beta = x", "\tx.y(z)  ", "--"]
PATTERNS = [
    "pass",
    "-i beta",
    "-F 'x.y('",
    "-w x",
    "-e alpha -e return",
    "'^ *}'",
    "'re.*n [a-z]'",
    "-- '--'",
    "-m 3 pass",
    "'[[:space:]]x'",
]
TAG = re.compile(r"~(\d+)~(\d+)~")


def make_lines(rng):
    files = {}
    for name in NAMES:
        count = rng.randint(25, 130)
        files[name] = [rng.choice(COMMON) if rng.random() < 0.6 else f"item {rng.randrange(300)}" for _ in range(count)]
    files["copy.py"] = files["a.py"][:20] + files["copy.py"]
    files["open end.txt"].append("last")
    return files


def write(folder, files, tagged):
    (folder / "sub").mkdir(exist_ok=True)
    for index, name in enumerate(NAMES):
        ending = "\r\n" if name == "crlf.py" else "\n"
        text = "".join(line + f"~{index}~{n}~" * tagged + ending for n, line in enumerate(files[name], 1))
        (folder / name).write_bytes((text[:-1] if name == "open end.txt" else text).encode())


def window(rng):
    first = rng.randint(1, 40)
    last = first + rng.randint(0, 40)
    return rng.choice(
        [
            f"sed -n '{first},{last}p'",
            f"sed -n '{first},{last}p'",
            f"sed -n '{first}p;{last},{last + 9}p'",
            f"sed -n -e '{first},$p' -e 2,4p",
            f"sed -n '{first},+7p;{last}q'",
            f"sed '{first},{last}d'",
            f"sed {last}q",
            "sed -n '/alpha/,/}/p'",
            f"sed -nE '/Beta|alpha/,{last}p'",
            f"awk 'NR>={first} && NR<={last}'",
            f"awk 'NR=={first},NR=={last} {{print NR\": \"$0}}'",
            f"awk 'FNR<{first} || FNR>{last} {{printf \"%4d %s\\n\", FNR, $0}}'",
            "awk '/alpha/,/pass/'",
            "awk '/alpha/{f=1} f{print} /return/{exit}'",
            "head",
            "tail",
            f"head -n {first}",
            f"head -n -{first}",
            f"tail -n{first}",
            f"tail -n +{first}",
        ]
    )


def search(rng, piped):
    program = rng.choice(["grep", "grep -E", "rg -j1"])
    pattern = rng.choice([each for each in PATTERNS if program != "grep -E" or "-F" not in each])
    flags = rng.choice(["", "-n", "-n", "-nA2", "-n -C 1", "-B1", "-v"])
    if piped:
        return f"{program} {flags} {pattern}"
    places = rng.choice([operands(rng), operands(rng), ".", "sub", "*.py", "sub a.py"])
    scope = rng.choice(["", "-g '*.py'", "--type py"] if program[0] == "r" else ["-r", "-r --include='*.py'"])
    return f"{program} {scope} {flags} {pattern} {places}"


def operands(rng):
    return shlex.join(rng.sample(NAMES, rng.choice([1, 1, 1, 2, 3])))


def pipeline(rng):
    if rng.random() < 0.4:
        last = rng.choice(["", "", " | head -12", " | tail -20", " | grep -v return", " | sed -n 2,30p"])
        return search(rng, False) + last
    source = rng.choice(["cat", "cat -n", "nl -ba", "nl", window(rng), window(rng), window(rng)])
    filters = [rng.choice([window(rng), window(rng), search(rng, True)]) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    return " | ".join([f"{source} {operands(rng)}", *filters] + ["cat -A"] * (rng.random() < 0.1))


def command(rng):
    glue = ["echo ---", "pwd", "true", "printf '\\n%s\\n' next", "export A=1", "cat missing", "ls", "false", "echo"]
    text = pipeline(rng)
    for _ in range(rng.choice([0, 0, 0, 1, 2])):
        between = rng.choice(glue) + rng.choice([" && ", "; "]) if rng.random() < 0.5 else ""
        text += rng.choice([" && ", "; ", "\n", " || ", " 2>/dev/null; "]) + between + pipeline(rng)
    return text


def run(text, folder):
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C", "HOME": str(folder)}
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(["bash", "-c", text], cwd=folder, env=environment, check=False, **options).stdout.decode()


def deliveries(rng, output):
    """What hosts make of an output: texts of the host's own, and spans of the output."""
    size = len(output)
    head, tail = sorted(rng.randint(0, size) for _ in range(2))
    yield "whole", [(0, size)]
    yield "trimmed", [(size - len(output.lstrip()), len(output.rstrip()))]
    yield "framed", ["Exit code: 0\nOutput:\n", (0, size), "\n\nShell cwd was reset"]
    yield "head", [(0, tail), "\n\n[output truncated]"]
    yield "tail", [(head, size), "\n\n[showing the end]"]
    yield "ends", [(0, head), rng.choice(["\n\n... [cut] ...\n\n", "…9 tokens truncated…"]), (tail, size)]


def rows_shown(output, tags, parts, folder):
    """Lines whose rows lie wholly in a kept span, and for each row of the delivered text its index in the output."""
    lines, index_of, at = set(), {}, 0
    for part in parts:
        if isinstance(part, str):
            at += part.count("\n")
            continue
        offset = 0
        for index, row in enumerate(output.split("\n")):
            end = offset + len(row.removesuffix("\r"))
            if part[0] <= offset and end <= part[1] and (end > offset or offset < part[1]):
                index_of[at + output.count("\n", part[0], offset)] = index
                lines |= {(str(folder / NAMES[int(file)]), int(number)) for file, number in tags[index]}
            offset += len(row) + 1
        at += output.count("\n", *part)
    return lines, index_of


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_only_lines_that_were_shown_are_proven_and_nearly_all_of_them(tmp_path, seed):
    need("rg")
    rng = random.Random(seed)
    files = make_lines(rng)
    commands = [command(rng) for _ in range(ROUNDS)]
    write(tmp_path, files, True)
    tagged = [run(text, tmp_path) for text in commands]
    write(tmp_path, files, False)
    texts = {str(tmp_path / name): Text((tmp_path / name).read_bytes()) for name in NAMES}
    wrong, totals = [], {}
    for text, marked in zip(commands, tagged, strict=True):
        output = run(text, tmp_path)
        tags = [TAG.findall(row) for row in marked.split("\n")]
        assert len(tags) == output.count("\n") + 1, text
        for kind, parts in deliveries(rng, output):
            shown = "".join(part if isinstance(part, str) else output[slice(*part)] for part in parts)
            truth, index_of = rows_shown(output, tags, parts, tmp_path)
            rows = of_command(text, str(tmp_path), shown, texts.get)
            proven = {(row.path, row.line) for row in rows}
            misplaced = [
                row
                for row in rows
                if row.at in index_of
                and (str(NAMES.index(os.path.relpath(row.path, tmp_path))), str(row.line)) not in tags[index_of[row.at]]
            ]
            if proven - truth or misplaced:
                wrong.append((kind, text, parts, sorted(proven - truth)[:3], misplaced[:3]))
            totals.setdefault(kind, []).append((len(truth - proven), len(truth), text))
    shares = {kind: 1 - sum(n for n, _, _ in each) / sum(n for _, n, _ in each) for kind, each in totals.items()}
    print({kind: f"{share:.1%}" for kind, share in shares.items()})
    assert wrong == []
    for kind, share in shares.items():
        assert share >= 0.95, (kind, sorted(totals[kind], reverse=True)[:8])
