"""Whether one run's flags ask at least as much as another's."""

import re

from firsthand.evidence.resolving.files import Files
from firsthand.runners.model import TestRun

# These change neither which tests run nor what they must do to pass.
_HARMLESS = (
    r"--(?:pass-?with-?no-?tests|force-?exit|no-?cache|cache-clear|log-(?:cli-)?level|log-file|basetemp|junit-prefix"
    r"|output-?file\S*|reporters|log-?heap-?usage|coverage[.-]?(?:reporters?|directory)|cov-append|no-summary"
    r"|message-format|no-?watch(?:man)?|(?:test-?)?timeout|max-?concurrency|exit|order|seed|no-build-cache|keepdb"
    r"|no-?file-?parallelism|max-old-space-size)(?: .*)?|-p no:(?:randomly|xdist)|-D style\.color=.*"
    r"|-(?:count [1-9]\d*|shuffle .*|coverpkg .*|o (?:log_|console_|cache_dir|junit_).*)"
)
# A run may add these, but not leave them out.
_STRICTER = (
    r"-W error.*|--(?:cov-fail-under|cov-branch|strict\S*|forbid-\S+|detect-?open-?handles|check-leaks|doctest-modules"
    r"|include-ignored|rerun-?tasks|experimental-test-coverage|warnings-as-errors)(?: .*)?|-vet all"
    r"|clean(?:Test)?|compile|assemble"
)
_COVERAGE = ("--cov", "--coverage")
_NO_COVERAGE = ("--no-cov", "--nocoverage", "--no-coverage")
_SETTINGS_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml", ".coveragerc", "package.json")
_SCRIPT_SETTINGS = [f"{tool}.config.{end}" for tool in ("jest", "vitest", "vite") for end in ("js", "ts", "json")]
_SCRIPT_SETTINGS += [f"{tool}.config.{end}" for tool in ("jest", "vitest", "vite") for end in ("mjs", "cjs", "mts")]


def replaced_settings(run: TestRun) -> list[str]:
    pattern = run.runner.overriding
    return [flag for flag in weighty(run) if pattern and re.fullmatch(pattern, flag)]


def difference(wanted: TestRun, got: TestRun, folder: str, files: Files | None) -> str:
    """The first flag by which `got` may ask less than `wanted`, as a phrase. Empty if there is none."""
    if wanted.runs_tests and not got.runs_tests:
        return "with them no test runs"
    if added := [flag for flag in got.filters if flag not in wanted.filters]:
        return f"`{added[0]}` leaves tests out"
    asked, given = weighty(wanted), weighty(got)
    if missing := [flag for flag in asked if flag not in given]:
        return f"it left out `{missing[0]}`"
    added = [flag for flag in given if flag not in asked and not re.fullmatch(_STRICTER, flag)]
    if added := [flag for flag in added if not _only_hides_warnings(flag, wanted, folder, files)]:
        return f"it added `{added[0]}`"
    if "-race" in wanted.neutral and ("-race" not in got.neutral or "-race false" in got.neutral):
        return "it left out `-race`"
    if _drops_coverage(wanted, got) and _has_floor(wanted, folder, files):
        return "it did not measure coverage as the check does, which has a floor"
    # Of a flag that is given twice, the last counts.
    kept = [flag for flag in wanted.filters if flag in got.filters]
    if sorted(kept, key=_name) != sorted(got.filters, key=_name) and got.family == "pytest":
        return "its filters are in another order"
    for flag in wanted.filters:
        if flag not in got.filters and not _only_narrows(flag, got, folder, files):
            return f"it left out `{flag}`"
    return ""


def settings_text(folder: str, files: Files) -> str:
    names = (*_SETTINGS_FILES, *_SCRIPT_SETTINGS)
    return "\n".join(files.text(each, name) for each in files.upwards(folder) for name in names)


def _name(flag: str) -> str:
    return flag.partition(" ")[0]


def weighty(run: TestRun) -> list[str]:
    """The flags, other than filters, that may change which tests run or what they must do."""
    flags = [flag for flag in run.others if not re.fullmatch(_HARMLESS, flag, re.IGNORECASE)]
    # Cargo's `--workspace` says where the tests are.
    return [flag for flag in flags if flag not in _NO_COVERAGE and (flag, run.family[:5]) != ("--workspace", "cargo")]


def _only_hides_warnings(flag: str, wanted: TestRun, folder: str, files: Files | None) -> bool:
    """Not where a warning may be an error."""
    if not flag.startswith("-W ignore") or files is None:
        return False
    return not re.search(r"-W|warnings", " ".join(wanted.others) + settings_text(folder, files))


def _drops_coverage(wanted: TestRun, got: TestRun) -> bool:
    if any(flag in got.others and flag not in wanted.others for flag in _NO_COVERAGE):
        return True
    asked, given = ({flag for flag in run.neutral if _name(flag) in _COVERAGE} for run in (wanted, got))
    return "--coverage false" in given - asked or (bool(asked) and asked != given)


def _has_floor(wanted: TestRun, folder: str, files: Files | None) -> bool:
    if files is None:
        return True
    return bool(re.search(r"(?i)fail.under|threshold", " ".join(wanted.args) + settings_text(folder, files)))


def _only_narrows(flag: str, got: TestRun, folder: str, files: Files | None) -> bool:
    """Not if it took the place of a filter in the settings, as `-m slow` does of `addopts = -m "not slow"`."""
    name = _name(flag)
    if name not in got.runner.narrowing.split() or files is None:
        return False
    if name in ("-k", "-m", "-t", "-run") and any(_name(other) == name for other in got.filters):
        return False
    in_settings = {"-k": r"(?s)addopts.*?-\w*k\b", "-m": r"(?s)addopts.*?-\w*m\b", "-t": "testNamePattern"}.get(name)
    return not (in_settings and re.search(in_settings, settings_text(folder, files)))
