from firsthand.runners.model import Runner

# The names of scripts and targets that run tests.
TEST_SCRIPT = r"tests?(?:[:_-][\w:.-]+)?"
TEST_TARGET = rf"(?:[\w./]+[:_-])*{TEST_SCRIPT}|check"

ANY_RUNNER = Runner("any runner", "", idle="--help|-h --version", neutral="--verbose --quiet --silent --no-color")
# A script hands its arguments to a runner that is not known. These mean much the same to all that have them.
SCRIPT = Runner(
    "script",
    "",
    filters="-k= -m= -t|--testNamePattern|--test-name-pattern= -g|--grep= -run= -skip|--skip= -short --deselect= "
    "--ignore= --ignore-glob= --exclude= --lf|--last-failed --sw --filter= --test-skip-pattern= "
    "--testPathIgnorePatterns= --testPathPatterns|--testPathPattern= --shard|--test-shard= --only|--test-only "
    "--onlyChanged --changed --changedSince= --onlyFailures --findRelatedTests --selectProjects= "
    "--test|--tests= --exact",
    idle="--collect-only|--co --listTests --list --no-run --dry-run",
    neutral="--bail# --ci --runInBand --coverage --color --reporter= --test-reporter=",
    other="-c|--config= -r|--require= --import= --loader= --preload= --env-file= --outputFile= --setupFiles= "
    "--test-reporter-destination= -tags= -timeout=",
    passes_on=True,
)
