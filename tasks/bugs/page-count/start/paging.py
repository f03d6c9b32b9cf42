from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Page:
    items: list[str]
    number: int
    count: int

    @property
    def has_next(self) -> bool:
        return self.number < self.count


def paginate(items: list[str], number: int, per_page: int) -> Page:
    count = len(items) // per_page + 1
    if not 1 <= number <= count:
        raise LookupError(f"there is no page {number}")
    start = (number - 1) * per_page
    return Page(items[start : start + per_page], number, count)
