from __future__ import annotations

from spans import Span, gaps, union


def free_slots(calendars: dict[str, list[str]], day: str, minutes: int) -> list[str]:
    busy = union(Span.parse(entry) for entries in calendars.values() for entry in entries)
    return [str(gap) for gap in gaps(busy, Span.parse(day)) if gap.end - gap.start >= minutes]
