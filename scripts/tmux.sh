#!/bin/sh
# Installs tmux once, then runs the given command with it on PATH:
#   scripts/tmux.sh scripts/agent-clis.sh cargo test --test gates -- --ignored
exec "$(dirname "$0")/conda-program.sh" tmux tmux "$@"
