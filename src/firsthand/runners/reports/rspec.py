"""RSpec's progress and documentation formats."""

import re

from firsthand.runners.reports.reader import Draft, Reader, counts

_TOTAL = r"\d+ examples?, \d+ failures?(?:, \d+ pending)?(?:, \d+ errors? occurred outside of examples)?$"
_UNLOADED = r"An error occurred while loading (?:\./)?(\S+?)\.(?: |$)"
_RERUN = r"rspec '?(?:\./)?(.+?)(?::\d+|\[[\d:]+\])'? # (.*)"
_HEADING = re.compile(r"  \d+\) (.+)")


class RSpec(Reader):
    runner = "rspec"

    def __init__(self) -> None:
        super().__init__()
        self.listing = False
        self.named: dict[str, list[Draft]] = {}  # examples may share a description
        self.current: Draft | None = None

    def feed(self, line: str) -> bool:
        if line == "Failures:":
            self.listing, self.named = True, {}
        elif re.match(_TOTAL, line):
            self._total(line)
        elif unloaded := re.match(_UNLOADED, line):
            self.current = self.keep(Draft(unloaded[1], "", unloaded[1], "error"))
            self.seen = self.running = True
        elif rerun := re.match(_RERUN, line):
            self._place(rerun[2], rerun[1])
        elif line.startswith("RSpec is shutting down "):  # its summary counts only what ran until then
            self.seen = self.cut = True
        elif self.listing and (heading := _HEADING.match(line)):
            self.current = Draft(heading[1], heading[1])
        elif self.current:
            self._detail(self.current, line.strip())
        else:
            return False
        return True

    def _place(self, description: str, path: str) -> None:
        namesakes = self.named.get(description) or [self.keep(Draft(description, description))]
        namesakes.pop(0).path = path
        self.seen = True

    def _detail(self, draft: Draft, text: str) -> None:
        # Other runners print `Failures:` and numbered headings too.
        if draft.name and not draft.lines and text:
            if not text.startswith(("Failure/Error:", "Got ", "Expected pending")):
                self.current = None
                return
            self.named.setdefault(draft.id, []).append(self.keep(draft))
            self.seen = self.running = True
        if text.startswith(("# ", "Finished in ")):
            self.current = None
            return
        if not draft.name and text in ("LoadError:", "NameError:"):
            draft.kind = "import"
        draft.say(text)

    def _total(self, line: str) -> None:
        found = counts(line.replace("examples", "example").replace("failures", "failure").replace("errors", "error"))
        self.passed += max(0, found["example"] - found["failure"] - found["pending"])
        self.failed += found["failure"]
        self.errors += found["error"]
        self.skipped += found["pending"]
        self.seen, self.running, self.listing, self.current = True, False, False, None
