#!/bin/sh
# llama-server from conda-forge, and SmolLM2-135M as a GGUF file for it to serve.
set -eu
[ -x "$TOOLS/llama/bin/llama-server" ] || micromamba create -qy -p "$TOOLS/llama" -c conda-forge 'llama.cpp=*=cpu*'
[ -f "$TOOLS/smollm2.gguf" ] || HF_HOME="$TOOLS/huggingface" python -m tests.judges.smollm "$TOOLS/smollm2.gguf"
