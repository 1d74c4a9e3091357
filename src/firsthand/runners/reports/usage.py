"""Lines by which a runner, or what wraps it, says that it could not start."""

import re

_REFUSAL = re.compile(
    "|".join(
        [
            r".{0,300}: error: (?:unrecognized arguments|argument |the following arguments|ambiguous option)",
            r"ERROR: (?:file or directory not found|not found:|Wrong expression passed|Unknown config option)",
            r"\S.{0,300}: No module named [\w.]+$",
            r".{0,300}: can't open file ",
            r"ImportError: Start directory is not importable",
            r"npm (?:error|ERR!) (?:Missing script|missing script|enoent Could not read package|could not determine)",
            r" ?ERR_PNPM_NO_SCRIPT|error Command \".*\" not found|error: Script not found",
            r"g?make(?:\[\d+\])?: \*\*\* No (?:rule to make target|targets specified)",
            r"g?make(?:\[\d+\])?: [^:]+: (?:No such file or directory|Command not found)$",
            r"\S{0,200}sh: (?:line \d+: |\d+: )?(?:exec: )?[^:]+: (?:command not found|not found|No such file.*)$",
            r"zsh:(?:\d+:)? command not found: |env: .*: No such file or directory$",
            r"error: Failed to spawn: |mise ERROR no task ",
            r"flag provided but not defined: |invalid value .* for flag -",
            r"go: (?:cannot find main module|go\.mod file not found)",
            r"error: (?:unexpected argument|Unrecognized option|no such command|could not find `Cargo|no test target)",
            r"\S*node: bad option: |Could not find '.*'$",
            r"(?i:usage): (?:\S*/)?(?:py\.?test|__main__\.py|python\S* -m \w+|manage\.py test|go test|cargo[ -]\w+|node"
            r"|jest|mocha|bun test|(?:npx )?playwright|tox|nox|rspec|mvn|gradlew?|bazel|swift test|deno test)\b",
            r"● (?:Unrecognized CLI Parameters?|Validation Error)|CACError: ",
        ]
    )
)


def is_refusal(line: str) -> bool:
    return bool(_REFUSAL.match(line))
