#!/bin/sh
# Installs Chromium, its driver library and axe once, then runs the given command:
#   scripts/browser.sh cargo test --test reports -- --ignored
# Needs node and npm. Unless $PI_EVAL_CHROMIUM or PATH has a browser, it takes Debian's package.
set -eu

PLAYWRIGHT=playwright-core@1.64.1
AXE=axe-core@4.14.1
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pi-eval/browser

find_browser() {
    command -v chromium || command -v google-chrome || true
}

PI_EVAL_CHROMIUM=${PI_EVAL_CHROMIUM:-$(find_browser)}
if [ -z "$PI_EVAL_CHROMIUM" ]; then
    as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq >&2
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qqy --no-install-recommends chromium fonts-dejavu-core >&2
    PI_EVAL_CHROMIUM=$(find_browser)
fi

if [ "$(cat "$cache/installed" 2>/dev/null)" != "$PLAYWRIGHT $AXE" ]; then
    mkdir -p "$cache"
    npm install --prefix "$cache" --no-save --ignore-scripts --no-audit --no-fund "$PLAYWRIGHT" "$AXE" >&2
    echo "$PLAYWRIGHT $AXE" >"$cache/installed"
fi

NODE_PATH=$cache/node_modules
export NODE_PATH PI_EVAL_CHROMIUM
exec "${@:-true}"
