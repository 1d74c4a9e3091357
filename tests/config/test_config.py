import subprocess

import platformdirs
import pytest

from firsthand import config
from firsthand.config.patterns import matches
from firsthand.errors import UsageError

GOOD = '# Café\n[checks.test]\nrun = "pytest -q"\nignore = ["docs/**"]\n\n[gates]\ntrack = "warn"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_people_save_them_are_read_and_edited_in_kind(project, encoding, newline):
    path = project.write("firsthand.toml", GOOD.replace("\n", newline).encode(encoding))
    settings = config.load(str(project.root))
    assert settings.checks == (config.Check("test", "pytest -q", ignore=("docs/**",)),)
    assert settings.gates["track"] == ("warn", "firsthand.toml:7")
    project.cli("gates", "off", "track")
    assert path.read_bytes() == GOOD.replace("warn", "off").replace("\n", newline).encode(encoding)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[checks.test]\nrun = "x"\nignor = []', "line 3: unknown key `ignor`. Did you mean `ignore`"),
        ('\n[check.test]\nrun = "x"', "line 2: unknown key `check`. Did you mean `checks`"),
        ('gates = { evidense = "on" }', "line 1: unknown key `evidense`. Did you mean `evidence`"),
        ("[gates]\n\nclassify = true", 'line 3: `classify` must be "on" or "warn" or "off"'),
        ('[checks]\ntest = "pytest"', "line 2: each check is a table"),
        ('[checks.a]\nrun = "x"\n[checks.b]\ncwd = "y"', r"line 3: \[checks.b\] has no command"),
        ('[checks.a]\nrun = "x"\ncwd = "../up"', "line 3: `cwd` must be a relative path inside"),
        ('[checks.a]\nrun = "x"\nignore = ["[z-a]"]', "line 3: `ignore` must be a list of patterns"),
        ("[checks.a]\nrun = pytest\n", "not valid TOML.*line 2"),
        ("version = 2\nnew = 1", "line 1: format 2 is from a newer firsthand"),
        (b"\n# caf\xe9", "line 2: this is not UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_line(project, text, message):
    project.write("firsthand.toml", text)
    with pytest.raises(UsageError, match=message):
        config.load(str(project.root))


def test_approvals_reach_a_work_tree_but_not_a_clone_or_an_edited_check(project, tmp_path):
    config.approve_checks(str(project.root))
    (check,) = config.load(str(project.root)).checks
    project.git("worktree", "add", "-q", tmp_path / "tree")
    project.git("clone", "-q", ".", tmp_path / "clone")
    assert config.is_approved(str(tmp_path / "tree"), check)
    assert not config.is_approved(str(tmp_path / "clone"), check)
    assert not config.is_approved(str(project.root), check._replace(run="other"))


@pytest.mark.parametrize(
    "pattern", ["docs/**", "docs", "docs/", "/docs", "*.md", "docs/*.md", "**/api/*.md", "a/**/b", "[a-c]?", "[!a]"]
)
def test_patterns_mean_what_they_mean_to_git(project, pattern):
    paths = [
        "docs/a.md",
        "docs/api/b.md",
        "src/docs/c.py",
        "README.md",
        "x.mdx",
        "a/b",
        "a/x/y/b",
        "bz",
        "d",
        "docs.py",
    ]
    project.write(".gitignore", pattern)
    ignored = subprocess.run(["git", "check-ignore", *paths], cwd=project.root, capture_output=True, text=True)
    assert [path for path in paths if matches((pattern,), path)] == ignored.stdout.split() != []


def test_the_users_folder_is_the_platforms():
    assert config.user_folder() == platformdirs.user_state_dir("firsthand", appauthor=False)
