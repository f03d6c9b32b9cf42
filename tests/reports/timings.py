"""Times `compare` in each format: python3 tests/reports/timings.py target/release/pi-eval"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FORMATS = ["text", "json", "markdown", "github", "junit", "csv", "html"]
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


def measure(binary: Path, folder: Path, format_name: str) -> tuple[float, float, float]:
    """Wall and CPU milliseconds, and peak megabytes."""
    with open(folder / "out", "wb") as out:
        start = time.perf_counter()
        child = subprocess.Popen([binary, "compare", "--format", format_name], cwd=folder, stdout=out)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{format_name} failed")
    return 1000 * wall, 1000 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024


def main(binary: Path) -> None:
    for tasks in (100, 100_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_project(folder, tasks)
            for format_name in FORMATS:
                runs = [measure(binary, folder, format_name) for _ in range(RUNS)]
                wall, cpu, memory = map(min, zip(*runs, strict=True))
                size = (folder / "out").stat().st_size
                print(f"{tasks} {format_name}: {wall:.1f} ms, {cpu:.1f} ms CPU, {memory:.0f} MB, {size} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
