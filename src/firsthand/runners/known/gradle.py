from firsthand.runners.model import Runner

GRADLE = Runner(
    "gradle {}",
    "./gradlew test",
    verb=r"(?:[\w:-]*:)?(?!cleanTest|testClasses)(?:test\w*|\w+Test|check|build)",
    among_goals=True,
    filters="--tests=",
    idle="help -x=test -v -m|--dry-run --test-dry-run --task-graph --status --stop",
    neutral="-q -i|--info -s|--stacktrace --console= --no-daemon --continue --daemon --offline "
    "-S|--full-stacktrace -w|--warn -d|--debug --warning-mode= --parallel --no-parallel --max-workers= --fail-fast "
    "--rerun --rerun-tasks --build-cache --no-build-cache --configuration-cache --no-configuration-cache",
    other="-x|--exclude-task= -p|--project-dir= -b= -P|--project-prop= -D|--system-prop= -I|--init-script= "
    "-g|--gradle-user-home= --include-build= --project-cache-dir= --priority=",
    readers="gradle:Gradle",
    report_files=("**/build/test-results/*/TEST-*.xml",),
    markers=(("gradlew", "./gradlew test"), ("build.gradle*", "gradle test")),
)
