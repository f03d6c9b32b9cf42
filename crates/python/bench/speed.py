"""Times the installed module: against Math-Verify, against the Rust grader, on more cores, and its import.

python crates/python/bench/speed.py DATA/grader-cases      # after `pip install . math-verify`
"""

import importlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pi_eval

MANY = """
import pi_eval, time
replies = [f"Let me see: 3 crates of {n} jars is 3 x {n}. " * 8 + f"So there are {3 * n} jars." for n in range(200_000)]
keys = [3 * n for n in range(len(replies))]
start = time.perf_counter()
assert all(pi_eval.grade_many(replies, grader="math", expected=keys))
print(time.perf_counter() - start)
"""
IMPORT = "import time; start = time.perf_counter(); import pi_eval; print(time.perf_counter() - start)"


def cpu_and_errors(cases: list[Any], passes: Callable[[str, str], bool]) -> tuple[float, int]:
    passes("1", "1")
    start = time.process_time()
    errors = sum(passes(case["reply"], str(case["task"]["expected"])) != case["pass"] for case in cases)
    return time.process_time() - start, errors


def against_math_verify(folder: Path) -> None:
    peer = importlib.import_module("math_verify")

    def theirs(reply: str, key: str) -> bool:
        return bool(peer.verify(peer.parse(key if "$" in key else f"${key}$"), peer.parse(reply)))

    def ours(reply: str, key: str) -> bool:
        try:
            return pi_eval.grade(reply, grader="math", expected=key).passed
        except pi_eval.InputError:
            return False

    for name in ("hardverify", "gsm8k"):
        cases = [json.loads(line) for line in (folder / f"{name}.jsonl").open()]
        (own, own_errors), (other, errors) = cpu_and_errors(cases, ours), cpu_and_errors(cases, theirs)
        print(f"{name}, {len(cases)} replies: {other / own:.0f}x less CPU; {own_errors} errors against {errors}")


def one_call() -> None:
    """The whole call bounds what it adds to the Rust grader's work."""
    times = []
    for _ in range(7):
        start = time.process_time()
        for _ in range(50_000):
            pi_eval.grade("Paris", grader="exact_cs", expected="Paris")
        times.append((time.process_time() - start) / 50_000)
    print(f"the whole of a call to the simplest grader: {min(times) * 1e6:.2f} µs")


def best_of(times: int, code: str, threads: int = 0) -> float:
    env = {**os.environ, "RAYON_NUM_THREADS": str(threads)}
    return min(float(subprocess.check_output([sys.executable, "-c", code], env=env)) for _ in range(times))


if __name__ == "__main__":
    against_math_verify(Path(sys.argv[1]))
    one_call()
    cores = len(os.sched_getaffinity(0))
    print(f"grade_many: {best_of(3, MANY, 1) / best_of(3, MANY, cores):.2f}x as fast on {cores} cores as on one")
    print(f"import: {best_of(7, IMPORT) * 1e3:.1f} ms")
