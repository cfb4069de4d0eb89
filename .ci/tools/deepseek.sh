#!/usr/bin/env bash
# DeepSeek Harness, the sandbox that its shell insists on, and pnpm for `dsh plugin add`.
set -euo pipefail
command -v bwrap >/dev/null || apt-get install -y -q bubblewrap
command -v npm >/dev/null || apt-get install -y -q nodejs npm
[ -x "$TOOLS/deepseek/bin/python" ] || python -m venv "$TOOLS/deepseek"
"$TOOLS/deepseek/bin/pip" install -q deepseek-harness-sdk==0.2.1rc2
npm install --prefix "$TOOLS/pnpm" --no-audit --no-fund --loglevel error pnpm@10.18.0
