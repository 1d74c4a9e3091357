from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from firsthand.store.records.features import Feature, Task, Tick
from firsthand.workflow.document import SECTIONS, Reader, render
from firsthand.workflow.markdown import code, escape, unescape

PIECES = [
    "\n",
    "\r",
    "- [x] ",
    "## ",
    "`",
    "\\",
    "<br>",
    "&#10;",
    "=======",
    "_None._",
    "*",
    "1. ",
    "é",
    " ",
    "\x1b",
    "a",
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=8).map("".join).filter(str.strip)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@seeded
@given(texts)
def test_any_text_comes_back_from_markdown(text):
    assert unescape(escape(text)) == text.strip().replace("\r\n", "\n")


@seeded
@given(texts)
def test_any_text_stays_text_and_the_document_reads_back_whole(text):
    source = escape(text)
    tasks = (Task("T1", source), Task("T2", source, Tick("elsewhere", (f"Evidence: {code(text)}: success",), "abc")))
    feature = Feature("demo", "tracked", source, source, source, tasks=tasks, progress=(source,), runner="a `b`")
    reader = Reader("demo", render(feature))
    assert (reader.defects, reader.feature) == ([], feature)
    html = MarkdownIt().render(render(feature))
    assert (html.count("<h1>"), html.count("<h2>"), html.count("<li>")) == (1, len(SECTIONS) - 2, 9)
    assert "<em>" not in html


def test_whatever_a_new_rendering_would_drop_is_a_defect():
    text = render(Feature("demo", "tracked", "Title", tasks=(Task("T1", "x"),)))
    text = text.replace("## Outcome", "## Notes").replace("- [ ] T1: x", "- [ ] T1: x\nremember this")
    assert Reader("demo", text).defects == [
        "line 19 starts an unknown or repeated section",
        "the section `## Outcome` is missing",
        "line 17 is neither a task (`- [ ] T1: title`) nor a tick's detail",
    ]
