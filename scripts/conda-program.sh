#!/bin/sh
# Installs a conda-forge package once, then runs the given command with its programs on PATH:
#   scripts/conda-program.sh PACKAGE PROGRAM [COMMAND...]
# Needs micromamba. Nothing outside the cache folder is changed.
set -eu

package=$1 program=$2
shift 2
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/pi-eval/$package
if [ ! -x "$prefix/bin/$program" ]; then
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels \
        --channel conda-forge "$package" >&2
fi
PATH=$PATH:$prefix/bin
export PATH

exec "${@:-true}"
