"""Is a report read in time linear in its size? Fails if a test costs twice as much in the larger report."""

import sys
import tempfile
import time
from pathlib import Path

from firsthand.runners.reports import read_files, read_output

SIZES = (10_000, 100_000)
FAILING = 100  # one test in this many fails


def junit(size):
    yield "<testsuite>"
    for n in range(size):
        failure = "" if n % FAILING else '<failure message="assert 1 == 2"/>'
        yield f'<testcase classname="tests.test_a" name="test_{n}" time="0.001">{failure}</testcase>'
    yield "</testsuite>"


def pytest_verbose(size):
    yield "===== test session starts ====="
    for n in range(size):
        yield f"tests/test_a.py::test_{n} {'PASSED' if n % FAILING else 'FAILED'} [{100 * n // size:3}%]"
    yield "===== FAILURES ====="
    for n in range(0, size, FAILING):
        yield f"_____ test_{n} _____\nE   assert 1 == 2\n\ntests/test_a.py:{n}: AssertionError"
    yield f"===== {size // FAILING} failed, {size - size // FAILING} passed in 9.00s ====="


def go_verbose(size):
    for n in range(size):
        yield f"=== RUN   Test{n}\n--- {'PASS' if n % FAILING else 'FAIL'}: Test{n} (0.00s)"
    yield "FAIL\nFAIL\texample/a\t9.000s"


def seconds(form, size, path):
    path.write_text("\n".join(form(size)) + "\n")
    started = time.process_time()
    with path.open() as file:
        report = read_files([path]) if form is junit else read_output(iter(lambda: file.read(65536), ""))
    spent = time.process_time() - started
    assert report.complete and report.passed + report.failed == size and len(report.failures) == size // FAILING
    return spent


def main():
    linear = True
    print(f"| Format | {SIZES[0]:,} tests | {SIZES[1]:,} tests | Cost of a test, large to small |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, form in {"JUnit XML": junit, "`pytest -v`": pytest_verbose, "`go test -v`": go_verbose}.items():
            small, large = (min(seconds(form, size, Path(folder, "report")) for _ in range(3)) for size in SIZES)
            ratio = (large / SIZES[1]) / (small / SIZES[0])
            linear &= ratio < 2
            print(f"| {name} | {small * 1000:.0f} ms | {large * 1000:.0f} ms | {ratio:.2f} |")
    return 0 if linear else 1


if __name__ == "__main__":
    sys.exit(main())
