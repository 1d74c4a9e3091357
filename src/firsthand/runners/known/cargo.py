import re
from typing import TYPE_CHECKING

from firsthand.runners.model import Runner

if TYPE_CHECKING:
    from firsthand.runners.project import Project


def detect(project: "Project") -> str | None:
    if re.search(r"(?m)^\[workspace[].]", project.text("Cargo.toml")):
        return "cargo test --workspace"
    return "cargo test" if project.has("Cargo.toml") else None


TEST = Runner(
    "cargo test",
    "cargo +nightly test",
    verb="test|t",
    filters="--skip= --exclude= --exact --ignored --lib --bins --bin= --examples --example= --tests --test= --benches "
    "--bench? --doc",
    paths="-p|--package=",
    idle="--no-run --list",
    neutral="-q -v -j|--jobs= --no-fail-fast --nocapture|--no-capture --show-output --locked --offline --frozen "
    "--color= --test-threads=",
    other="-C= -Z= -F|--features= -r|--release --workspace|--all --config= --profile= --target= --target-dir= "
    "--manifest-path= --message-format= --format= --logfile= --shuffle-seed=",
    narrowing="--skip",
    operands="filters",
    passes_on=True,
    readers="cargo:Cargo",
    detect=detect,
)
NEXTEST = TEST._replace(
    name="cargo nextest",
    example="cargo nextest run",
    verb="nextest",
    filters=TEST.filters + " -E|--filterset|--filter-expr= --partition=",
    idle="list archive show-config self --no-run",
    neutral=TEST.neutral + " run|r --status-level= --final-status-level= --failure-output= --success-output=",
    other=TEST.other + " -P= --cargo-profile= --retries= --run-ignored= --config-file= --archive-file=",
    readers="nextest:Nextest",
    summary=r"Summary ",
    detect=None,
)
