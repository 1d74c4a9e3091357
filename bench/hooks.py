"""What the hooks cost, each figure beside its target: `python -m bench.hooks --hosts DIR --peers DIR`.

scripts/install-hosts.sh fills both folders: `DIR claude` and `DIR cc-safety-net`.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import firsthand
from firsthand.store.ledger import open_ledger
from firsthand.store.records.hooks import Refused
from tests.rig import Claude, obstacle, put
from tests.rig.resident import Resident, claude_payload
from tests.support import FILES, RUNNER, Project

PACE = 0.02
EVENTS = 100_000
FLAT = 1.25  # the most that a full ledger may cost over an empty one
PROJECT_FILES = 1_000
RESPONSE = {"stdout": "def add(a, b):\n", "stderr": "", "interrupted": False}
READS = (
    "cat calc.py | head -{n}",
    "grep -rn 'add{n}' --include='*.py' . | head -20",
    "sed -n '1,{n}p' calc.py",
    "git log --oneline -{n} && git status --short",
    "find . -name '*{n}.py' -not -path './.git/*' | wc -l",
)


def report(name, figure, target="", met=None):
    verdict = "" if met is None else f"target {target}: {'met' if met else 'MISSED'}"
    print(f"{name:<56} {figure:<40} {verdict}".rstrip(), flush=True)


def spread(times):
    return f"{median(times):.2f} ms (p95 {quantiles(times, n=20)[-1]:.2f}, n={len(times)})"


def timed(action, *arguments, **options):
    time.sleep(PACE)
    start = time.perf_counter()
    result = action(*arguments, **options)
    return (time.perf_counter() - start) * 1000, result


def make_project(root):
    files = FILES | {f"lib/part{n % 40}/module{n}.py": f"VALUE = {n}\n" for n in range(PROJECT_FILES)}
    return Project.create(root, files)


def round_trips(resident, root, command, call):
    """Both hooks of one call. A refusal or a fault would time the wrong path."""
    times = []
    for event, more in (("PreToolUse", {}), ("PostToolUse", {"tool_response": RESPONSE})):
        payload = claude_payload(event, root, given={"command": command}, call=call, **more)
        elapsed, reply = timed(resident.hook, "claude", payload)
        assert "systemMessage" not in reply and "permissionDecision" not in json.dumps(reply), reply
        times.append(elapsed)
    return times


def resident_figures(scratch):
    empty, full = make_project(scratch / "empty"), make_project(scratch / "full")
    with open_ledger(str(full.root)) as ledger, ledger.transaction():
        for n in range(EVENTS):
            ledger.log(Refused("classify", f"this would change file{n}"), f"s{n % 100}")
    with Resident(empty.root) as first, Resident(full.root) as second:
        reads = [[], []]
        for n in range(1, 101):  # in turns, so that a busy moment costs both alike
            for times, resident, project in zip(reads, (first, second), (empty, full), strict=True):
                times += round_trips(resident, project.root, READS[n % len(READS)].format(n=n), f"read{n}")
        # The hook before a call parses the command, so it is the slower one and is held to the target alone.
        before, after = [times[0::2] for times in reads], [times[1::2] for times in reads]
        base, loaded = map(median, before)
        report("resident hook before a reading command, empty ledger", spread(before[0]), "2 ms", base <= 2)
        flat = loaded <= 2 and loaded <= base * FLAT
        report(f"resident hook before a reading command, {EVENTS:,} events", spread(before[1]), "2 ms, flat", flat)
        report("resident hook after a reading command, both ledgers", spread(after[0] + after[1]))
        for name, command in (("unknown command", "./build.sh"), ("test run", RUNNER)):
            times = [each for n in range(30) for each in round_trips(second, full.root, command, f"{name}{n}")]
            report(f"resident hook with fingerprint, {name}", f"{spread(times)}, {PROJECT_FILES:,} files")
        megabytes = resident_kilobytes(second.process.pid) * 1024 / 1e6
        report("resident memory after all of these", f"{megabytes:.1f} MB", "40 MB", megabytes <= 40)


def resident_kilobytes(pid):
    status = Path(f"/proc/{pid}/status")
    if status.exists():
        return int(status.read_text().partition("VmRSS:")[2].split()[0])
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)]))


def command_figures(scratch):
    project = make_project(scratch / "command")
    hook = [str(Path(sys.executable).with_name("firsthand")), "hook", "claude"]
    payloads = {
        "reading command": claude_payload("PreToolUse", project.root, given={"command": READS[1].format(n=1)}),
        "prompt": claude_payload("UserPromptSubmit", project.root, prompt="Go on"),
    }
    for name, payload in payloads.items():
        bare, ours = [], []
        for _ in range(30):
            bare.append(timed(subprocess.run, [sys.executable, "-c", "pass"], check=True)[0])
            elapsed, done = timed(subprocess.run, hook, input=json.dumps(payload), capture_output=True, text=True)
            assert not done.stderr and "systemMessage" not in done.stdout, done
            ours.append(elapsed)
        ratio = median(ours) / median(bare)
        figure = f"{median(ours):.0f} ms, {ratio:.1f}x bare Python ({median(bare):.1f} ms)"
        report(f"firsthand hook, {name}", figure, "7x", ratio <= 7)


def claude_figures(scratch, hosts, peers, rounds=5, calls=30):
    peer = peers / "cc-safety-net/node_modules/.bin/cc-safety-net"
    missing = None if peer.exists() else f"run scripts/install-hosts.sh {peers} cc-safety-net"
    if reason := obstacle("claude", hosts) or missing:
        report("added per reading call in Claude Code", f"not measured: {reason}")
        return
    names = ("none", "firsthand", "cc-safety-net")
    rigs = {name: Claude(scratch / name, Project.create(scratch / name / "project").root, hosts) for name in names}
    rigs["firsthand"].firsthand("install", "claude")
    entry = {"matcher": "Bash", "hooks": [{"type": "command", "command": f"'{peer}' hook --coding-cli"}]}
    put(rigs["cc-safety-net"].root / ".claude/settings.json", {"hooks": {"PreToolUse": [entry]}})
    times = {name: [] for name in names}
    for _ in range(rounds):
        for name, rig in rigs.items():
            steps = [rig.shell(f"read{n}", f"head -{n + 1} calc.py") for n in range(calls + 1)]
            # Each guard must refuse this, or it was not running. It touches only the scratch project.
            run = rig.run([*steps, rig.shell("proof", "git checkout -- calc.py")])
            refused = "hook error" in run.saw("proof")
            assert "def add" in run.saw("read1") and refused == (name != "none"), (name, run.saw("proof"))
            moments = [request["time"] for request in run.requests]
            times[name] += [(moments[n + 1] - moments[n]) * 1000 for n in range(1, calls + 1)]
    none, ours, theirs = (median(times[name]) for name in names)
    report("a reading call in Claude Code, no hooks", spread(times["none"]))
    report("added by cc-safety-net", f"{theirs - none:.1f} ms")
    share = (ours - none) / (theirs - none)
    report("added by firsthand", f"{ours - none:.1f} ms, {share:.0%} of that", "10%", share <= 0.1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=Path, default=os.environ.get("FIRSTHAND_TEST_HOSTS", ".hosts"))
    parser.add_argument("--peers", type=Path, default=".peers")
    options = parser.parse_args()
    # An installed package has its bytecode; a checkout may not.
    compileall.compile_dir(Path(firsthand.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        (scratch / ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.invalid\n")
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=str(scratch), PATH=path, LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")
        print(f"Medians. Python {sys.version.split()[0]}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")
        resident_figures(scratch)
        command_figures(scratch)
        claude_figures(scratch, options.hosts.resolve(), options.peers.resolve())


if __name__ == "__main__":
    main()
