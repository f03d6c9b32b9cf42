from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from itertools import takewhile
from typing import Iterator

from months import add_months

PLAN_MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}


@dataclass(frozen=True)
class Subscription:
    started: date
    plan: str

    def _schedule(self) -> Iterator[date]:
        due = self.started
        while True:
            due = add_months(due, PLAN_MONTHS[self.plan])
            yield due

    def renewals(self, until: date) -> list[date]:
        return list(takewhile(lambda due: due <= until, self._schedule()))

    def next_renewal(self, today: date) -> date:
        return next(due for due in self._schedule() if due > today)
