#!/usr/bin/env bash
# Installs llama.cpp and the two SmolLM2 models, then runs a command while both are served on
# loopback: smollm2-135m on port 8135 and smollm2-360m on port 8360. Needs micromamba and python3.
# It also installs SmolVLM-256M, which the test that needs it serves by itself.
#
#   scripts/local-models.sh                    install only
#   scripts/local-models.sh COMMAND [ARG...]   install, serve, run COMMAND, stop the servers
#
# Files go to $PI_EVAL_MODELS (default: ~/.cache/pi-eval/models), which COMMAND inherits.
set -euo pipefail

scripts=$(cd "$(dirname "$0")" && pwd)
export PI_EVAL_MODELS=${PI_EVAL_MODELS:-${XDG_CACHE_HOME:-$HOME/.cache}/pi-eval/models}
export HF_HUB_DISABLE_TELEMETRY=1
server=$PI_EVAL_MODELS/llama/bin/llama-server
venv=$PI_EVAL_MODELS/venv
mkdir -p "$PI_EVAL_MODELS"

if [ ! -x "$server" ]; then
  micromamba create -qy -p "$PI_EVAL_MODELS/llama" -c conda-forge 'llama.cpp=9222=cpu*' >&2
fi
if [ ! -f "$venv/ready" ]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install -q 'gguf==0.19.0' huggingface_hub >&2
  touch "$venv/ready"
fi
for size in 135 360; do
  model=$PI_EVAL_MODELS/smollm2-${size}m.gguf
  if [ ! -f "$model" ]; then
    "$venv/bin/python" "$scripts/smollm_to_gguf.py" "HuggingFaceTB/SmolLM2-${size}M-Instruct" "$model.part" >&2
    mv "$model.part" "$model"
  fi
done
if [ ! -f "$PI_EVAL_MODELS/smolvlm.gguf" ]; then
  "$venv/bin/python" -B "$scripts/smolvlm_to_gguf.py" HuggingFaceTB/SmolVLM-256M-Instruct \
    "$PI_EVAL_MODELS/smolvlm.part" "$PI_EVAL_MODELS/smolvlm-vision.gguf" >&2
  mv "$PI_EVAL_MODELS/smolvlm.part" "$PI_EVAL_MODELS/smolvlm.gguf"
fi
[ $# -gt 0 ] || exit 0

trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
for size in 135 360; do
  log=$PI_EVAL_MODELS/smollm2-${size}m.log
  "$server" -m "$PI_EVAL_MODELS/smollm2-${size}m.gguf" --alias "smollm2-${size}m" \
    --host 127.0.0.1 --port "8$size" -c 2048 -np 1 -t 1 --offline --no-ui >"$log" 2>&1 &
  if ! curl -fs --noproxy '*' --retry 60 --retry-delay 1 --retry-all-errors -o /dev/null "http://127.0.0.1:8$size/health"; then
    echo "llama-server did not start; see $log" >&2
    exit 1
  fi
done
"$@"
