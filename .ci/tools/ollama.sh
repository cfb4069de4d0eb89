#!/bin/sh
# Ollama from conda-forge. It serves the GGUF file that llama.sh writes.
set -eu
[ -x "$TOOLS/ollama/bin/ollama" ] || micromamba create -qy -p "$TOOLS/ollama" -c conda-forge 'ollama=*=cpu*'
