#!/usr/bin/env python3
"""Measures the CPU time that pi-eval spends on each call, for each API.

    cargo build --release && bench/api_cpu.py target/release/pi-eval

A loopback mock streams every reply in 40 pieces. The figure is the user and system time of the whole
command, from start-up to the report, divided by the number of tasks. The mock's time is not in it.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PIECES = ["carry the one, "] * 39 + ["\nANSWER: 42"]
ROUTES = {
    "openai": "/chat/completions",
    "openai-responses": "/responses",
    "anthropic": "/messages",
    "gemini": ":streamGenerateContent?alt=sse",
}


def events(backend: str) -> list[object]:
    if backend == "openai":
        deltas = [{"delta": {"content": text}} for text in PIECES] + [{"finish_reason": "stop"}]
        usage = {"usage": {"prompt_tokens": 20, "completion_tokens": 160}}
        return [*({"model": "m", "choices": [delta]} for delta in deltas), usage, "[DONE]"]
    counts = {"input_tokens": 20, "output_tokens": 160}
    if backend == "openai-responses":
        message = {"type": "message", "content": [{"type": "output_text", "text": "".join(PIECES)}]}
        response = {"model": "m", "status": "completed", "output": [message], "usage": counts}
        return [
            *({"type": "response.output_text.delta", "delta": text} for text in PIECES),
            {"type": "response.output_item.done", "item": message},
            {"type": "response.completed", "response": response},
        ]
    if backend == "anthropic":
        return [
            {"type": "message_start", "message": {"model": "m", "usage": counts}},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text"}},
            *({"type": "content_block_delta", "index": 0, "delta": {"text": text}} for text in PIECES),
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": counts},
            {"type": "message_stop"},
        ]
    totals = {"promptTokenCount": 20, "candidatesTokenCount": 160, "totalTokenCount": 180}
    parts = [{"content": {"parts": [{"text": text}]}} for text in PIECES] + [{"finishReason": "STOP"}]
    return [{"modelVersion": "m", "candidates": [part], "usageMetadata": totals} for part in parts]


def response(backend: str) -> bytes:
    data = (event if isinstance(event, str) else json.dumps(event) for event in events(backend))
    body = "".join(f"data: {line}\n\n" for line in data)
    head = f"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


class Mock(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    replies = {route: response(backend) for backend, route in ROUTES.items()}

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.wfile.write(next(reply for route, reply in self.replies.items() if self.path.endswith(route)))

    def log_message(self, format: str, *args: object) -> None:
        pass


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(binary: Path, backend: str, port: int, tasks: int) -> float:
    """Microseconds of CPU for each call, in one run with a new store."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        task = {"grader": "number", "expected": 42}
        lines = (json.dumps({"id": f"t{n}", "prompt": f"What is {n + 42} - {n}?", **task}) for n in range(tasks))
        (folder / "suite.jsonl").write_text("\n".join(lines))
        config = f'backend = "{backend}"\nmodel = "m"\nbase_url = "http://127.0.0.1:{port}/v1"\n'
        (folder / "mock.toml").write_text(config + "price = { input = 1, output = 5 }\n")
        command = [str(binary), *"run mock.toml --suite suite.jsonl --reps 1 --format json".split()]
        before = children_cpu()
        ran = subprocess.run(command, cwd=folder, env={"PATH": os.defpath}, capture_output=True, check=True)
        spent = children_cpu() - before
    if json.loads(ran.stdout)["passed"] != tasks:
        raise SystemExit(f"{backend}: not every task passed")
    return spent / tasks * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description="CPU time for each call, by API.")
    parser.add_argument("binary", type=Path)
    parser.add_argument("--tasks", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mock)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for backend in ROUTES:
        runs = [measure(args.binary.resolve(), backend, server.server_port, args.tasks) for _ in range(args.runs)]
        print(f"{backend:17} {statistics.median(runs):5.0f} µs a call ({min(runs):.0f} to {max(runs):.0f})")


if __name__ == "__main__":
    main()
