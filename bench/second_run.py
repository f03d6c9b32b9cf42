"""Times the wait for the first agent call, cold and cached: scripts/sandbox.sh python3 bench/second_run.py [PI_EVAL]"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import PI_EVAL

TASKS = 50
ROUNDS = 3
TEST = (
    "import unittest\nimport lib\n\n\nclass Sum(unittest.TestCase):\n    def test(self):\n        assert lib.SUM == 8\n"
)
GOLD = "--- a/lib.py\n+++ b/lib.py\n@@ -1 +1 @@\n-SUM = 2\n+SUM = 8\n"
DEFAULTS = """[defaults]
workspace = "{id}"
oracle = "test_lib.py"
command = "python3 -m unittest"
gold = "gold.patch"
"""
AGENT = """backend = "command"
command = ["sh", "-c", "date +%s.%N"]
"""


def write_suite(work: Path) -> None:
    suite = DEFAULTS
    for number in range(TASKS):
        (work / f"t{number}").mkdir()
        (work / f"t{number}/lib.py").write_text(f"SUM = 2\nTASK = {number}\n")
        suite += f'[[tasks]]\nid = "t{number}"\nprompt = "Mend the sum."\n'
    for name, text in [("suite.toml", suite), ("test_lib.py", TEST), ("gold.patch", GOLD), ("agent.toml", AGENT)]:
        (work / name).write_text(text)


def first_call(program: str, work: Path, store: str) -> float:
    """The agent says what time it is, so the earliest reply tells when the first call began."""
    line = [program, "run", "agent.toml", "--suite", "suite.toml", "--reps", "1", "--store", store, "--format", "jsonl"]
    started = time.time()
    ran = subprocess.run(
        line, cwd=work, env={**os.environ, "XDG_CACHE_HOME": str(work / "cache")}, capture_output=True, check=True
    )
    return min(float(json.loads(reply)["said"]) for reply in ran.stdout.splitlines()) - started


def main() -> None:
    program = sys.argv[1] if sys.argv[1:] else str(PI_EVAL)
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as work:
            write_suite(Path(work))
            rounds.append([first_call(program, Path(work), store) for store in ("first", "second")])
    first, second = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"First run {first:.2f} s, second {second:.2f} s: {first / second:.0f}x sooner")


if __name__ == "__main__":
    main()
