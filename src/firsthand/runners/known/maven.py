from firsthand.runners.model import Runner

MAVEN = Runner(
    "mvn {}",
    "./mvnw clean test",
    verb="test|verify|integration-test|package|install",
    among_goals=True,
    filters="-Dtest= -Dit.test= -Dgroups= -DskipITs -Dsurefire.includes= -Dsurefire.excludes= -N|--non-recursive "
    "-DexcludedGroups= -rf|--resume-from=",
    paths="-pl|--projects=",
    idle="-v -Dmaven.test.skip.exec -fn|--fail-never -DskipTests -Dmaven.test.skip -Dmaven.test.failure.ignore",
    neutral="-q -B|--batch-mode -e|--errors -ntp|--no-transfer-progress -fae|--fail-at-end -ff|--fail-fast "
    "-o|--offline -U|--update-snapshots -X|--debug -V|--show-version --color= -b|--builder= "
    "-T|--threads= -DskipTests=false -Dmaven.test.skip=false -Dmaven.test.failure.ignore=false",
    other="-D|--define= -f|--file= -s|--settings= -gs|--global-settings= -P|--activate-profiles= -l|--log-file= "
    "-am|--also-make -amd|--also-make-dependents -nsu|--no-snapshot-updates -t|--toolchains= -gt|--global-toolchains=",
    abbreviates=True,
    preset="MAVEN_ARGS",
    readers="maven:Maven",
    report_files=("**/target/surefire-reports/TEST-*.xml", "**/target/failsafe-reports/TEST-*.xml"),
    markers=(("mvnw", "./mvnw test"), ("pom.xml", "mvn test")),
)
