"""Putting any text on one line of Markdown, where it stays text, and getting it back."""

import re

_MARKUP = r"[\\`*\[\]<>#&|~]|(?<![^\W_])_|_(?![^\W_])|^[-+=]"
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def escape(text: str) -> str:
    text = re.sub(_MARKUP, r"\\\g<0>", text.strip()).replace("\r\n", "\n").replace("\n", "<br>")
    text = re.sub(r"^(\d+)([.)])", r"\1\\\2", text)  # or it would open a numbered list
    return re.sub(_UNPRINTABLE, lambda found: f"&#{ord(found[0])};", text)


def unescape(source: str) -> str:
    def restore(found: re.Match[str]) -> str:
        return found[1] or (chr(int(found[2])) if found[2] else "\n")

    return re.sub(r"\\([!-/:-@\[-`{-~])|&#(\d{1,5});|<br>", restore, source)


def code(text: str) -> str:
    """A code span. Line breaks become `⏎`, as a span cannot hold them."""
    text = re.sub(_UNPRINTABLE, lambda found: "⏎" if found[0] == "\n" else " ", text.strip())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{text}{fence}" if len(fence) == 1 else f"{fence} {text} {fence}"


def uncode(span: str) -> str | None:
    found = re.fullmatch(r"(`+)(?!`)(.+?)\1", span)
    return found[2].strip() if found else None
