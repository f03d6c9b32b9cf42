from __future__ import annotations

from typing import Callable


class Memo:
    def __init__(self, compute: Callable[[str], int]) -> None:
        self._compute = compute
        self._known: dict[str, int] = {}

    def get(self, key: str) -> int:
        if key not in self._known:
            self._known[key] = self._compute(key)
        return self._known[key]

    def forget(self, key: str) -> None:
        self._known.pop(key, None)
