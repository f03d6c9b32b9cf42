"""Times a workspace's set-up against `cp -r`: scripts/sandbox.sh python3 bench/workspace.py"""

import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from measure import BENCH, RELEASE, timed

SIZES = {10: 21, 10_000: 7, 100_000: 3}
FILES_IN_A_FOLDER = 50
STEPS = ["cp", "read", "copy", "sandbox", "diff"]


def fill(folder: Path, files: int) -> None:
    """Writes files of 4 kB on average."""
    chance = random.Random(1)
    for number in range(files):
        file = folder / f"part{number // FILES_IN_A_FOLDER}" / f"file{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(chance.randbytes(chance.randrange(4000)).hex())


def measure(work: Path) -> dict[str, float]:
    baseline = timed(["cp", "-r", "start", "copy"], work, os.environ).wall
    shutil.rmtree(work / "copy")
    timed([RELEASE / "examples/setup", "start"], work, os.environ)
    return {"cp": baseline, **json.loads((work / "out.txt").read_text())}


def main() -> None:
    build = ["cargo", "build", "--quiet", "--release", "--package", "pi-eval-process", "--example", "setup"]
    subprocess.run(build, cwd=BENCH.parent, check=True)
    print("| Files | `cp -r` | Read, once | Copy | Sandbox | Diff | Copy and sandbox over `cp -r` |")
    print("|---|---|---|---|---|---|---|")
    for files, times in SIZES.items():
        with tempfile.TemporaryDirectory() as work:
            fill(Path(work, "start"), files)
            runs = [measure(Path(work)) for _ in range(times)]
        took = {step: statistics.median(run[step] for run in runs) for step in STEPS}
        cells = " | ".join(f"{1000 * seconds:,.1f} ms" for seconds in took.values())
        print(f"| {files:,} | {cells} | {(took['copy'] + took['sandbox']) / took['cp']:.2f}x |")


if __name__ == "__main__":
    main()
