"""Times `compare` in each format, and `history`: python3 tests/reports/timings.py target/release/pi-eval"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FORMATS = ["text", "json", "markdown", "github", "junit", "csv", "jsonl", "html"]
WORKING = "Add the units, carry one, then add the tens and the hundreds, and check the total. " * 3
RUNS = 5


def write_project(folder: Path, tasks: int) -> None:
    """Two recorded configs with three repetitions each, right 90% and 85% of the time."""
    chance = random.Random(1)
    with open(folder / "suite.jsonl", "w") as suite:
        for n in range(tasks):
            task = {"id": f"t{n}", "prompt": f"What is {n} + 7?", "grader": "number", "expected": n + 7}
            print(json.dumps(task), file=suite)
    project = "suite = 'suite.jsonl'\n"
    for name, accuracy in [("new", 0.9), ("old", 0.85)]:
        files = [f"{name}-r{rep}.json" for rep in (1, 2, 3)]
        project += f"[config.{name}]\nbackend = 'recorded'\nanswers = {files}\n"
        for file in files:
            # Streamed, since a child's peak memory starts from this process's.
            with open(folder / file, "w") as out:
                for n in range(tasks):
                    reply = f"{WORKING}\nThe answer is {n + 7 + (chance.random() > accuracy)}."
                    out.write(f'{"," if n else "{"}"t{n}": {json.dumps(reply)}')
                out.write("}")
    (folder / "pi-eval.toml").write_text(project)


def write_history(binary: Path, folder: Path, runs: int) -> None:
    """Copies of one stored run, each a day later, with another prompt and other slips."""
    (folder / "pi-eval.toml").write_text(
        "suite = 'suite.jsonl'\n[config.app]\nbackend = 'command'\ncommand = ['echo', '0']\n"
    )
    subprocess.run([binary, "run", "app"], cwd=folder, check=True, capture_output=True)
    [first] = (folder / ".pi-eval/runs").iterdir()
    [replies] = first.glob("replies-*.jsonl")
    info, chance = json.loads((first / "run.json").read_text()), random.Random(1)
    for run in range(runs):
        copy = shutil.copytree(first, first.with_name(f"{run:012x}-1"))
        info["started"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1.7e9 + 86400 * run))
        info["resolved"]["system"] = f"{WORKING}\nThis is version {run}."
        (copy / "run.json").write_text(json.dumps(info))
        with open(copy / replies.name, "w") as out:
            for record in map(json.loads, replies.read_text().splitlines()):
                answer = int(record["task"][1:]) + 7 + (chance.random() > 0.9)
                record["reply"]["text"] = f"{WORKING}\nThe answer is {answer}."
                print(json.dumps(record, separators=(",", ":")), file=out)
    shutil.rmtree(first)


def measure(binary: Path, folder: Path, command: str, format_name: str) -> tuple[float, float, float]:
    """Wall and CPU milliseconds, and peak megabytes."""
    with open(folder / "out", "wb") as out:
        start = time.perf_counter()
        child = subprocess.Popen([binary, command, "--format", format_name], cwd=folder, stdout=out)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{format_name} failed")
    return 1000 * wall, 1000 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024


def report(binary: Path, folder: Path, label: str, command: str, formats: list[str]) -> None:
    for format_name in formats:
        runs = [measure(binary, folder, command, format_name) for _ in range(RUNS)]
        wall, cpu, memory = map(min, zip(*runs, strict=True))
        size = (folder / "out").stat().st_size
        print(f"{label} {format_name}: {wall:.1f} ms, {cpu:.1f} ms CPU, {memory:.0f} MB, {size} bytes")


def main(binary: Path) -> None:
    for tasks in (100, 100_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_project(folder, tasks)
            report(binary, folder, str(tasks), "compare", FORMATS)
            if tasks == 100:
                write_history(binary, folder, 500)
                report(binary, folder, "history of 500", "history", ["text", "html"])


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
