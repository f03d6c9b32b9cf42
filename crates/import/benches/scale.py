#!/usr/bin/env python3
"""Time each importer on 100 and on 100,000 tasks (needs GNU time).

    scale.py PI_EVAL PEER_LOGS [TASKS ...]

PEER_LOGS has a whole log of each harness. Its first task is copied, under new ids and sums, to make two
logs of each size. Writing .eval files needs Python 3.14, or the Python that Inspect is installed in.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

if sys.version_info < (3, 14):
    import inspect_ai._util.zipfile  # noqa: F401 (it adds Zstandard to zipfile)
import zipfile

ZSTANDARD = 93
RUNS = 3
Writer = Callable[[Path, Path, int, str], None]


def copies(first: str, tasks: int, side: str) -> Iterator[str]:
    """The text of task t0, once for each task. The side "b" fails every tenth."""
    failing = first
    for right, wrong in [('"C"', '"I"'), ('match": 1.0', 'match": 0.0'), ("true", "false")]:
        failing = failing.replace(right, wrong)
    for task in range(tasks):
        text = failing if side == "b" and task % 10 == 0 else first
        yield text.replace('"t0"', f'"t{task}"').replace("1000 + 1000", f"1000 + {task}")


def write_list(path: Path, around: object, items: Iterator[str]) -> None:
    """Writes `around`, with the items in place of its "ITEMS"."""
    head, tail = json.dumps(around).split('"ITEMS"')
    with path.open("w") as out:
        out.write(f"{head}[{next(items)}")
        out.writelines(f",\n{item}" for item in items)
        out.write(f"]{tail}")


def inspect_header(header: dict, side: str) -> dict:
    header["eval"]["dataset"]["sample_ids"] = []
    header["eval"]["eval_id"] = side
    return header


def inspect_archive(logs: Path, path: Path, tasks: int, side: str) -> None:
    source = zipfile.ZipFile(logs / "inspect/good.eval")
    first = source.read("samples/t0_epoch_1.json").decode()
    with zipfile.ZipFile(path, "w", ZSTANDARD) as out:
        header = inspect_header(json.loads(source.read("header.json")), side)
        out.writestr("header.json", json.dumps(header))
        for task, text in enumerate(copies(first, tasks, side)):
            out.writestr(f"samples/t{task}_epoch_1.json", text)


def inspect_json(logs: Path, path: Path, tasks: int, side: str) -> None:
    log = inspect_header(json.loads((logs / "inspect/good.json").read_text()), side)
    first = json.dumps(log["samples"][0])
    write_list(path, {**log, "samples": "ITEMS"}, copies(first, tasks, side))


def lm_eval(logs: Path, path: Path, tasks: int, side: str) -> None:
    first = (logs / "lm-eval/good.samples.jsonl").read_text().splitlines(keepends=True)[0]
    path.write_text("".join(copies(first, tasks, side)))


def promptfoo(logs: Path, path: Path, tasks: int, side: str) -> None:
    first = json.loads((logs / "promptfoo/good.json").read_text())["results"]["results"][0]
    around = {"evalId": side, "results": {"results": "ITEMS"}}
    write_list(path, around, copies(json.dumps(first), tasks, side))


def original(_logs: Path, path: Path, tasks: int, side: str) -> None:
    first = json.dumps({"id": "t0", "passed": True, "detail": "expected 2000", "grader_id": "number"})
    write_list(path, {"suite_hash": "0", "results": "ITEMS"}, copies(first, tasks, side))


def config(path: Path, tasks: int) -> None:
    tests = (
        f"- vars: {{q: What is 1000 + {task}?}}\n"
        f"  assert: [{{type: contains, value: '{1000 + task}'}}, {{type: not-icontains, value: sorry}}]\n"
        for task in range(tasks)
    )
    path.write_text("prompts: ['Answer: {{q}}']\ntests:\n" + "".join(tests))


def measure(name: str, tasks: int, inputs: list[Path], command: Callable[[int], list[str]]) -> None:
    runs = []
    for run in range(RUNS):
        start = time.perf_counter()
        timed = ["/usr/bin/time", "--format", "%U %S %M", *command(run)]
        ran = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        user, system, kilobytes = map(float, ran.stderr.split()[-3:])
        runs.append((time.perf_counter() - start, user + system, kilobytes))
    wall, cpu, memory = min(runs)
    size = sum(path.stat().st_size for path in inputs) / 1e6
    figures = f"{size:.2f} MB | {wall:.3f} s | {cpu:.2f} s | {memory * 1024 / 1e6:.0f} MB"
    print(f"| {name} | {tasks:,} | {figures} |", flush=True)


def measure_all(binary: str, logs: Path, tasks: int, folder: str) -> None:
    writers: list[Writer] = [inspect_archive, inspect_json, lm_eval, promptfoo, original]
    sides = [Path(folder, side) for side in "ab"]
    for write in writers:
        for path in sides:
            write(logs, path, tasks, path.name)
        measure(write.__name__, tasks, sides, lambda _: [binary, "compare", *map(str, sides)])
    source = Path(folder, "config.yaml")
    config(source, tasks)
    measure("import", tasks, [source], lambda run: [binary, "import", str(source), "--to", f"{folder}/{run}.toml"])


def main() -> None:
    for tasks in map(int, sys.argv[3:] or ["100", "100000"]):
        with tempfile.TemporaryDirectory() as folder:
            measure_all(sys.argv[1], Path(sys.argv[2]), tasks, folder)


if __name__ == "__main__":
    main()
