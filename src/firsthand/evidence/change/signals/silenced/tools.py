"""The linters, type checkers and coverage tools: where their settings are, and which way each setting is lower.

A key is written in lower case with hyphens, and a flag counts as the key of its name.
"""

from typing import NamedTuple


class Tool(NamedTuple):
    """Every field but `name` and `usual` holds regular expressions. Those for keys match the end of a dotted path."""

    name: str
    command: str  # found in a command that obeys it
    files: dict[str, str]  # for each file's name, how its keys begin there
    exempts: str = ""  # lists that ask less when they grow
    demands: str = ""  # lists of rules that ask less when they shrink
    covers: str = ""  # lists of paths that do
    strict: str = ""  # switches that ask less when off
    lax: str = ""  # switches that ask less when on
    floors: str = ""
    ceilings: str = ""
    levels: str = ""  # such as error, warn and off
    usual: tuple[str, ...] = ()  # the rules that it applies if none are listed


_PYPROJECT, _INI = r"pyproject\.toml", r"setup\.cfg|tox\.ini"
_FLOORS = r"lines|branches|functions|statements"

TOOLS = (
    Tool(
        "ruff",
        r"\bruff\b(?! format)",
        {r"\.?ruff\.toml": "", _PYPROJECT: r"tool\.ruff\."},
        exempts=r"(?:extend-)?(?:ignore|(?<!format\.)exclude|per-file-ignores(?:\..*)?)|builtins",
        demands=r"(?:extend-)?select",
        covers=r"include",
        lax=r"exit-zero",
        ceilings=r"line-length|max-[\w-]+",
        usual=("F",),
    ),
    Tool(
        "flake8",
        r"\bflake8\b",
        {rf"\.flake8|{_INI}": r"flake8\.", _PYPROJECT: r"tool\.flake8\."},
        exempts=r"(?:extend-)?(?:ignore|exclude)|per-file-ignores|builtins",
        demands=r"(?:extend-)?select",
        lax=r"exit-zero",
        ceilings=r"max-[\w-]+",
        usual=("E", "F", "W"),
    ),
    Tool(
        "pylint",
        r"\bpylint\b",
        {r"\.?pylintrc(?:\.toml)?": "", _PYPROJECT: r"tool\.pylint\.", _INI: r"pylint"},
        exempts=r"disable|ignore(?:-paths|-patterns)?|ignored-\w+",
        demands=r"enable",
        lax=r"exit-zero|errors-only",
        floors=r"fail-under",
        ceilings=r"max-[\w-]+",
    ),
    Tool(
        "bandit", r"\bbandit\b", {_PYPROJECT: r"tool\.bandit\.", r"\.bandit": ""}, exempts=r"skips?|exclude(?:-dirs)?"
    ),
    Tool(
        "mypy",
        r"\bd?mypy\b",
        {r"\.?mypy\.ini|setup\.cfg": r"mypy[.-]", _PYPROJECT: r"tool\.mypy\."},
        exempts=r"exclude|disable-error-code",
        demands=r"enable-error-code",
        covers=r"files|packages|modules",
        strict=r"strict[\w-]*|disallow-[\w-]+|warn-(?!unused-configs)[\w-]+|check-untyped-defs|no-implicit-\w+",
        lax=r"ignore-errors|ignore-missing-imports|(?:allow|implicit|no-strict|no-warn|no-check)-[\w-]+",
        levels=r"follow-imports",
    ),
    Tool(
        "pyright",
        r"pyright\b",
        {r"pyrightconfig\.json": "", _PYPROJECT: r"tool\.(?:based)?pyright\."},
        exempts=r"exclude|ignore",
        covers=r"include|strict",
        levels=r"report\w+|typecheckingmode",
    ),
    Tool(
        "ty",
        r"\bty check",
        {r"ty\.toml": "", _PYPROJECT: r"tool\.ty\."},
        exempts=r"exclude|ignore",
        covers=r"include",
        levels=r"rules\..*",
    ),
    Tool(
        "coverage",
        r"--(?:no-)?cov\b|\bcoverage (?:run|report)",
        {r"\.coveragerc": "", _PYPROJECT: r"tool\.coverage\.", _INI: r"coverage:"},
        exempts=r"omit|exclude-(?:lines|also)|partial-(?:branches|also)",
        covers=r"source(?:-pkgs|-dirs)?|include|cov",
        strict=r"branch|cov-branch",
        lax=r"no-cov",
        floors=r"(?:cov-)?fail-under",
    ),
    Tool(
        "ESLint",
        r"\beslint\b|\bnext lint",
        {r"\.eslintrc(?:\.\w+)?|eslint\.config\.\w+|\.eslintignore": "", r"package\.json": r"eslint(?:config\.)?"},
        exempts=r"(?<!\]\.)(?:ignores|ignore-?patterns?)|^ignore",
        demands=r"extends",
        lax=r"quiet",
        ceilings=r"max-warnings",
        levels=r"rules\.[^.]+",
    ),
    Tool(
        "oxlint",
        r"\boxlint\b",
        {r"\.oxlintrc\.jsonc?": ""},
        exempts=r"ignore-?patterns?",
        ceilings=r"max-warnings",
        levels=r"(?:rules|categories)\.[^.]+",
    ),
    Tool(
        "Biome",
        r"\bbiome (?:check|lint|ci)",
        {r"biome\.jsonc?": r"(?!formatter|assist|vcs|organize|\w+\.formatter)"},
        exempts=r"ignore",
        covers=r"includes?",
        strict=r"linter\.enabled|recommended|error-on-warnings",
        levels=r"rules\.\w+(?:\.\w+)?(?:\.level)?",
    ),
    Tool(
        "TypeScript",
        r"\b(?:tsc|tsgo)\b|svelte-check",
        {r"[tj]sconfig(?:\.[\w.-]+)?\.json": ""},
        exempts=r"exclude",
        covers=r"include|files",
        strict=r"strict\w*|no(?:implicit|unused|unchecked|fallthrough|property)\w+|checkjs|alwaysstrict"
        r"|exactoptionalpropertytypes|useunknownincatchvariables",
        lax=r"nocheck|skiplibcheck|allowun\w+|suppress\w+",
    ),
    Tool(
        "coverage",
        r"(?s)\bjest\b.*(?:--coverage|collectCoverage\W+true)",
        {r"jest\.config\.\w+": "", r"package\.json": r"jest\."},
        exempts=r"coveragepathignorepatterns",
        covers=r"collectcoveragefrom",
        strict=r"collectcoverage",
        floors=r"coveragethreshold\..*",
    ),
    Tool(
        "coverage",
        r"(?s)\bvitest\b.*(?:--coverage|coverage\W[^}]*enabled\W+true)",
        {r"vite(?:st)?\.config\.\w+": r"test\.coverage\."},
        exempts=r"exclude",
        covers=r"include",
        strict=r"enabled|all|thresholds\.(?:100|perfile)",
        floors=_FLOORS,
    ),
    Tool(
        "coverage",
        r"\b(?:nyc|c8) |--test-coverage-",
        {r"\.(?:nyc|c8)rc(?:\.\w+)?|nyc\.config\.\w+": "", r"package\.json": r"(?:nyc|c8)\."},
        exempts=r"(?:test-coverage-)?exclude",
        covers=r"include",
        strict=r"check-coverage|all|100|per-file",
        floors=rf"(?:test-coverage-)?(?:{_FLOORS})",
    ),
    Tool(
        "golangci-lint",
        r"\bgolangci-lint\b",
        {r"\.golangci\.\w+": r"(?!formatters|output)"},
        exempts=r"disable|(?:skip|exclude)-(?:dirs|files)|excludes?|exclude-functions|disabled-checks"
        r"|(?:exclude-rules|exclusions)(?:\..*|\[.*)?",
        demands=r"enable|checks",
        strict=r"enable-all|tests",
        lax=r"disable-all|new",
        floors=r"issues-exit-code",
        ceilings=r"(?:min|max)-complexity|line-length",
        levels=r"linters\.default",
    ),
    Tool(
        "Rust lint",
        r"\bcargo (?:\+\S+ )?clippy",
        {r"\.?clippy\.toml": "", r"Cargo\.toml": r"(?:workspace\.)?lints\."},
        exempts=r"^a|^allow|cap-lints",
        demands=r"^d|^deny",
        strict=r"^workspace|all-targets",
        lax=r"allow-[\w-]+",
        ceilings=r"[\w-]+-threshold",
        levels=r"(?:clippy|rust|rustdoc)\.[\w-]+(?:\.level)?",
    ),
    Tool(
        "coverage",
        r"\bcargo (?:\+\S+ )?(?:tarpaulin|llvm-cov)",
        {r"\.?tarpaulin\.toml": ""},
        exempts=r"exclude(?:-files)?|ignore-filename-regex",
        floors=r"fail-under[\w-]*",
    ),
    Tool(
        "Codecov",
        r"\bcodecov\b",
        {r"\.?codecov\.ya?ml": ""},
        exempts=r"ignore",
        lax=r"informational",
        floors=r"target",
        ceilings=r"threshold",
        levels=r"status\.(?:project|patch)",
    ),
)
