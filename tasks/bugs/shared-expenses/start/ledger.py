from __future__ import annotations

from collections import Counter

from money import divide, show


class Ledger:
    def __init__(self) -> None:
        self._balances: Counter[str] = Counter()

    def add(self, payer: str, cents: int, weights: dict[str, int]) -> None:
        self._balances.subtract(divide(cents, weights))
        self._balances[payer] += cents

    def balances(self) -> dict[str, int]:
        return dict(self._balances)

    def statement(self) -> str:
        return "\n".join(f"{name}: {show(cents)}" for name, cents in sorted(self._balances.items()))
