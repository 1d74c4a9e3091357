from firsthand.runners.model import Runner

PHPUNIT = Runner(
    "phpunit",
    "vendor/bin/phpunit",
    filters="--filter= --exclude-filter= --group= --exclude-group= --testsuite= --exclude-testsuite= --covers= --uses= "
    "--test-suffix=",
    idle="--list-tests --list-suites --list-groups --list-tests-xml= --list-test-files --generate-configuration "
    "--migrate-configuration --check-version --atleast-version= --warm-coverage-cache",
    neutral="--testdox --colors --stop-on-failure --log-junit= --log-teamcity= --stop-on-error --stop-on-defect "
    "--no-coverage --coverage-text --coverage-clover= --coverage-cobertura= --coverage-html= --coverage-xml= "
    "--columns= --order-by= --random-order-seed= --no-progress --debug -v --do-not-cache-result",
    other="-c|--configuration= -d= --bootstrap= --include-path= --printer= --repeat= --cache-directory= "
    "--coverage-filter= --default-time-limit=",
    overriding=r"-c (?!(?:\./)?phpunit\.xml(?:\.dist)?$).*",
    abbreviates=True,
    readers="phpunit:PHPUnit",
    summary=r"OK[ ,]",
    markers=(("phpunit.xml*", "vendor/bin/phpunit"), ("phpunit.dist.xml", "vendor/bin/phpunit")),
)
