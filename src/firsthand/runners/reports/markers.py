"""For each reader, the lines that can be the first that it needs. It is loaded only when one of them comes.

A pattern is matched at the start of a line. It must take in the summary, which is all that `| tail` leaves.
A reader that has no entry is given every line.
"""

MARKERS = {
    "unittest:Unittest": r"={70}$|Ran \d+ tests? in |\w+ \([\w.]+\) \.\.\.|Found \d+ test\(s\)",
    "vitest:Vitest": r" (?:RUN|DEV|FAIL)  | Test Files  | {6}Tests  |No test files found",
    "jest:Jest": r" ?(?:PASS|FAIL) |Tests: |Test Suites: |No tests found|  ●  process\.exit",
    "bun:Bun": r"bun test v| +\d+ (?:pass|fail|skip|todo|error|filtered out|expect\(\) calls)s?$|Ran \d+ tests? across",
    "nextest:Nextest": r" +Starting \d+ tests? across | +[A-Za-z][A-Za-z\d +-]* \[ *\d+\.\d+s\] ",
    "mocha:Mocha": r" +\d+(?: passing \(| failing$|\) )| ?Exception during run: |Error: No test files found",
    "ava:Ava": r"  (?:[✔✘] |─$|Uncaught exception in |Unhandled rejection in "
    r"|\d+ (?:test|hook|lifecycle|known|uncaught|unhandled))",
    "playwright:Playwright": r"Running \d+ tests? using |\w*Error: "
    r"|  \d+(?:\) | (?:passed|failed|flaky|skipped|did |interrupted))",
    "ctest:Ctest": r"Test project |\d+% tests passed| *\d+/\d+ Test +#|No tests were found!|The following tests FAILED",
    "tox:Tox": r"\S+: commands(?:_pre)?\[|  \S+: (?:OK|FAIL|SKIP|IGNORED FAIL) ",
    "maven:Maven": r"\[(?:INFO|WARNING|ERROR)\] |Tests run: \d| T E S T S",
    "gradle:Gradle": r"> Task :|\d+ tests? completed, ",
    "rspec:RSpec": r"Failures:$|\d+ examples?, \d|An error occurred while loading |rspec \S+ # |RSpec is shutting ",
    "minitest:Minitest": r"# Running:$|\d+ (?:runs|tests), \d+ assertions| *(?:\d+\) )?(?:Failure|Error):$"
    r"|(?:Failure|Error): test",
    "phpunit:PHPUnit": r"OK \(\d+ test|Tests: \d+, Assertions|There (?:was|were) \d|No tests executed!",
    "exunit:ExUnit": r"(?:\d+ [a-z]+, )+\d+ failures?| +\d+\) (?:test|doctest|property|feature) |Running ExUnit with "
    r"|== Compilation error in file |There are no tests to run| +\d+\) \S+: failure on setup_all",
    "dotnet:Dotnet": r"Test [Rr]un |Test summary: |\w+! +- Failed: |  Failed .*\]$"
    r"|failed .*s\)$|No test (?:is|matches) |(?:/|\w:\\)[^:]*: error [A-Z]+\d+: ",
}
