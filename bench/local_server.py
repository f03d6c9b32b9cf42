#!/usr/bin/env python3
"""Times a run on a real local server with no flag, and at several fixed limits.

    scripts/ollama.sh smollm2-135m bench/local_server.py http://127.0.0.1:11555/v1 smollm2-135m

A third of the replies are a few tokens long, and the others run to about ten times that.
"""

import sys
import tempfile
from pathlib import Path

import peers
from measure import PI_EVAL, timed

TOPICS = "rivers bread trains owls glass winter maps chess bees salt bridges tea".split()
PROMPTS = ["Say the word {} and nothing else.", "Write a story about {}.", "Explain the history of {}."]
# The token cap cuts the long replies, which `run` reports as missing.
INCOMPLETE = 4


def main(url: str, model: str) -> None:
    print("| `--concurrency` | Seconds | Output tokens a second | Median time reported | Timeouts |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        prompts = (prompt.format(topic) for topic in TOPICS for prompt in PROMPTS)
        peers.write_jsonl(work / "tasks.jsonl", ({"prompt": text, "grader": "must_comply"} for text in prompts))
        config = f'backend = "openai"\nbase_url = "{url}"\nmodel = "{model}"\nseed = 1\nmax_tokens = 100\n'
        (work / "it.toml").write_text(config)
        for limit in ("1", "2", "4", "8", "32", "auto"):
            line = f"run it.toml --suite tasks.jsonl --fresh --format json --concurrency {limit}"
            wall = timed([PI_EVAL, *line.split()], work, allowed=INCOMPLETE).wall
            side = peers.read_json(work / "out.txt")["config"]
            rate, timeouts = side["output_tokens"] / wall, side["missing"].get("timeout", 0)
            print(f"| {limit} | {wall:.1f} | {rate:.0f} | {side['latency_ms']} ms | {timeouts} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
