from firsthand.runners.model import Runner

RSPEC = Runner(
    "rspec",
    "bundle exec rspec",
    filters="-e|--example= -E|--example-matches= -t|--tag= --exclude-pattern= --only-failures -n|--next-failure",
    paths="-P|--pattern= --default-path=",
    idle="-v --dry-run --init --bisect",
    neutral="-f|--format= -o|--out= -b|--backtrace --color --fail-fast --force-color -w|--warnings --deprecation-out=",
    other="-I= -r|--require= -O|--options= --order= --seed= -p|--profile# "
    "--failure-exit-code= --error-exit-code= --drb-port=",
    overriding=r"-O .*",
    abbreviates=True,
    preset="SPEC_OPTS",
    readers="rspec:RSpec",
    summary=r"\d examples?, ",
    markers=((".rspec", "rspec"), ("spec/spec_helper.rb", "rspec"), ("spec/rails_helper.rb", "rspec")),
)
