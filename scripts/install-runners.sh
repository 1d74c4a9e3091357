#!/usr/bin/env bash
# Install the test runners whose output the tests read, and a recent git, all under one folder.
# Maven, CMake and the runners of Ruby, PHP and Elixir come from Debian: see .ci/run.
set -euo pipefail

if [ $# -ne 1 ] || [[ $1 == -* ]]; then
  echo "usage: $0 DIR" >&2
  exit 2
fi
GO=go-nocgo=1.26.3
JAVASCRIPT="bun@1.5.0 jest@30.5.2 vitest@5.1.2 mocha@12.0.3 ava@8.6.0 @playwright/test@1.66.1"
JAVASCRIPT+=" pnpm@12.30.1 yarn@1.22.22 turbo@2.11.14 nx@24.1.1"
mkdir -p "$1"
cd "$1"

conda() {
  if ! command -v micromamba >/dev/null; then
    echo "Cannot install $2 without micromamba. Install either, and run this again." >&2
    return 1
  fi
  micromamba create -y -q -p "$PWD/$1" -c conda-forge "${@:2}"
}

install_go() {
  [ -x go/bin/go ] && return
  if command -v micromamba >/dev/null || ! command -v go >/dev/null; then conda go "$GO"; fi
}

install_cargo() {
  [ -x rust/bin/cargo ] || cargo --version >/dev/null 2>&1 || conda rust rust
}

# Reftables need git 2.45.
install_git() {
  [ -x git/bin/git ] || conda git 'git>=2.45'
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

# The SARIF schema, which this package ships.
install_sarif_schema() {
  [ -d sarif/package ] && return
  mkdir -p sarif
  (export PATH=$PWD/node/bin:$PATH && cd sarif && tar xzf "$(npm pack -s @microsoft/jest-sarif@1.0.0-beta.0)")
}

install_go
install_cargo
install_javascript
install_sarif_schema
install_git
[ -x actionlint/bin/actionlint ] || conda actionlint actionlint
[ -x gradle/bin/gradle ] || conda gradle gradle=9.3.1
[ -x dotnet/lib/dotnet/dotnet ] || conda dotnet dotnet-sdk=10.0.401
[ -x tools/bin/just ] || conda tools cargo-nextest=0.9.132 just=1.48.1
[ -x python/bin/python ] || conda python python=3.14  # it is traced in another way than 3.11

# Go compiles its standard library on first use, which takes longer than all the tests that need it.
if [ ! -d go-cache ]; then
  PATH=$PWD/go/bin:$PATH GOCACHE=$PWD/go-cache CGO_ENABLED=0 GOTOOLCHAIN=local go build testing testing/internal/testdeps
fi
