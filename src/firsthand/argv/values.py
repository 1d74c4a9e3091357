"""Arguments after expansion. A plain `str` is literal; a `Value` says what else is known."""

import posixpath


class Value(str):
    known = True  # False: the text is only the word's spelling
    glob = False  # a pattern for file names
    rooted = False  # starts with `~`, `$TMPDIR`, `$PWD` or `$ROOT`, standing for that folder
    single = True  # exactly one argument
    operand = True  # cannot turn into an option
    numeric = False
    query: tuple[str, ...] = ()  # for what `find` hands on: see `Write.query`
    facts = 0  # for a saved `$?`: the calls that succeeded if it is 0


def opaque(text: str, single: bool = False, operand: bool = False) -> Value:
    value = Value(text)
    value.known, value.single, value.operand = False, single, operand
    return value


def place(text: str, glob: bool = False, rooted: bool = False) -> str:
    if not (glob or rooted):
        return str(text)
    value = Value(text)
    value.glob, value.rooted, value.single = glob, rooted, not glob
    return value


def known(word: str) -> bool:
    return not isinstance(word, Value) or word.known


def literal(word: str) -> bool:
    return not isinstance(word, Value)


def single(word: str) -> bool:
    return not isinstance(word, Value) or word.single


def is_glob(word: str) -> bool:
    return isinstance(word, Value) and word.glob


def may_be_option(word: str) -> bool:
    """Whether an expansion could put an option here that nobody has seen."""
    return isinstance(word, Value) and (not word.operand or (word.glob and word.startswith("-")))


def after(word: str, start: int) -> str:
    """The value in `--name=value`, `-nvalue` or `name=value`."""
    if not isinstance(word, Value):
        return word[start:]
    rest = word[start:]
    return place(rest, word.glob, rest.startswith(("~", "$"))) if word.known else opaque(rest, word.single)


def path_of(word: str | None) -> str | None:
    """A word as the `path` or `cwd` of a `Write`."""
    if not word or not known(word):
        return None
    if word[0] in "~$" and not (isinstance(word, Value) and word.rooted):
        return "./" + word
    return str(word)


def join(folder: str | None, path: str | None) -> str | None:
    """Where `path` leads from `folder`. A `..` is kept, since only the file system knows where it goes."""
    if path is None or path.startswith(("/", "~", "$")):
        return path
    if folder is None:
        return None
    if folder == "." or path == ".":
        return path if folder == "." else folder
    return posixpath.join(folder, path.removeprefix("./"))


def base_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]
