"""The ecosystem of each runner."""

from importlib import import_module

from firsthand.evidence.change.copies.model import Ecosystem
from firsthand.evidence.resolving import Step

# `module:Class` in this package, and the families of runners that it serves.
ECOSYSTEMS: dict[str, tuple[str, ...]] = {
    "javascript:JavaScript": ("jest", "vitest", "mocha", "node --test"),
    "python.ecosystem:Python": ("pytest", "unittest", "django test", "runtests.py"),
    "go:Go": ("go test", "gotestsum"),
    "rust:Rust": ("cargo test", "cargo nextest"),
}
ANY_OTHER = "generic:Generic"


def ecosystem_of(step: Step) -> Ecosystem:
    family = step.run.family if step.run else ""
    entry = next((entry for entry, families in ECOSYSTEMS.items() if family in families), ANY_OTHER)
    module, _, name = entry.partition(":")
    found: Ecosystem = getattr(import_module(f"{__package__}.{module}"), name)()
    return found
