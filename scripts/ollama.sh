#!/usr/bin/env bash
# Installs Ollama and one model, then runs a command while it is served on loopback, on port 11555
# and with four slots. Needs micromamba and python3.
#
#   scripts/ollama.sh MODEL COMMAND [ARG...]
#
# MODEL names a Modelfile in scripts/models. smollm3 downloads 6 GB. Files go to $PI_EVAL_MODELS.
set -euo pipefail

scripts=$(cd "$(dirname "$0")" && pwd)
models=${PI_EVAL_MODELS:-${XDG_CACHE_HOME:-$HOME/.cache}/pi-eval/models}
model=$1
shift

"$scripts/local-models.sh"
if [ ! -x "$models/ollama/bin/ollama" ]; then
  micromamba create -qy -p "$models/ollama" -c conda-forge 'ollama=0.24.0=cpu*' >&2
fi
if [[ $model = smollm3* ]] && [ ! -f "$models/smollm3.gguf" ]; then
  HF_HUB_DISABLE_TELEMETRY=1 "$models/venv/bin/python" "$scripts/smollm_to_gguf.py" \
    HuggingFaceTB/SmolLM3-3B "$models/smollm3.part" >&2
  mv "$models/smollm3.part" "$models/smollm3.gguf"
fi

mkdir -p "$models/ollama-home"
ollama=(env -i "HOME=$models/ollama-home" OLLAMA_HOST=127.0.0.1:11555 OLLAMA_NO_CLOUD=1
  OLLAMA_CONTEXT_LENGTH=2048 OLLAMA_NUM_PARALLEL=4 "$models/ollama/bin/ollama")
"${ollama[@]}" serve >"$models/ollama.log" 2>&1 &
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
if ! curl -fs --noproxy '*' --retry 60 --retry-delay 1 --retry-all-errors -o /dev/null http://127.0.0.1:11555; then
  echo "Ollama did not start; see $models/ollama.log" >&2
  exit 1
fi
cp "$scripts/models/$model.Modelfile" "$models"
"${ollama[@]}" create "$model" -f "$models/$model.Modelfile" >>"$models/ollama.log" 2>&1
"$@"
