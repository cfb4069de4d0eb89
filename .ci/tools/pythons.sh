#!/usr/bin/env bash
# The oldest and newest Python that pyproject.toml declares, and the installers that users have.
set -euo pipefail
pip install -q pipx uv
for version in $(grep -oP 'Python :: \K3\.\d+' pyproject.toml | sed -n '1p;$p'); do
  [ -x "$TOOLS/python$version/bin/python" ] ||
    micromamba create -q -y -p "$TOOLS/python$version" -c conda-forge "python=$version"
done
