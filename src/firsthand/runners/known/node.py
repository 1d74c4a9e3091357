from firsthand.runners.model import Runner

TEST = Runner(
    "node --test",
    "node --test",
    verb="--test",
    filters="--test-name-pattern= --test-skip-pattern= --test-only --test-shard= --test-rerun-failures=",
    idle="-v -c|--check",
    neutral="--test-reporter= --test-reporter-destination= --test-concurrency= --test-timeout=",
    other="-r|--require= --import= --loader|--experimental-loader= -C|--conditions= --env-file= "
    "--env-file-if-exists= --test-global-setup= --test-coverage-include= --test-coverage-exclude= "
    "--test-isolation= --disable-warning=",
    normalise=lambda name: name.replace("_", "-"),
    preset="NODE_OPTIONS",
    readers="tap:Tap node:NodeSpec",
    summary=r"(?s) tests \d.*? duration_ms ",
)
