from __future__ import annotations


class LineSplitter:
    def __init__(self) -> None:
        self._unfinished = ""

    def feed(self, text: str) -> list[str]:
        *finished, self._unfinished = (self._unfinished + text).split("\n")
        return [line[:-1] if line.endswith("\r") else line for line in finished]

    def close(self) -> list[str]:
        return [self._unfinished] if self._unfinished else []
