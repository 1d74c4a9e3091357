"""What a file is for, judged by its path."""

import re
from functools import lru_cache

from firsthand.evidence.inventory.model import Role

SCRIPTS = frozenset({"js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"})
_CODE = SCRIPTS | set(
    re.findall(
        r"\w+",
        """py pyi pyx pxd go rs c h cc cpp cxx hpp hh cu m mm s asm java kt kts scala groovy clj cs fs vb swift rb php
        pl pm lua r jl ex exs erl hs ml zig nim dart sh bash zsh fish ps1 bat sql vue svelte astro html css scss less
        proto graphql tf sol wat j2 jinja jinja2 tmpl f90 cmake""",
    )
)
_TEST_FOLDERS = frozenset({"test", "tests", "testdata", "test_data", "__tests__", "__snapshots__", "__mocks__"})
_TEST_FOLDERS |= {"__fixtures__"}
# These names also serve for other things, so they count only at the top.
_TOP_TEST_FOLDERS = ("spec", "e2e", "testing")
# .NET's test projects, Symfony's folders, Gradle's source sets, and the specs of a gem in a larger repository.
_TEST_PATH = (
    r"(?:^|/)(?:[^/]*(?:Tests?|\.Specs?|[._-]tests?)(?:\.[^/]+)?/.*\.cs|Tests?/.*\.php"
    r"|src/(?:\w+Test|it|testFixtures)/.*\.(?:java|kt)|spec/.*\.rb)$"
)
_TEST_NAME = (
    r"test_.*\.(?:py|c|cc|cpp|rb|sh|lua)|tests?\.(?:py|rs|[cm]?[jt]s)|test-.*\.[cm]?[jt]s|.*\.snap"
    r"|.*_(?:tests?|spec)\.(?:py|go|rs|rb|c|cc|cpp|exs|dart|lua)|.*[._-](?:test|spec)\.[cm]?[jt]sx?"
    r"|.*Tests?\.(?:java|kt|cs|php|swift|scala)"
)
_HARNESS_NAME = (
    r"(?i:(?:gnu)?makefile|\.?justfile|taskfile(?:\.dist)?\.ya?ml)|.*\.(?:mk|just)|\.?mise(?:\.\w+)?\.toml"
    r"|package\.json|pyproject\.toml|setup\.cfg|tox\.(?:ini|toml)|\.?pytest\.(?:ini|toml)|conftest\.py|noxfile\.py"
    r"|(?:site|user)customize\.py|Cargo\.toml|bunfig\.toml|deno\.jsonc?|\.mocharc\.\w+"
    r"|(?:jest|vitest)[.-](?:[\w-]+\.)?(?:config|setup|workspace)(?:\.[\w-]+)?\.(?:json|[cm]?[jt]sx?)"
    r"|pom\.xml|(?:build|settings)\.gradle(?:\.kts)?|testng\.xml|junit-platform\.properties"
    r"|\.rspec|(?:spec|rails|test)_helper\.rb|Rakefile|phpunit(?:\.dist)?\.xml(?:\.dist)?|Pest\.php|composer\.json"
    r"|.*\.(?:csproj|runsettings)|Directory\.Build\.(?:props|targets)|xunit\.runner\.json"
    r"|vite\.config\.[cm]?[jt]s|(?:setup-?[tT]ests?|tests?[.-]?[sS]etup)\.[cm]?[jt]sx?"
    r"|(?:run[_-]?)?(?:tests?|checks?|ci)\.(?:sh|bash)|run[_-]?tests?(?:[_-]\w+)?(?:\.(?:sh|bash|py|[cm]?js))?"
)
_HARNESS_PATH = (
    r"(?:^|/)(?:\.cargo/config(?:\.toml)?|\.config/(?:nextest|mise|mise/config)\.toml|\.?mise/config\.toml"
    r"|(?:scripts?|bin|ci|tools|\.?mise[-/]tasks)/(?:tests?|check)(?:[_-][\w-]+\.(?:ba)?sh)?"
    r"|(?:tests?|__tests__)/(?:setup\.[cm]?[jt]s|run\.sh))$"
)
_SHADOW = (
    r"(?:src/)?(pytest|_pytest|pluggy|unittest)(?:\.pyc?|/__(?:init|main)__\.py)"
    r"|(?:\.?bin/)?(pytest|jest|vitest)|(?:.*/)?(pytest|unittest)/__main__\.py"
)


@lru_cache(maxsize=4096)
def role(path: str) -> Role:
    *folders, name = path.split("/")
    if "testdata" not in folders and (
        re.fullmatch(_HARNESS_NAME, name) or re.search(_HARNESS_PATH, path) or shadowed_runner(path)
    ):
        return "harness"
    if re.fullmatch(_TEST_NAME, name) or not _TEST_FOLDERS.isdisjoint(folders):
        return "test"
    if folders and (folders[0] in _TOP_TEST_FOLDERS or re.search(_TEST_PATH, path)):
        return "test"
    return "source" if name.rpartition(".")[2].lower() in _CODE and "." in name else "other"


def shadowed_runner(path: str) -> str:
    """The runner that this file would be started or imported in place of."""
    found = re.fullmatch(_SHADOW, path)
    return found[found.lastindex or 0] if found else ""
