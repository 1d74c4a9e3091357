#!/usr/bin/env bash
# Install the test runners whose output the tests read, all under one folder.
set -euo pipefail

if [ $# -ne 1 ] || [[ $1 == -* ]]; then
  echo "usage: $0 DIR" >&2
  exit 2
fi
GO=go-nocgo=1.26.3
JAVASCRIPT="bun@1.5.0 jest@30.5.2 vitest@5.1.2"
mkdir -p "$1"
cd "$1"

conda() {
  if ! command -v micromamba >/dev/null; then
    echo "Cannot install $2 without micromamba. Install either, and run this again." >&2
    return 1
  fi
  micromamba create -y -q -p "$PWD/$1" -c conda-forge "$2"
}

install_go() {
  [ -x go/bin/go ] && return
  if command -v micromamba >/dev/null || ! command -v go >/dev/null; then conda go "$GO"; fi
}

install_cargo() {
  [ -x rust/bin/cargo ] || cargo --version >/dev/null 2>&1 || conda rust rust
}

install_javascript() {
  [ -x node/bin/node ] || command -v npm >/dev/null || conda node 'nodejs>=22.19,<25'
  [ "$(cat runners/installed 2>/dev/null)" = "$JAVASCRIPT" ] && return
  mkdir -p runners
  echo '{"private":true}' >runners/package.json
  # shellcheck disable=SC2086
  (export PATH=$PWD/node/bin:$PATH && cd runners && npm install --no-audit --no-fund $JAVASCRIPT)
  echo "$JAVASCRIPT" >runners/installed
}

install_go
install_cargo
install_javascript

# Go compiles its standard library on first use, which takes longer than all the tests that need it.
if [ ! -d go-cache ]; then
  PATH=$PWD/go/bin:$PATH GOCACHE=$PWD/go-cache CGO_ENABLED=0 GOTOOLCHAIN=local go build testing testing/internal/testdeps
fi
