#!/usr/bin/env bash
# The hosts that npm carries, at the versions that the adapters were checked against, and the peer.
set -euo pipefail
command -v npm >/dev/null || apt-get install -y -q nodejs npm
mkdir -p "$TOOLS/npm"
npm install --prefix "$TOOLS/npm" --no-audit --no-fund --loglevel error \
  @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 \
  @github/copilot@1.0.102 cc-safety-net@2.4.5
