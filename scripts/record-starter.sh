#!/usr/bin/env bash
# Compares the two SmolLM2 models live on the starter suite, and replaces the recordings that
# `pi-eval init` ships with their replies.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "${1:-}" != --served ]; then
  cargo build --release
  exec scripts/local-models.sh scripts/record-starter.sh --served
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Exit 4 only says that some replies ran into the token cap, which the recordings keep.
evaluate() { target/release/pi-eval "$@" --suite tasks/starter.toml --store "$work/store" --concurrency 2 || [ $? = 4 ]; }
evaluate compare scripts/models/smollm2-360m.toml scripts/models/smollm2-135m.toml
for config in scripts/models/*.toml; do
  evaluate run "$config" --record "$work/recordings" >/dev/null
done
mkdir -p assets/starter/recordings
cp "$work"/recordings/* assets/starter/recordings/
