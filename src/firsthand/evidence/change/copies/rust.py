"""Cargo in a copy. It builds into a private folder, where the compiler's lists of sources show what was built."""

import os
import re
import shutil
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from firsthand.evidence.change.copies.manifests import aiming, in_copy, manifests, nearest, read, replace
from firsthand.evidence.change.copies.model import Ecosystem, Environment, Trace, Watch
from firsthand.evidence.resolving import Step
from firsthand.files import is_within, relative

_PATH = re.compile(r"""(\bpath\s*=\s*)(["'])([^"'\n]+)\2""")
_PICKS_TARGETS = re.compile(r"--(?:lib|doc|all-targets|(?:bin|example|test|bench)(?:e?s)?)(?:=|$)")
_LIBRARIES = (".rlib", ".rmeta", ".so", ".dylib", ".dll")
MOST_BORROWED_BYTES = 1 << 30


class Rust(Ecosystem):
    language = "rust"

    def prepare(self, watch: Watch, step: Step, env: Environment) -> Environment:
        for manifest in manifests(watch, "Cargo.toml"):
            own = os.path.dirname(os.path.join(watch.root, relative(manifest, watch.tree)))
            replace(manifest, _with_paths(read(manifest), aiming(watch, own, os.path.dirname(manifest))))
        workspace = _workspace(watch, step)
        Path(watch.notes, "workspace").write_bytes(os.fsencode(in_copy(watch, workspace)))
        target = _target(watch)
        if not os.path.isdir(target):
            os.makedirs(target)
            with suppress(OSError, ValueError):  # what is not borrowed is built
                _borrow_libraries(Path(workspace), _users_target(watch, workspace, env), target)
        private = {"CARGO_TARGET_DIR": target, "CARGO_BUILD_BUILD_DIR": target, "CARGO_INCREMENTAL": "0"}
        return env | private | {"CARGO_NET_OFFLINE": "true"}

    def command(self, watch: Watch, step: Step, words: Sequence[str]) -> Sequence[str]:
        own, for_the_tests = _split(words)
        kept = []
        rest = iter(own)
        for word in rest:
            if word == "--target-dir":
                next(rest, None)
            elif not re.match(r"--target-dir=|--(?:no-)?fail-fast$|--locked$|--frozen$", word):
                kept.append(word)
        return [*kept, "--no-fail-fast", *for_the_tests]

    def narrowed(self, step: Step, test_files: Sequence[str]) -> Sequence[str]:
        """Without the examples in docs, each of which is linked on its own."""
        own, for_the_tests = _split(step.call.argv)
        if any(map(_PICKS_TARGETS.match, own)):
            return step.call.argv
        return [*own, "--tests", *for_the_tests]

    def trace(self, watch: Watch) -> Trace | None:
        workspace = read(os.path.join(watch.notes, "workspace"))
        if not workspace:
            return None
        sources = {os.path.realpath(os.path.join(workspace, source)) for source in _compiled(_target(watch))}
        loaded = frozenset(relative(source, watch.tree) for source in sources if is_within(source, watch.tree))
        users = {relative(source, watch.root): source for source in sources if is_within(source, watch.root)}
        return Trace(loaded, {path: place for path, place in users.items() if path in watch.probes}, {})


def _split(words: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    end = words.index("--") if "--" in words else len(words)
    return words[:end], words[end:]


def _with_paths(manifest: str, aim: Callable[[str], str]) -> str:
    return _PATH.sub(lambda found: f"{found[1]}{found[2]}{aim(found[3])}{found[2]}", manifest)


def _target(watch: Watch) -> str:
    """Shared by the runs of one check."""
    return os.path.join(os.path.dirname(watch.notes), "cargo-target")


def _workspace(watch: Watch, step: Step) -> str:
    folder = step.folder or watch.root
    if named := re.search(r"\0--manifest-path[=\0]([^\0]+)", "\0".join(step.call.argv)):
        folder = os.path.dirname(os.path.normpath(os.path.join(folder, named[1])))
    return os.path.dirname(nearest("Cargo.lock", folder)) or folder


def _users_target(watch: Watch, workspace: str, env: Environment) -> Path:
    return Path(workspace, env.get("CARGO_TARGET_DIR", "target").replace(watch.tree, watch.root))


def _borrow_libraries(workspace: Path, built: Path, target: str) -> None:
    """Copy what the user has built of other people's crates. The project's own are always built anew."""
    packages = tomllib.loads((workspace / "Cargo.lock").read_text(encoding="utf-8")).get("package", [])
    foreign = {each["name"] for each in packages} - {each["name"] for each in packages if "source" not in each}
    records = [each for each in built.glob("*/.fingerprint/*") if each.name.rpartition("-")[0] in foreign]
    hashes = {each.name.rpartition("-")[2] for each in records}
    libraries = [each for each in built.glob("*/deps/*") if each.suffix in _LIBRARIES]
    files = [each for each in libraries if each.stem.rpartition("-")[2] in hashes]
    for record in records:
        for folder in (record.parent.parent / "build" / record.name, record):
            files += [each for each in folder.rglob("*") if each.is_file() and each.suffix != ".d"]
    if sum(each.stat().st_size for each in files) > MOST_BORROWED_BYTES:
        return
    for file in files:
        place = Path(target, file.relative_to(built))
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, place)


def _compiled(target: str) -> Iterator[str]:
    """rustc gives each source a line of its own, as make would read it. A workspace's own are relative."""
    for listing in Path(target).rglob("*.d"):
        for line in read(str(listing)).splitlines():
            if line.endswith(":"):
                yield line[:-1].replace("\\ ", " ")
