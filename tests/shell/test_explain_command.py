import json
import subprocess
import sys

from scripts import shell_docs


def explain(*arguments, stdin=b""):
    return subprocess.run([sys.executable, "-m", "firsthand", "explain", *arguments], input=stdin, capture_output=True)


def test_each_input_line_gets_one_answer_even_when_malformed():
    result = explain(
        "--jsonl", stdin=b'{"command": "cd a; pytest | tee b"}\n\xff{\n\n{"command": 1}\n{"command": "ls"}'
    )
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert [answer["effect"] for answer in answers] == ["writes", "unknown", "unknown", "unknown", "reads"]
    assert (answers[0]["writes"], answers[0]["views"], answers[0]["exit_hidden"]) == (["a/b"], [], True)
    assert "line 2" in answers[1]["error"]
    assert result.returncode == 1


def test_a_missing_command_is_a_usage_error():
    assert explain().returncode == 2


def test_the_example_in_the_docs_is_real_output():
    command = "cd src && pytest | tee log"
    assert f"$ firsthand explain '{command}'\n{explain(command).stdout.decode()}```" in shell_docs.PAGE.read_text()


def test_the_tables_in_the_docs_are_current():
    page = shell_docs.PAGE.read_text()
    assert page == shell_docs.render(page), "run python scripts/shell_docs.py"


def test_the_docs_name_what_parsing_cannot_see_and_claim_no_guarantee():
    page = shell_docs.PAGE.read_text()
    section = page.partition("## What parsing cannot see")[2].partition("\n## ")[0]
    for blind_spot in (
        "scripts and build targets",
        "`eval`",
        "formatters and compilers",
        "background processes",
        "other tools",
        "writers outside the agent",
        "subagent started without hooks",
    ):
        assert blind_spot in section
    assert page.count("guarantee") == page.count("no guarantee") == 1
