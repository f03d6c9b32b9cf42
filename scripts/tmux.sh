#!/bin/sh
# Installs tmux once, then runs the given command with it on PATH:
#   scripts/tmux.sh scripts/agent-clis.sh cargo test --test gates -- --ignored
# Needs micromamba. Nothing outside the cache folder is changed.
set -eu

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/pi-eval/tmux
if [ ! -x "$prefix/bin/tmux" ]; then
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels \
        --channel conda-forge tmux >&2
fi
PATH=$PATH:$prefix/bin
export PATH

exec "${@:-true}"
