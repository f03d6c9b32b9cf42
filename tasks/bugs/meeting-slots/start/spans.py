from __future__ import annotations

from typing import Iterable, NamedTuple


class Span(NamedTuple):
    start: int
    end: int

    @classmethod
    def parse(cls, text: str) -> Span:
        start, end = (int(clock[:2]) * 60 + int(clock[3:]) for clock in text.split("-"))
        return cls(start, end)

    def __str__(self) -> str:
        return "-".join(f"{minute // 60:02}:{minute % 60:02}" for minute in self)


def union(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start <= joined[-1].end:
            joined[-1] = Span(joined[-1].start, span.end)
        else:
            joined.append(span)
    return joined


def gaps(busy: list[Span], within: Span) -> list[Span]:
    starts = [within.start] + [max(span.end, within.start) for span in busy]
    ends = [min(span.start, within.end) for span in busy] + [within.end]
    return [Span(start, end) for start, end in zip(starts, ends) if start < end]
