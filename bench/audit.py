"""The speed and memory of `firsthand audit`, beside a loop that only parses the same JSON.

python -m bench.audit PATH..., with transcripts or folders of them. They are repeated to 10 MB and to 100 MB.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from firsthand.audit import sources

PARSE_ONLY = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"


def measure(command, folder):
    """Seconds, and the peak of resident memory in MB."""
    began = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env={"HOME": folder}, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def made_new(record, number):
    """The audit passes over history that it has seen, so each repeat gets other ids."""
    if record.get("type") == "session_meta":
        return record | {"payload": record["payload"] | {"id": str(number), "forked_from_id": None}}
    return record | {key: f"{record[key]}{number}" for key in ("uuid", "timestamp") if key in record}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    files = sources.named(parser.parse_args().paths)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.jsonl")
        for megabytes in (10, 100):
            with path.open("w", encoding="utf-8") as long:
                while long.tell() < megabytes * 1e6:
                    for _, record in (each for file in files for each in sources.records(file) if each[1]):
                        print(json.dumps(made_new(record, long.tell()), separators=(",", ":")), file=long)
            size = path.stat().st_size / 1e6
            ours = min(measure([sys.executable, "-m", "firsthand", "audit", "--json", path], folder) for _ in range(3))
            bare = min(measure([sys.executable, "-c", PARSE_ONLY, path], folder) for _ in range(3))
            ratio = ours[0] / bare[0]
            print(
                f"{size:.0f} MB: {size / ours[0]:.0f} MB/s, {ratio:.1f} times parsing alone, {ours[1]:.0f} MB of memory"
            )


if __name__ == "__main__":
    main()
