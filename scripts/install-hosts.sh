#!/usr/bin/env bash
# Install fresh copies of the coding agents that the tests drive, and a Node to run them, all under one folder.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)

package() {
  case $1 in
    pi) echo @earendil-works/pi-coding-agent@1.10.0 ;;
    claude) echo @anthropic-ai/claude-code@2.1.358 ;;
    claude-old) echo @anthropic-ai/claude-code@2.1.112 ;; # from before hooks of the type mcp_tool
    codex) echo @openai/codex@0.177.3 ;;
    gemini) echo @google/gemini-cli@0.72.0 ;;
    opencode) echo opencode-ai@1.19.5 ;;
    copilot) echo @github/copilot@1.0.102 ;;
    dsh) cksum <"$scripts/dsh-package.json" ;;
    cc-safety-net) echo cc-safety-net@2.4.5 ;; # not a host: the peer that the benchmark compares with
    *) echo "Unknown host '$1'. Use pi, claude, claude-old, codex, gemini, opencode, dsh, copilot or cc-safety-net." >&2 && return 2 ;;
  esac
}

suitable_node() {
  command -v node >/dev/null && command -v npm >/dev/null &&
    node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a > 22 || (a == 22 && b >= 19) ? 0 : 1)'
}

if [ $# -eq 0 ] || [[ $1 == -* ]]; then
  echo "usage: $0 DIR [HOST...]   (default: all seven, and claude-old)" >&2
  exit 2
fi
folder=$1
shift
[ $# -gt 0 ] || set -- pi claude claude-old codex gemini opencode dsh copilot
for host; do package "$host" >/dev/null; done
mkdir -p "$folder"
cd "$folder"

# The tests empty their environment, so they find Node only at node/bin.
if [ ! -x node/bin/node ]; then
  if suitable_node; then
    mkdir -p node/bin
    ln -sf "$(node -p process.execPath)" node/bin/node
  elif command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$PWD/node" -c conda-forge 'nodejs>=22.19,<25'
  else
    echo "The hosts need Node 22.19 or later. Install it, or micromamba, and run this again." >&2
    exit 1
  fi
fi
export PATH=$PWD/node/bin:$PATH

for host; do
  wanted=$(package "$host")
  [ -x "$host/node_modules/.bin/${host%-old}" ] && [ "$(cat "$host/installed" 2>/dev/null)" = "$wanted" ] && continue
  mkdir -p "$host"
  if [ "$host" = dsh ]; then
    # It installs only with its peers named one by one, and some of them pinned.
    cp "$scripts/dsh-package.json" dsh/package.json
    (cd dsh && npm install --no-audit --no-fund --legacy-peer-deps)
  else
    echo '{"private":true}' >"$host/package.json"
    (cd "$host" && npm install --no-audit --no-fund "$wanted")
  fi
  echo "$wanted" >"$host/installed"
done
