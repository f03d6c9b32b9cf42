#!/bin/sh
# Checks the package's types, lints and format. Needs Node 22.19 or later, which this supplies:
#   scripts/agent-clis.sh packages/pi/check.sh
set -eu
cd "$(dirname "$0")"

npm install --ignore-scripts --no-package-lock --no-audit --no-fund >&2
# The extension that `gate install pi` writes is checked here too, where its types resolve.
cp ../../crates/hooks/src/install/pi-eval-gate.ts src/
trap 'rm src/pi-eval-gate.ts' EXIT
node_modules/.bin/tsc
node_modules/.bin/biome ci --error-on-warnings .
