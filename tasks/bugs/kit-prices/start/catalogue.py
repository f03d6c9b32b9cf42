from __future__ import annotations

from typing import Callable

from memo import Memo


class Catalogue:
    def __init__(self, packing_fee: Callable[[str], int]) -> None:
        self._packing_fee = packing_fee
        self._parts: dict[str, int] = {}
        self._kits: dict[str, dict[str, int]] = {}
        self._prices = Memo(self._work_out)

    def set_part(self, name: str, cents: int) -> None:
        self._kits.pop(name, None)
        self._parts[name] = cents
        self._prices.forget(name)

    def set_kit(self, name: str, contents: dict[str, int]) -> None:
        self._parts.pop(name, None)
        self._kits[name] = dict(contents)
        self._prices.forget(name)

    def price(self, name: str) -> int:
        return self._prices.get(name)

    def _work_out(self, name: str) -> int:
        if name in self._parts:
            return self._parts[name]
        contents = sum(self.price(item) * quantity for item, quantity in self._kits[name].items())
        return contents + self._packing_fee(name)
