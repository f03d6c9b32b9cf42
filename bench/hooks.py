"""Times a hook call against the start of a trivial process, for "Hooks" in docs/speed.md.

cargo build --release && python3 bench/hooks.py [BINARY]

Exits 1 if a call takes more than 5 ms.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter

from measure import PI_EVAL

LIMIT_SECONDS = 0.005
RUNS = 1000
GATES = '[gate]\ngit = true\n\n[gate.roles]\njudge = ["claude-opus-*"]\n'


def tool(command: str) -> dict[str, object]:
    return {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}


EVENTS: dict[str, dict[str, object]] = {
    "harmless command": tool("cargo test --workspace 2>&1 | tail -20"),
    "harmless git command": tool("git status --short && git log --oneline -5"),
    "denied commit": tool('git add -A && git commit -m "Fix the parser"'),
    "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "Fix the parser."},
    "stop, no loop armed": {"hook_event_name": "Stop", "stop_hook_active": False},
}


def seconds(command: list[str], event: Path) -> float:
    """The time of one run that reads `event`, with no shell and an empty environment."""
    files = [
        (os.POSIX_SPAWN_OPEN, 0, str(event), os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
    ]
    start = perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, {}, file_actions=files), 0)
    if status != 0:
        sys.exit(f"{command} failed")
    return perf_counter() - start


def events() -> Iterator[tuple[str, Path]]:
    """Each event's name, and a file that holds it, for a project that has both gates."""
    with tempfile.TemporaryDirectory() as folder:
        project, event = Path(folder, "project"), Path(folder, "event.json")
        subprocess.run(["git", "init", "--quiet", project], check=True)
        (project / "pi-eval.toml").write_text(GATES)
        for name, fields in EVENTS.items():
            event.write_text(json.dumps({"session_id": "bench", "cwd": str(project), **fields}))
            yield name, event


def main() -> None:
    hook = [str(Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else PI_EVAL), "hook", "claude-code"]
    worst = 0.0
    for name, event in events():
        # Taking turns spreads a busy machine's noise over both.
        pairs = [(seconds(hook, event), seconds(["/bin/true"], event)) for _ in range(RUNS)]
        ours, baseline = (median(times) for times in zip(*pairs, strict=True))
        fastest, fastest_baseline = (min(times) for times in zip(*pairs, strict=True))
        medians = f"{ours * 1000:.2f} ms, {ours / baseline:.2f}x /bin/true ({baseline * 1000:.2f} ms)"
        print(f"{name:22} {medians}; fastest runs {fastest / fastest_baseline:.2f}x")
        worst = max(worst, ours)
    sys.exit(worst > LIMIT_SECONDS)


if __name__ == "__main__":
    main()
