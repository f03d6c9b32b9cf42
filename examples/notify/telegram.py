#!/usr/bin/env python3
"""Sends standard input to a Telegram chat:

    pi-eval debate ... --notify "python3 examples/notify/telegram.py"

It reads TELEGRAM_BOT_TOKEN and TELEGRAM_CHAT_ID from the environment, and TELEGRAM_API for another server.
It has been tried only against a mock of the Bot API.
"""

import json
import os
import sys
import time
import urllib.error
import urllib.request

# A message holds 4,096 UTF-16 units, and a character takes up to two.
LONGEST = 2048
ATTEMPTS = 3


def send(url: str, chat: str, text: str) -> None:
    # With no parse_mode, a model's text is shown as it is.
    message = {"chat_id": chat, "text": text, "link_preview_options": {"is_disabled": True}}
    request = urllib.request.Request(url, json.dumps(message).encode(), {"Content-Type": "application/json"})
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with urllib.request.urlopen(request, timeout=15):
                return
        except urllib.error.HTTPError as error:
            if error.code != 429 or attempt == ATTEMPTS:
                sys.exit(f"Telegram answered with status {error.code}")
            time.sleep(json.load(error).get("parameters", {}).get("retry_after", 1))


def main() -> None:
    token, chat = (os.environ.get(name, "").strip() for name in ("TELEGRAM_BOT_TOKEN", "TELEGRAM_CHAT_ID"))
    if not token or not chat:
        sys.exit("set TELEGRAM_BOT_TOKEN and TELEGRAM_CHAT_ID")
    url = f"{os.environ.get('TELEGRAM_API', 'https://api.telegram.org')}/bot{token}/sendMessage"
    text = sys.stdin.buffer.read().decode()
    try:
        for start in range(0, len(text), LONGEST):
            if part := text[start : start + LONGEST].strip():
                send(url, chat, part)
    except Exception as error:  # noqa: BLE001
        # Its message or its traceback could hold the address, and so the token.
        sys.exit(f"Telegram could not be reached ({type(error).__name__})")


if __name__ == "__main__":
    main()
