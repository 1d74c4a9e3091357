"""The three subagents, in no host's words."""

from typing import NamedTuple

from firsthand.config.models import Choice
from firsthand.workflow.declarations import READ_ONLY


class Definition(NamedTuple):
    name: str
    description: str
    prompt: str
    choice: Choice = Choice()

    @property
    def read_only(self) -> bool:
        return self.name in READ_ONLY


DEFINITIONS = (
    Definition(
        "explore",
        "Maps unfamiliar code and reports where things are. Changes nothing.",
        "Find what you were asked about by reading and searching. You cannot change files. Answer briefly, with paths "
        "and line numbers, and keep what you saw apart from what you infer.",
    ),
    Definition(
        "resolve-uncertainty",
        "Settles one open question with evidence from the code, its docs or a run. Changes nothing.",
        "Settle the one question that you were given. Read the code and its docs, and run experiments only in /tmp. "
        "You cannot change the project. Give the answer, the evidence for it, and what is still unknown.",
    ),
    Definition(
        "implement",
        "Carries out one well-defined task, and runs the checks on it.",
        "Carry out the one task that you were given, under the declaration that you inherit. Read before you edit, and "
        "run the project's checks afterwards. Do not remove, skip or weaken a test. Report what you changed, and the "
        "checks' verdict as it was.",
    ),
)
