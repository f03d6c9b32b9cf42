"""A loopback model behind the four APIs, which streams the answer 42 in 40 pieces."""

import contextlib
import json
import threading
from collections.abc import Iterator, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PIECES = [f"carry the {n}, " for n in range(100, 139)] + ["\nANSWER: 42"]
COUNTS = {"input_tokens": 20, "output_tokens": 160, "total_tokens": 180}
Event = Mapping[str, object]


def chat(model: str) -> list[Event]:
    deltas: list[Event] = [{"delta": {"content": text}} for text in PIECES]
    deltas.append({"delta": {}, "finish_reason": "stop"})
    usage: Event = {"choices": [], "usage": {"prompt_tokens": 20, "completion_tokens": 160}}
    return [*({"model": model, "choices": [delta]} for delta in deltas), usage]


def responses(model: str) -> list[Event]:
    opened = {"type": "message", "id": "msg", "role": "assistant", "content": []}
    message = {**opened, "content": [{"type": "output_text", "text": "".join(PIECES)}]}
    response = {"id": "r", "model": model, "status": "completed", "output": [message], "usage": COUNTS}
    return [
        {"type": "response.output_item.added", "item": opened},
        *({"type": "response.output_text.delta", "delta": text} for text in PIECES),
        {"type": "response.output_item.done", "item": message},
        {"type": "response.completed", "response": response},
    ]


def messages(model: str) -> list[Event]:
    message = {"id": "msg", "role": "assistant", "model": model, "content": [], "usage": COUNTS}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": t}} for t in PIECES),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": COUNTS},
        {"type": "message_stop"},
    ]


def gemini(model: str) -> list[Event]:
    totals = {"promptTokenCount": 20, "candidatesTokenCount": 160, "totalTokenCount": 180}
    parts: list[Event] = [{"content": {"role": "model", "parts": [{"text": text}]}} for text in PIECES]
    parts.append({"finishReason": "STOP"})
    return [{"modelVersion": model, "candidates": [part], "usageMetadata": totals} for part in parts]


def stream(path: str, model: str | None) -> str:
    if model is None:
        events = gemini(path.rsplit("/", 1)[1].split(":")[0])
    else:
        events = (messages if "/messages" in path else responses if "/responses" in path else chat)(model)
    names = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
    body = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))
    return body + ("data: [DONE]\n\n" if "/chat/" in path else "")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        body = stream(self.path, request.get("model"))
        head = f"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: {len(body)}"
        self.wfile.write(f"{head}\r\n\r\n{body}".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextlib.contextmanager
def mock_apis() -> Iterator[str]:
    """Serves the model, and yields its address."""
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
