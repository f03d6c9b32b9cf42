#!/bin/sh
# Installs the pinned agent CLIs once, then runs the given command with them first on PATH:
#   scripts/agent-clis.sh cargo test --test runtimes -- --ignored
# Needs micromamba. Nothing outside the cache folder is changed.
set -eu

NODE='nodejs>=22.19'
PACKAGES='@earendil-works/pi-coding-agent@1.11.0 @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0'

agents=${XDG_CACHE_HOME:-$HOME/.cache}/pi-eval/agents
PATH=$agents/node_modules/.bin:$agents/node/bin:$PATH
# The tests run only these copies, never one that is logged in elsewhere on the machine.
PI_EVAL_AGENTS=$agents/node_modules/.bin
export PATH PI_EVAL_AGENTS

if [ "$(cat "$agents/installed" 2>/dev/null)" != "$NODE $PACKAGES" ]; then
    mkdir -p "$agents"
    rm -rf "$agents/node" "$agents/node_modules"
    micromamba create --yes --quiet --prefix "$agents/node" --override-channels \
        --channel conda-forge "$NODE" >&2
    # shellcheck disable=SC2086
    npm install --prefix "$agents" --no-save --ignore-scripts --no-audit --no-fund $PACKAGES >&2
    # The one install script that is needed: it puts Claude Code's binary in place.
    node "$agents/node_modules/@anthropic-ai/claude-code/install.cjs" >&2
    echo "$NODE $PACKAGES" >"$agents/installed"
fi

exec "${@:-true}"
