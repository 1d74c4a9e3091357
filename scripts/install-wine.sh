#!/usr/bin/env bash
# Install a Windows CPython, the Windows wheels of our dependencies and a Wine prefix, all under DIR/wine.
set -euo pipefail

if [ $# -ne 1 ] || [[ $1 == -* ]]; then
  echo "usage: $0 DIR" >&2
  exit 2
fi
if [ "$(uname -sm)" != "Linux x86_64" ]; then
  echo "The Windows tests need Linux on x86-64, so they will be skipped here."
  exit 0
fi
for program in wine wineserver; do
  if ! command -v $program >/dev/null; then
    echo "$program is not on PATH. Install Wine (on Debian: wine and wine64), and run this again." >&2
    exit 1
  fi
done

VERSION=3.11
WHEELS="click colorama==0.4.6 platformdirs psutil pyyaml rich tomlkit tree-sitter tree-sitter-bash tree-sitter-python pytest"
repository=$(cd "$(dirname "$0")/.." && pwd)
installer=$repository/.venv/bin/python
[ -x "$installer" ] || installer=${PYTHON:-python3}
mkdir -p "$1/wine"
cd "$1/wine"

if [ ! -f python/python.exe ]; then
  if ! command -v micromamba >/dev/null; then
    echo "Cannot install a Windows CPython without micromamba. Install it, and run this again." >&2
    exit 1
  fi
  micromamba create -y -q -p "$PWD/python" -c conda-forge --platform win-64 "python=$VERSION"
fi

wanted="$WHEELS $(cksum <"$repository/constraints.txt")"
if [ "$(cat installed 2>/dev/null)" != "$wanted" ]; then
  rm -rf wheels
  # shellcheck disable=SC2086
  PIP_ROOT_USER_ACTION=ignore "$installer" -m pip install -q --disable-pip-version-check --no-warn-conflicts --target wheels \
    --platform win_amd64 --python-version $VERSION --only-binary :all: -c "$repository/constraints.txt" $WHEELS
  printf '%s\n' '..\..\..\wheels' >python/Lib/site-packages/wheels.pth
  echo "$wanted" >installed
fi

if [ ! -f prefix/ready ]; then
  mkdir -p home
  export HOME=$PWD/home WINEPREFIX=$PWD/prefix WINEARCH=win64 WINEDEBUG=-all
  export WINEDLLOVERRIDES='mscoree,mshtml=;winemenubuilder.exe=d' # Wine would download the first two.
  unset DISPLAY WAYLAND_DISPLAY
  wine wineboot -i </dev/null
  wine reg add 'HKCU\Software\Wine' /v Version /d win10 /f </dev/null >/dev/null
  wineserver -w # The registry is saved as the server exits.
  touch prefix/ready
fi
