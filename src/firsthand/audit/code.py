"""Which changes call for a test run, by the file's name and the edit's text alone."""

import posixpath
import re

from firsthand.events import FileWrite

SOURCE = {
    *("py", "pyx", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "go", "rs", "rb", "php"),
    *("java", "kt", "scala", "groovy", "clj", "cs", "fs", "swift", "dart", "c", "h", "cc", "cpp", "hpp", "cu", "m"),
    *("ex", "exs", "erl", "hs", "ml", "lua", "pl", "r", "jl", "zig", "sol"),
}
_PROSE_OR_MEDIA = r"\.(?:mdx?|mdc|rst|adoc|png|jpe?g|gif|svg|webp|ico|mp4|pdf)$|(?:^|/)(?:LICEN[CS]E|NOTICE)[^/]*$"
_NOT_THE_PRODUCT = r"(?:^|/)(?:docs?|\.claude|\.codex|\.cursor|\.pi)(?:/|$)|^(?:tmp|scratch|notes)(?:/|$)"
_COMMENT = r"(?m)^\s*(?://(?!go:|\s*\+build)|#(?=\s|$)|/\*|\*(?=\s|/|$)).*$|\s(?://|# )[^\n\"'`]*$"


def is_source(path: str) -> bool:
    return posixpath.splitext(path)[1][1:].lower() in SOURCE


def is_doc_or_note(path: str) -> bool:
    """`path` is from the project's root, where it lies in the project."""
    return bool(re.search(_PROSE_OR_MEDIA, path) or re.search(_NOT_THE_PRODUCT, path))


def is_cosmetic(write: FileWrite) -> bool:
    """Whether only comments or layout change. An edit's fragments do not parse, so this compares their text."""
    if not (write.replacements and is_source(write.path)):
        return False
    return all(each.old != each.new and _bare(each.old) == _bare(each.new) for each in write.replacements)


def _bare(fragment: str) -> str:
    packed = re.sub(r"\s+", "", re.sub(_COMMENT, "", fragment))
    return re.sub(r",(?=[)\]}])", "", packed)
