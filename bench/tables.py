"""Times the `tests` grader against one Python process for each reply, and `--limit` against reading a file."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from time import perf_counter

from measure import BENCH, PI_EVAL, median, timed

TASKS, REPLIES, ROWS = 164, 10, 1_000_000
READERS = {
    "jsonl": "import json, sys; rows = [json.loads(line) for line in open(sys.argv[1])]",
    "csv": "import csv, sys; rows = list(csv.DictReader(open(sys.argv[1])))",
}


def code_task(number: int) -> dict[str, str]:
    checks = "".join(f"    assert candidate(list(range({n}))) == {n * (n - 1) // 2 * number}\n" for n in range(8))
    return {
        "task_id": str(number),
        "prompt": f'from typing import List\n\n\ndef scaled(xs: List[int]) -> int:\n    """Sum by {number}."""\n',
        "entry_point": "scaled",
        "canonical_solution": f"    return sum(xs) * {number}\n",
        "test": f"def check(candidate):\n{checks}",
    }


def python_tests(work: Path, env: dict[str, str], real: Path | None) -> None:
    """`real` is HumanEval's file, unpacked. Every third reply is wrong."""
    tasks = [json.loads(line) for line in real.open()] if real else [code_task(n + 1) for n in range(TASKS)]
    (work / "code.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    programs = []
    for rep in range(REPLIES):
        replies = {}
        for index, task in enumerate(tasks):
            body = task["canonical_solution"] if (index + rep) % 3 else "    return None\n"
            replies[task["task_id"]] = f"```python\n{task['prompt']}{body}# {rep}\n```"
            programs.append(f"{task['prompt']}{body}\n{task['test']}\ncheck({task['entry_point']})\n")
        (work / f"r{rep}.json").write_text(json.dumps(replies))
    (work / "c.toml").write_text(f"backend = 'recorded'\nanswers = {[f'r{rep}.json' for rep in range(REPLIES)]}")
    ours = median(3, lambda: timed([PI_EVAL, "run", "c.toml", "--suite", "code.jsonl", "--format", "jsonl"], work, env))
    passed = sum(json.loads(line)["passed"] for line in (work / "out.txt").open())

    def passes(program: str) -> bool:
        return not subprocess.run([sys.executable, "-c", program], capture_output=True).returncode

    start = perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        assert sum(pool.map(passes, programs)) == passed
    theirs = perf_counter() - start
    print(
        f"tests, {len(programs)} replies: {ours.wall:.2f} s, a process each {theirs:.2f} s: {theirs / ours.wall:.1f}x"
    )


def limit(work: Path, env: dict[str, str]) -> None:
    forms = {
        "ids.jsonl": ("", '{{"id": "t{n}", "question": "{question}", "answer": {key}}}\n'),
        "plain.jsonl": ("", '{{"question": "{question}", "answer": {key}}}\n'),
        "ids.csv": ("id,question,answer\n", "t{n},{question},{key}\n"),
    }
    for name, (heading, line) in forms.items():
        with (work / name).open("w") as file:
            file.write(heading)
            for n in range(ROWS):
                file.write(line.format(n=n, question=f"A crate holds {n} jars. How many are in 3 crates?", key=3 * n))
        few = median(3, partial(timed, [PI_EVAL, "validate", name, "--limit", 20], work, env))
        read = timed([sys.executable, "-c", READERS[name.split(".")[1]], name], work, env)
        print(f"--limit 20, {name}: {few}\n  Python only reading it: {read}")


if __name__ == "__main__":
    path = subprocess.check_output([BENCH.parent / "scripts/sandbox.sh", "printenv", "PATH"], text=True).strip()
    variables = {"PATH": f"{Path(sys.executable).parent}:{path}"}
    with tempfile.TemporaryDirectory() as folder:
        python_tests(Path(folder), variables, Path(sys.argv[1]) if sys.argv[1:] else None)
        limit(Path(folder), variables)
