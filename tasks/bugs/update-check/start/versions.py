from __future__ import annotations

import re
from dataclasses import dataclass

PATTERN = re.compile(r"(\d+)\.(\d+)\.(\d+)(?:-([0-9a-z.]+))?")


@dataclass(frozen=True)
class Version:
    numbers: tuple[int, ...]
    labels: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Version:
        match = PATTERN.fullmatch(text)
        if not match:
            raise ValueError(f"not a version: {text!r}")
        *numbers, preview = match.groups()
        return cls(tuple(map(int, numbers)), tuple(preview.split(".")) if preview else ())

    def rank(self) -> tuple[object, ...]:
        return (self.numbers, not self.labels, self.labels)
