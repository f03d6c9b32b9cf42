from __future__ import annotations

from dataclasses import dataclass
from typing import Iterable

from reader import Sale


@dataclass(frozen=True)
class Summary:
    total: int
    by_region: dict[str, int]
    largest: Sale | None


def summarise(sales: Iterable[Sale]) -> Summary:
    total = sum(sale.cents for sale in sales)
    by_region: dict[str, int] = {}
    for sale in sales:
        by_region[sale.region] = by_region.get(sale.region, 0) + sale.cents
    largest = max(sales, key=lambda sale: sale.cents, default=None)
    return Summary(total, by_region, largest)
