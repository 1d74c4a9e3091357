"""Classification time beside bash-classify, on the same commands under the same interpreter. No command is executed.

python -m bench.classify [--corpus PATH] [--peers DIR]
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEER = "bash-classify==0.14.1"
TARGET = 0.5
ROUNDS = 3
BATCH = 100


def find_python():
    """The peer needs Python 3.12 or later."""
    candidates = [sys.executable, *filter(None, (shutil.which(f"python3.{minor}") for minor in range(12, 20)))]
    roots = [Path.home() / ".pyenv"]
    if shutil.which("pyenv"):
        roots.append(Path(subprocess.run(["pyenv", "root"], capture_output=True, text=True).stdout.strip()))
    candidates += [str(path) for root in roots for path in sorted(root.glob("versions/3.1*/bin/python"))]
    for candidate in candidates:
        check = [candidate, "-c", "import sys; sys.exit(sys.version_info < (3, 12))"]
        if subprocess.run(check, capture_output=True).returncode == 0:
            return candidate
    sys.exit("bash-classify needs Python 3.12 or later, and none is on PATH or in pyenv.")


def peer_python(folder):
    python = folder / "bash-classify" / "bin" / "python"
    if not python.exists():
        subprocess.run([find_python(), "-m", "venv", python.parent.parent], check=True)
    parsers = [f"{name}=={version(name)}" for name in ("tree-sitter", "tree-sitter-bash")]
    subprocess.run([python, "-m", "pip", "install", "-q", "--disable-pip-version-check", PEER, *parsers], check=True)
    return python


def measure(path):
    """Runs in the peer's environment. The two take turns on small batches, so that a busy spell hits both."""
    sys.path.insert(0, str(ROOT / "src"))
    from bash_classify import classify_expression, load_database, load_sensitive_paths

    from firsthand.shell import explain

    database, sensitive = load_database(), load_sensitive_paths()
    classifiers = {"firsthand": explain, "bash-classify": lambda text: classify_expression(text, database, sensitive)}
    commands = [json.loads(line)["command"] for line in path.read_bytes().splitlines() if line.strip()]
    rounds = {name: [] for name in classifiers}
    for _ in range(ROUNDS + 1):
        spent = dict.fromkeys(classifiers, 0.0)
        for start in range(0, len(commands), BATCH):
            for name, classify in classifiers.items():
                began = time.process_time()
                for command in commands[start : start + BATCH]:
                    classify(command)
                spent[name] += time.process_time() - began
        for name, seconds in spent.items():
            rounds[name].append(seconds / len(commands) * 1e6)
    # The first round loads modules and rule files.
    mine, peer = (statistics.median(times[1:]) for times in rounds.values())
    print(f"Classifying {len(commands)} commands from {path.name}, Python {sys.version.split()[0]}, mean CPU time:")
    print(f"  firsthand {mine:.0f} µs, bash-classify {version('bash-classify')} {peer:.0f} µs")
    print(f"  ratio {mine / peer:.2f} (target: at most {TARGET}; {'met' if mine / peer <= TARGET else 'MISSED'})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=ROOT / "tests" / "shell" / "cases.jsonl")
    parser.add_argument("--peers", type=Path, default=ROOT / ".peers")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        return measure(arguments.corpus)
    python = peer_python(arguments.peers.resolve())
    command = [python, "-m", "bench.classify", "--measure", "--corpus", arguments.corpus.resolve()]
    return subprocess.run(command, cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
