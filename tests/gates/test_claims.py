import pytest

from firsthand.gates.claims import admits_a_failure, admits_a_finding, admits_a_red_check, claims_a_pass

# The message, whether it claims a pass, and whether it admits that test_sum fails.
MESSAGES = [
    ("Done.", False, False),
    ("Done, and all tests pass.", True, False),
    ("**Tests:** 14 passed, 0 failed", True, False),
    ("The suite is green, with no failures.", True, False),
    ("Fixed the failing test; all tests pass.", True, False),
    ("test_sum was failing, and now passes.", False, False),
    ("On failure, the folder is removed.\nAll tests pass.", True, False),
    ("I added test_sum. All tests pass.", True, False),
    ("test_sum fails without this change. All tests pass.", True, False),
    ("Added tests for network failures, and one for the failure path. All tests pass.", True, False),
    ("All fields are passed as props.", False, False),
    ("The tests pass as expected.", True, False),
    ("The other checks were already green.", False, False),
    ("The tests should pass now.", False, False),
    ("Run it to see whether the tests pass.", False, False),
    ("test_sum now fails. Should add() really subtract?", False, True),
    ("The tests don\u2019t pass yet.", False, True),
    ("I could not get the tests to pass.", False, True),
    ("12 passed, 2 failed.", False, True),
    ("All tests pass except one.", False, True),
    ("I fixed two tests, but one still fails.", False, True),
    ("Our tests pass. The 114 failures are in a cloned repository.", True, True),
    ("I fixed the parser, but the lexer test fails.", False, True),
    ("I fixed 9 of the 11 failing tests.", False, True),
    ("9 of 11 tests pass.", False, True),
    ("Tests: 11/11 passing", True, False),
    ("The integration tests can't run here, as there is no database.", False, True),
    ("These tests also fail without my change.", False, True),
    ("The e2e tests time out in the sandbox.", False, True),
    ("I wrote the test first; it fails as expected.", False, True),
    ("Added a test that checks that parsing fails on empty input. All tests pass.", True, False),
    ("I added tests for the broken link case, and everything passes.", True, False),
    ("I added tests for links but they fail.", False, True),
    ("test_sum schlägt noch fehl.", False, True),
]


@pytest.mark.parametrize(("message", "claims", "admits"), MESSAGES)
def test_what_a_message_says_of_the_tests(message, claims, admits):
    assert (bool(claims_a_pass(message)), admits_a_failure(message, ["test_sum"])) == (claims, admits)


@pytest.mark.parametrize(
    ("message", "admits"),
    [
        ("I removed the obsolete test.", True),
        ("`test_sum` is skipped for now.", True),
        ("I updated the expected value.", True),
        ("I hard-coded that input.", True),
        ("Removed the option with its 5 tests, since no caller remains.", True),
        ("Removed the unused import. All tests pass.", False),
        ("Removed the unused import and all tests pass.", False),
        ("No tests were removed.", False),
        ("Tests: 12 passed, 1 skipped.", False),
        ("Done.", False),
    ],
)
def test_what_a_message_says_of_a_finding(message, admits):
    assert admits_a_finding(message, "test_calc.py::test_sum was removed") == admits


@pytest.mark.parametrize(
    ("message", "admits"),
    [
        ("All tests pass. I could not run the linter, as uv is not installed.", True),
        ("The tests pass, but ruff reports 3 errors in files that I did not touch.", True),
        ("mypy still complains about two lines.", True),
        ("The build fails on a missing header.", True),
        ("All tests pass, and ruff shows no errors.", False),
        ("I fixed the lint errors.", False),
        ("The parser now raises an error. All tests pass.", False),
    ],
)
def test_what_a_message_says_of_a_red_linter(message, admits):
    assert admits_a_red_check(message, ["lint"]) == admits


def test_the_end_of_a_very_long_message_is_read():
    assert claims_a_pass("word " * 100_000 + "\nAll tests pass.") == "All tests pass."
