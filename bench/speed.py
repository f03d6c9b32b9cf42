#!/usr/bin/env python3
"""Times pi-eval beside its peers and baselines, in one run, and prints a Markdown table.

    bench/speed.py [run] [latency] [pace] [start] [grade] [store] [growth] [backends]    (default: all)

It builds pi-eval, installs the peers, then moves into a network namespace that has only loopback.
Needs Linux, node, iproute2 and micromamba.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import backends
import growth
import peers
from measure import BENCH, PI_EVAL, RELEASE, Command, Timing, isolate, median, mock, mock_stats, timed, tools_path

WORKING = (
    "Line the two numbers up by place value and add one column at a time from the right, "
    "carrying into the next column whenever a total reaches ten. "
) * 4


class Ours:
    def run(self, work: Path, url: str, concurrency: int) -> Command:
        write_project(work, url)
        return [*self.regrade(work), "--concurrency", concurrency or "auto"]

    def regrade(self, work: Path) -> Command:
        return [PI_EVAL, "run", "good", "--grader", "number", "--reps", 1, "--format", "json"]

    def pass_rate(self, work: Path, env: dict[str, str]) -> float:
        return float(peers.read_json(work / "out.txt")["config"]["pass_rate"])


@dataclass(frozen=True)
class Run:
    timing: Timing
    calling: float
    regrading: Timing | None


def sums(count: int, first: int = 0) -> Iterator[tuple[str, str, int]]:
    for index in range(first, first + count):
        a, b = 1000 + index, 1000 + index * 7919 % 9000
        yield f"t{index}", f"What is {a} + {b}?", a + b


def write_suite(path: Path, count: int, first: int = 0) -> None:
    tasks = (
        {"id": name, "prompt": prompt, "grader": "number", "expected": str(key)}
        for name, prompt, key in sums(count, first)
    )
    peers.write_jsonl(path, tasks)


def write_project(work: Path, url: str) -> None:
    configs = (
        f'[config.{model}]\nbackend = "openai"\nbase_url = "{url}"\nmodel = "{model}"\n' for model in ("good", "weak")
    )
    (work / "pi-eval.toml").write_text('suite = "tasks.jsonl"\n' + "".join(configs))


def run_once(name: str, tasks: int, concurrency: int, latency: int, regrade: bool) -> Run:
    harness = peers.HARNESSES.get(name, Ours())
    with tempfile.TemporaryDirectory() as folder, mock(latency) as root:
        work, env = Path(folder), peers.environment(name, root)
        rows = ({"id": id, "input": text, "target": str(key)} for id, text, key in sums(tasks))
        peers.write_jsonl(work / "tasks.jsonl", rows)
        timing = timed(harness.run(work, f"{root}/v1", concurrency), work, env)
        again = harness.regrade(work) if regrade else None
        regrading = timed(again, work, env) if again else None
        stats = mock_stats(root)
        if harness.pass_rate(work, env) < 0.999 or stats["sums"] != tasks:
            sys.exit(f"{name} did not pass every task with one call each, so its time is void")
    return Run(timing, stats["sums_busy_ms"] / 1000, regrading)


def race(tasks: int, concurrency: int, latency: int = 0, regrade: bool = False) -> dict[str, Run]:
    """One run of each peer, and the median of three of ours."""
    run = partial(run_once, tasks=tasks, concurrency=concurrency, latency=latency, regrade=regrade)
    ours = sorted((run("pi-eval") for _ in range(3)), key=lambda run: run.timing.wall)[1]
    return {"pi-eval": ours} | {name: run(name) for name in peers.HARNESSES}


def amount(value: float, unit: str) -> str:
    return f"{1000 * value:.3g} ms" if unit == "s" and value < 1 else f"{value:.3g} {unit}"


def row(work: str, ours: float, others: dict[str, float], unit: str, target: float) -> None:
    """`target` is the least that the best of the others, over ours, should be."""
    best = min(others.values()) / ours
    goal = f"{target:g}x less" if target >= 1 else f"at most {1 / target:.3g}x"
    ratio = f"{best:.3g}x less" if target >= 1 else f"{1 / best:.3g}x"
    rest = ", ".join(f"{name} {amount(value, unit)}" for name, value in others.items())
    cells = [work, amount(ours, unit), rest, ratio, goal, "yes" if best >= target else "**no**"]
    print("|", " | ".join(cells), "|", flush=True)


def against_peers(work: str, figures: dict[str, float], unit: str, target: float) -> None:
    row(work, figures.pop("pi-eval"), figures, unit, target)


def bench_run(work: Path) -> None:
    runs = race(5000, 64, regrade=True)
    title = "`run`, 5,000 tasks, 64 at a time"
    against_peers(f"{title}: CPU", {n: r.timing.cpu for n, r in runs.items()}, "s", 10)
    against_peers(f"{title}: memory", {n: r.timing.megabytes for n, r in runs.items()}, "MB", 5)
    regrading = {name: run.regrading.wall for name, run in runs.items() if run.regrading}
    against_peers("Grading 5,000 stored replies again", regrading, "s", 100)


def bench_latency(work: Path) -> None:
    runs = race(2000, 256, latency=200)
    title = "`run`, 2,000 tasks, 256 at a time, 200 ms latency"
    against_peers(title, {name: run.timing.wall for name, run in runs.items()}, "s", 2)
    row("Its task calls, first to last", runs["pi-eval"].calling, {"ideal": 1.6}, "s", 1 / 1.15)


def bench_pace(work: Path) -> None:
    walls = {name: run_once(name, 1200, 0, 2000, False).timing.wall for name in ("pi-eval", "inspect")}
    against_peers("`run`, 1,200 calls of 2 s, each harness at its own default pace", walls, "s", 2)
    for flag, best, tasks, most in (("--slots", 4, 150, 1.25), ("--limit", 60, 600, 1.5)):
        write_suite(work / "tasks.jsonl", tasks)
        for spread, times in (("1", "200 ms"), ("3.2", "62 to 640 ms"), ("10", "20 ms to 2 s")):
            fixed, _ = paced(work, str(best), flag, str(best), "--spread", spread)
            auto, seen = paced(work, "auto", flag, str(best), "--spread", spread)
            title = f"`compare`, {2 * tasks:,} calls of {times}, mock with `{flag} {best}`: {seen}"
            row(title, auto, {f"`--concurrency {best}`": fixed}, "s", 1 / most)


def paced(work: Path, concurrency: str, *server: str) -> tuple[float, str]:
    """The time for a comparison, and what the server saw of it."""
    with mock(200, *server) as root:
        write_project(work, f"{root}/v1")
        timing = timed([PI_EVAL, "compare", "--reps", 1, "--concurrency", concurrency], work)
        stats = mock_stats(root)
    return timing.wall, f"{stats['peak_in_flight']} in flight at most, {stats['faults']['429']} refused"


def bench_start(work: Path) -> None:
    starts = {name: run_once(name, 1, 1, 0, False).timing.wall for name in peers.HARNESSES}
    for line in ("check --grader number --expected 42", "compare --example"):
        ours = median(21, partial(timed, [PI_EVAL, *line.split()], work, stdin="It is 42."))
        row(f"`{line}`, against a peer's run of one task", ours.wall, starts, "s", 50)


def bench_grade(work: Path) -> None:
    write_suite(work / "tasks.jsonl", 100_000)
    with open(work / "answers.json", "w") as file:
        for index, (name, _, key) in enumerate(sums(100_000)):
            reply = json.dumps(f"{WORKING}\nANSWER: {key}")
            file.write(f'{"," if index else "{"}"{name}": {reply}')
        file.write("}")
    command: Command = [PI_EVAL, *"grade tasks.jsonl --answers answers.json --format json".split()]
    ours = median(5, partial(timed, command, work))
    script: Command = [sys.executable, BENCH / "last_number.py", "tasks.jsonl", "answers.json"]
    baseline = {"`last_number.py`": median(5, partial(timed, script, work)).wall}
    row("`grade`, 100,000 replies of 600 characters", ours.wall, baseline, "s", 5)


def bench_store(work: Path) -> None:
    write_suite(work / "tasks.jsonl", 100_000)
    write_suite(work / "small.jsonl", 100, first=100_000)
    compare: Command = [PI_EVAL, "compare", "--reps", 5, "--concurrency", 64]
    small: Command = [PI_EVAL, "compare", "--suite", "small.jsonl"]
    with mock() as root:
        write_project(work, f"{root}/v1")
        for command in (compare, small, [*small, "--store", "own"]):
            timed(command, work)
        ours = median(3, partial(timed, compare, work))
        parse = [RELEASE / "examples/parse_store", *work.glob(".pi-eval/runs/*/*.jsonl")]
        parsing = {"parsing its files": median(3, partial(timed, parse, work)).wall}
        title = "`compare` from the store, 100,000 tasks, 5 repetitions a side"
        row(title, ours.wall, parsing, "s", 1 / 3)
        row("Its memory", ours.megabytes, {"limit": 500}, "MB", 1)
        for line in ("compare", "run good", "noise good", "audit", "plan"):
            command = [PI_EVAL, *line.split(), "--suite", "small.jsonl"]
            crowded = median(21, partial(timed, command, work)).wall
            alone = median(21, partial(timed, [*command, "--store", "own"], work)).wall
            title = f"`{line}`, 100 tasks, beside a million other replies of its configs"
            row(title, crowded, {"alone": alone}, "s", 1 / 2)


BENCHES: dict[str, Callable[[Path], None]] = {
    "run": bench_run,
    "latency": bench_latency,
    "pace": bench_pace,
    "start": bench_start,
    "grade": bench_grade,
    "store": bench_store,
    "growth": growth.report,
    "backends": backends.report,
}


def main(names: list[str]) -> None:
    if not set(names) <= set(BENCHES):
        sys.exit(__doc__)
    if not os.environ.get("BENCH_ISOLATED"):
        build = "cargo build --release --bin pi-eval --example parse_store --example library"
        subprocess.run(build.split(), cwd=BENCH, check=True)
        peers.install()
        tools_path()
    isolate()
    print("| Work | pi-eval | Against | Ratio | Target | Met |\n|---|--:|---|--:|--:|---|")
    for name in names or BENCHES:
        with tempfile.TemporaryDirectory() as folder:
            BENCHES[name](Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
