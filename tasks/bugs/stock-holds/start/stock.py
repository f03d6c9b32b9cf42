from __future__ import annotations


class OutOfStock(Exception):
    pass


class Stock:
    def __init__(self, on_shelf: dict[str, int]) -> None:
        self._on_shelf = dict(on_shelf)
        self._held = dict.fromkeys(on_shelf, 0)

    def available(self, item: str) -> int:
        return self._on_shelf[item] - self._held[item]

    def hold(self, item: str, quantity: int) -> None:
        if quantity < 1:
            raise ValueError(f"cannot hold {quantity} of {item}")
        if quantity > self.available(item):
            raise OutOfStock(item)
        self._held[item] += quantity

    def release(self, item: str, quantity: int) -> None:
        self._held[item] -= quantity
