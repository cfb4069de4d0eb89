#!/bin/sh
# jevk with its `laya` extra, in a virtualenv of its own: torch stays out of the other tests.
set -eu
[ -x "$TOOLS/laya/bin/pip" ] || python3 -m venv "$TOOLS/laya"
"$TOOLS/laya/bin/pip" install -q --no-compile torch==2.13.0
"$TOOLS/laya/bin/pip" install -q --no-compile -e ".[laya]"
