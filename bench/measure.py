"""Runs and times commands, and serves the mock model that they call. Linux only."""

import contextlib
import json
import os
import subprocess
import sys
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

BENCH = Path(__file__).resolve().parent
RELEASE = BENCH.parent / "target/release"
PI_EVAL = RELEASE / "pi-eval"
Command = Sequence[str | int | Path]


@dataclass(frozen=True)
class Timing:
    cpu: float
    wall: float
    megabytes: float


def isolate() -> None:
    """Starts the script again in a network namespace that has only loopback."""
    if not os.environ.get("BENCH_ISOLATED"):
        flags = "-n" if os.geteuid() == 0 else "-rn"
        command = ["unshare", flags, sys.executable, *sys.argv]
        os.execvpe("unshare", command, {**os.environ, "BENCH_ISOLATED": "1"})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def tools_path() -> str:
    """Installs the pinned agent CLIs and bubblewrap if need be, and gives a `PATH` that has them."""
    scripts = [BENCH.parent / "scripts" / name for name in ("agent-clis.sh", "sandbox.sh")]
    return subprocess.check_output([*scripts, "printenv", "PATH"], text=True).strip()


def timed(command: Command, work: Path, env: Mapping[str, str] = {}, stdin: str = "", allowed: int = 0) -> Timing:
    """Runs a command that must exit with 0 or `allowed`. Its output is left in `work/out.txt`."""
    (work / "in.txt").write_text(stdin)
    words = [str(word) for word in command]
    with (
        open(work / "in.txt") as source,
        open(work / "out.txt", "w") as out,
        open(work / "err.txt", "w") as err,
    ):
        start = perf_counter()
        child = subprocess.Popen(words, cwd=work, env=env, stdin=source, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        wall = perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, allowed):
        sys.exit(f"{words} exited {child.returncode}:\n{(work / 'err.txt').read_text()[-2000:]}")
    return Timing(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def median(times: int, measure: Callable[[], Timing]) -> Timing:
    """The run with the median wall time."""
    return sorted((measure() for _ in range(times)), key=lambda timing: timing.wall)[times // 2]


@contextlib.contextmanager
def mock(latency_ms: int = 0, *flags: str) -> Iterator[str]:
    """Serves the mock model, and yields its address."""
    script = str(BENCH / "mock_openai.js")
    command = ["node", script, "--port", "0", "--latency", str(latency_ms), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield f"http://127.0.0.1:{json.loads(server.stdout.readline())['port']}"
        finally:
            server.terminate()


def mock_stats(root: str) -> Any:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{root}/stats") as reply:
        return json.load(reply)
