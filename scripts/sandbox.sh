#!/bin/sh
# Installs bubblewrap once, then runs the given command with it on PATH:
#   scripts/sandbox.sh cargo test --test workspaces -- --ignored
exec "$(dirname "$0")/conda-program.sh" bubblewrap bwrap "$@"
