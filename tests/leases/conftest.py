import json
import re

import pytest

from tests.support import Agent

TWINS = "def a():\n    return 1\n\n\ndef b():\n    return 1\n"


class Editor(Agent):
    """An agent at work on one file, `f.py`."""

    def has(self, text):
        self.path = self.project.write("f.py", text)
        return self

    def anchors(self, lines="", path="f.py"):
        return anchors_in(self.tool("read", path=path, lines=lines).text)

    def edit(self, *items, **options):
        return self.tool("edit", edits=[{"path": "f.py", **item} for item in items], **options)

    def seen(self, path="f.py"):
        options = ("--session", self.caller.session, "--agent", self.caller.agent, "--json")
        return json.loads(self.project.cli("seen", path, *options).stdout)["lines"]

    @property
    def text(self):
        return self.path.read_bytes().decode("latin-1")


def anchors_in(text):
    return {int(anchor[:-2]): anchor for anchor in re.findall(r"^(\d+[a-z]{2})\|", text, re.MULTILINE)}


@pytest.fixture
def editor(project):
    editor = Editor(project)
    editor.declare(route="inline")
    return editor
