"""Times `run` on each back end at three sizes, to show its cost for a task and how that grows."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import growth
import peers
from measure import PI_EVAL, Timing, mock, timed, tools_path
from mock_apis import mock_apis

AGENT_SIZES = (1, 4, 40)
AGENTS = {
    "pi": ("small", "/v1"),
    "claude-code": ("claude-sonnet-4-6", ""),
    "codex": ("gpt-6.3-astra", "/v1"),
    "gemini-cli": ("gemini-3.8-flash", ""),
}


def configs(apis: str, app: str) -> Iterator[tuple[str, str, tuple[int, int, int]]]:
    for backend in ("openai", "openai-responses", "anthropic", "gemini"):
        yield backend, f'model = "m"\nbase_url = "{apis}/v1"', growth.SIZES
    request = 'request = { model = "good", messages = "{messages}" }'
    yield "http", f'url = "{app}/v1/chat/completions"\nreply = "choices[0].message.content"\n{request}', growth.SIZES
    yield "command", 'command = ["echo", "42"]', growth.SIZES
    for backend, (model, route) in AGENTS.items():
        yield backend, f'model = "{model}"\nbase_url = "{apis}{route}"\napi_key_env = "DUMMY"', AGENT_SIZES


def run(work: Path, size: int, concurrency: int, env: dict[str, str]) -> Timing:
    peers.write_jsonl(work / "s.jsonl", growth.rows(size))
    shutil.rmtree(work / ".pi-eval", ignore_errors=True)
    line = f"run it.toml --suite s.jsonl --reps 1 --concurrency {concurrency} --format json"
    timing = timed([PI_EVAL, *line.split()], work, env)
    if json.loads((work / "out.txt").read_text())["passed"] != size:
        sys.exit(f"not every task passed in\n{(work / 'it.toml').read_text()}")
    return timing


def report(work: Path) -> None:
    env = {"PATH": tools_path(), "HOME": str(work), "DUMMY": "dummy-key"}
    print("\n| `backend` | Tasks | CPU time in ms | Growth for 10x | Each further task |\n|---|--:|--:|--:|--:|")
    with mock_apis() as apis, mock() as app:
        for backend, lines, sizes in configs(apis, app):
            (work / "it.toml").write_text(f'backend = "{backend}"\n{lines}\n')
            times = [1000 * run(work, size, 1 if backend in AGENTS else 8, env).cpu for size in sizes]
            each = (times[2] - times[1]) / (sizes[2] - sizes[1])
            series = (" / ".join(f"{value:,.0f}" for value in values) for values in (sizes, times))
            cost = f"{each:,.0f} ms" if each > 10 else f"{1000 * each:.0f} µs"
            print(f"| `{backend}` | {' | '.join(series)} | {times[2] / times[1]:.1f}x | {cost} |", flush=True)
