#!/bin/sh
# Checks the package's types, lints and format. Needs Node 22.19 or later, which this supplies:
#   scripts/agent-clis.sh packages/pi/check.sh
set -eu
cd "$(dirname "$0")"

npm install --ignore-scripts --no-package-lock --no-audit --no-fund >&2
node_modules/.bin/tsc
node_modules/.bin/biome ci --error-on-warnings .
