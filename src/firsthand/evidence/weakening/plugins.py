"""A module of any name plugs into the test runner and changes which tests run, or how they end."""

import re

from firsthand.config import Check
from firsthand.evidence.inventory import Weakening
from firsthand.evidence.weakening.review import Review
from firsthand.store.records.runs import Receipt

# Only a file with one of these words is parsed.
_PLUGS_IN = re.compile(
    rb"def pytest_|specname|(?:TestCase|TestResult|Function)\W{1,4}\w+\W{0,2} ?[=,]|def add(?:Failure|Error)\b"
    rb"|handleTestEvent|addEventHandler|numFailedTests|result\??\.state ?=|\.prototype\.(?:fail|run) ?=|expect\.extend"
)


def findings(review: Review, check: Check, runs: list[Receipt]) -> list[Weakening]:
    files = review.change.files.values()
    suspects = [file for file in files if file.role in ("source", "test") and _PLUGS_IN.search(file.new or b"")]
    if not suspects:
        return []
    from firsthand.evidence.inventory.plugins import meddling

    # What stood in any of the files before has only moved.
    known = {each for file in files if _PLUGS_IN.search(file.old or b"") for each in meddling(file.path, file.old_text)}
    found = []
    for file in suspects:
        gained = meddling(file.path, file.new_text) - known
        if gained and review.speaks_for(check, file.path):
            kind, words = max(gained)  # `rigged` sorts last
            found.append(Weakening(kind, None, f"{file.path} now {words.partition(chr(0))[0]}"))
    return found
