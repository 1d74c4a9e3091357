import pytest

from firsthand.text import mask, printable


@pytest.mark.parametrize(
    "text",
    [
        "GITHUB_TOKEN=s3cr3tvalue make",
        "PGPASSWORD='a s3cr3tvalue' psql",
        "tool --api-key s3cr3tvalue",
        "curl -H 'Authorization: Bearer s3cr3tvalue'",
        "psql postgres://me:s3cr3tvalue@db/x",
        "echo ghp_" + "s3cr3tvalue" * 3,
    ],
)
def test_token_like_values_are_masked(text):
    assert "s3cr3t" not in mask(text)


@pytest.mark.parametrize(
    "text",
    [
        "pytest -k test_token tests/test_password.py",
        "Add bearer authentication",
        "Use sort_key=date",
        "Fix password: validation",
    ],
)
def test_ordinary_words_are_not(text):
    assert mask(text) == text


def test_a_terminal_gets_no_control_characters():
    assert printable("a\x1b[2J\rb\ud800\n") == "a\\x1b[2J\\rb\\ud800\n"


def test_a_secret_in_source_that_a_command_writes_is_masked():
    assert mask("""cat > a.py <<E\nAPI_KEY = "abcd1234efgh"\nE""") == """cat > a.py <<E\nAPI_KEY = "***"\nE"""
