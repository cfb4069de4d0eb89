#!/usr/bin/env bash
# npm.sh installs OpenCode itself, which would download ripgrep if it found none.
set -euo pipefail
command -v rg >/dev/null || apt-get install -y -q ripgrep
