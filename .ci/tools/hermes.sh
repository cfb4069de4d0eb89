#!/usr/bin/env bash
# Hermes Agent pins its dependencies exactly, so it gets a virtualenv of its own.
set -euo pipefail
[ -x "$TOOLS/hermes/bin/python" ] || python -m venv "$TOOLS/hermes"
"$TOOLS/hermes/bin/pip" install -q "hermes-agent[mcp]==0.19.0"
