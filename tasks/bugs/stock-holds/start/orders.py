from __future__ import annotations

from itertools import count

from stock import Stock


class OrderDesk:
    def __init__(self, stock: Stock) -> None:
        self._stock = stock
        self._numbers = count(1)
        self._orders: dict[int, list[tuple[str, int]]] = {}

    def place(self, lines: list[tuple[str, int]]) -> int:
        for item, quantity in lines:
            self._stock.hold(item, quantity)
        number = next(self._numbers)
        self._orders[number] = list(lines)
        return number

    def cancel(self, number: int) -> None:
        for item, quantity in self._orders.pop(number):
            self._stock.release(item, quantity)
