"""Measures debates. Linux only.

bench/debate.py [--binary FILE]                              prompt size and engine time, round 300 over round 10
scripts/local-models.sh bench/debate.py --models [--binary FILE]   a debate against one local model
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from measure import BENCH, PI_EVAL

ENV = {"PATH": os.defpath}
EARLY, LATE = range(10, 20), range(290, 300)
DICE = random.Random(1)
WORDS = ["".join(DICE.choices("bcdfghklmnprstvaeiou", k=7)) for _ in range(5000)]
# Word frequencies fall off as in real text, so that some words are in every turn.
WEIGHTS = [1 / (rank + 20) for rank in range(len(WORDS))]


def prose(sentences: int) -> str:
    return " ".join(" ".join(DICE.choices(WORDS, WEIGHTS, k=14)) + "." for _ in range(sentences))


SOURCE = prose(2000)


class Model(BaseHTTPRequestHandler):
    """Never agrees, settles or repeats itself, and notes the engine's CPU time as each round begins."""

    pid = 0
    prompts: dict[int, list[int]]
    cpu: dict[int, int]

    def do_POST(self) -> None:
        prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
        found = re.search(r"Round (\d+) of \d+, turn: ([a-z ]+)", prompt)
        number = int(found[1]) if found else 0
        if found and "report" not in found[2]:
            self.prompts[number].append(len(prompt))
            self.cpu.setdefault(number, int(Path(f"/proc/{self.pid}/schedstat").read_text().split()[0]))
        quoted = DICE.choice(SOURCE.split(". "))
        text = f'{prose(8)} "{quoted}"\nCONCEDE: {prose(1)}\nCONFIDENCE: {0.3 + number % 2 * 0.4:.1f}'
        if found and found[2] == "research":
            text = f"SOURCES: {prose(1)}"
        choice = {"index": 0, "delta": {"content": text}, "finish_reason": "stop"}
        body = f"data: {json.dumps({'model': 'm', 'choices': [choice]})}\n\ndata: [DONE]\n\n".encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def flatness(binary: Path, work: Path) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    (work / "m.toml").write_text(f"backend='openai'\nmodel='m'\nbase_url='http://127.0.0.1:{server.server_port}/v1'")
    (work / "source.txt").write_text(SOURCE)
    print("| Style | Prompt characters, round 10 | At round 300 | CPU a turn, round 10 | At round 300 |")
    print("|---|---|---|---|---|")
    for style in ("pingpong", "havruta", "adversarial"):
        Model.prompts, Model.cpu = defaultdict(list), {}
        line = f"debate Tolls --with m.toml --with m.toml --style {style} --rounds 300 --source source.txt"
        with subprocess.Popen([binary, *line.split()], cwd=work, env=ENV, stdout=subprocess.DEVNULL) as child:
            Model.pid = child.pid
        assert child.returncode == 0 and max(Model.cpu) == 300, style
        size = [statistics.mean(n for at in rounds for n in Model.prompts[at]) for rounds in (EARLY, LATE)]
        cpu = [
            statistics.median((Model.cpu[at + 1] - Model.cpu[at]) / len(Model.prompts[at]) / 1e6 for at in rounds)
            for rounds in (EARLY, LATE)
        ]
        print(f"| `{style}` | {size[0]:,.0f} | {size[1] / size[0]:.2f}x | {cpu[0]:.1f} ms | {cpu[1] / cpu[0]:.2f}x |")


def against_one_model(binary: Path, work: Path) -> None:
    """The plan: every second starter task, one repetition, one round of pingpong, the default rule."""
    tasks = (BENCH.parent / "tasks/starter.toml").read_text().split("[[tasks]]")[1::2]
    (work / "suite.toml").write_text("".join(f"[[tasks]]{task}" for task in tasks))
    (work / "single.toml").write_text((BENCH.parent / "scripts/models/smollm2-135m.toml").read_text())
    debate = "backend = 'debate'\nspeakers = ['single.toml', 'single.toml']\nstyle = 'pingpong'\nrounds = 1\n"
    (work / "debate.toml").write_text(debate)
    line = "compare debate.toml single.toml --suite suite.toml --reps 1 --concurrency 1"
    subprocess.run([binary, *line.split()], cwd=work, env=ENV, check=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=PI_EVAL)
    parser.add_argument("--models", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (against_one_model if arguments.models else flatness)(arguments.binary.resolve(), Path(folder))
