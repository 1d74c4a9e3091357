name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: debian:12
      # The tests put the hosts, sshd and Slurm in namespaces of their own.
      options: --privileged --init
    steps:
      - run: apt-get update -qq && apt-get install -y -qq bzip2 ca-certificates curl git make python3 python3-venv
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: chown -R root . && .ci/run
  macos:
    runs-on: macos-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make .venv/development
      # What .ci/run tries with macOS's behaviour injected, on the real thing.
      - run: .venv/bin/pytest -q @tests/macos/quick.txt tests/macos/test_names.py tests/shell/test_zsh.py
