from firsthand.runners.model import Runner, any_case

JEST = Runner(
    "jest",
    "npx jest",
    filters="-t|--testNamePattern= --testPathPatterns|--testPathPattern* --testPathIgnorePatterns* "
    "--modulePathIgnorePatterns* --selectProjects* --ignoreProjects* -o|--onlyChanged -f|--onlyFailures "
    "--lastCommit --changedSince= --changedFilesWithAncestor --findRelatedTests --shard= --filter=",
    paths="--roots* --testMatch* --testRegex*",
    idle="-v --listTests --collectTests --showConfig --clearCache --init",
    neutral="-b|--bail# -i|--runInBand -w|--maxWorkers= --ci --coverage|--collectCoverage --color|--colors "
    "--noStackTrace --watchAll=false --watch=false",
    other="-c|--config= --env= --rootDir= --preset= --projects* --reporters* --outputFile= --seed= --testTimeout= "
    "--maxConcurrency= --setupFiles* --setupFilesAfterEnv* --globalSetup= --globalTeardown= --runner= "
    "--testRunner= --cacheDirectory= --collectCoverageFrom= --coverageDirectory= --coverageProvider= "
    "--coverageReporters* --coverageThreshold= --coveragePathIgnorePatterns* --testResultsProcessor= "
    "--testFailureExitCode= --workerIdleMemoryLimit= -u|--updateSnapshot",
    narrowing="-t",
    overriding=r"-c (?!(?:\./)?jest\.config\.\w+$).*|--(?:rootDir|projects|testFailureExitCode) .*",
    operands="patterns",
    normalise=any_case,
    readers="jest:Jest",
    summary=r"(?s)Test Suites:.*?Time:",
)
