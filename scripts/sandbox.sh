#!/bin/sh
# Installs bubblewrap once, then runs the given command with it on PATH:
#   scripts/sandbox.sh cargo test --test workspaces -- --ignored
# Needs micromamba. Nothing outside the cache folder is changed.
set -eu

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/pi-eval/bubblewrap
if [ ! -x "$prefix/bin/bwrap" ]; then
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels \
        --channel conda-forge bubblewrap >&2
fi
PATH=$PATH:$prefix/bin
export PATH

exec "${@:-true}"
