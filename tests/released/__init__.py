"""What each release stored and offered, and the tests that hold every later commit to it.

A folder here is named for a release's commit and never changes. To add one, check the release out elsewhere, run
`make demo` there to install it, and run `make hosts` and this here:

    PYTHONPATH=ELSEWHERE/src .venv/bin/python -m tests.released.record COMMIT
"""

from pathlib import Path

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/offers.json"))
