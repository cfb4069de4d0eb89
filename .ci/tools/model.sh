#!/bin/sh
# The embedded judge's model, for the tests marked `real`.
set -eu
HF_HOME="$TOOLS/huggingface" JEVK_HOME="$TOOLS/huggingface/jevk-home" jevk judge pull
