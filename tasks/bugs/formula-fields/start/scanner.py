from __future__ import annotations

import re


class Scanner:
    def __init__(self, text: str) -> None:
        self._tokens: list[str] = re.findall(r"\d+(?:\.\d+)?|\w+|\S", text)[::-1]

    def peek(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def take(self) -> str:
        if not self._tokens:
            raise ValueError("the formula ends too soon")
        return self._tokens.pop()
