from firsthand.runners.model import Runner, any_case

VITEST = Runner(
    "vitest",
    "pnpm exec vitest run",
    filters="related -t|--testNamePattern= --exclude= --shard= --changed? --sinceLastRun --lastFailed -p|--project= "
    "--tagsFilter=",
    paths="--dir=",
    idle="list init bench -v --clearCache --listTags? --mergeReports?",
    neutral="run --run --silent? --watch=false --coverage --reporter= --outputFile= --bail# --maxWorkers= "
    "--hideSkippedTests",
    other="watch|dev -r|--root= "
    "-c|--config= -u|--update? -w|--watch --mode= --browser? --pool= --environment= --execArgv= "
    "--api# --testTimeout= --hookTimeout= --teardownTimeout= --retry= --repeats= --maxConcurrency= "
    "--configLoader= --diff= --slowTestThreshold= --coverage.provider= --coverage.reporter= "
    "--coverage.include= --coverage.exclude= --coverage.reportsDirectory= --outputFile.junit= "
    "--outputFile.json= --browser.name= --sequence.seed=",
    narrowing="-t --exclude",
    overriding=r"-c (?!(?:\./)?vite(?:st)?\.config\.\w+$).*|-r .*",
    operands="patterns",
    normalise=any_case,
    readers="vitest:Vitest",
    summary=r"(?s)Test Files .*?Duration ",
)
