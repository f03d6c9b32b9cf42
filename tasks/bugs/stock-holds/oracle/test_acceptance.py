from __future__ import annotations

import unittest

from orders import OrderDesk
from stock import OutOfStock, Stock


class Acceptance(unittest.TestCase):
    def turned_down(self, error: type[Exception], lines: list[tuple[str, int]]) -> None:
        stock = Stock({"mug": 6, "pot": 1})
        desk = OrderDesk(stock)
        desk.place([("mug", 1), ("mug", 1)])
        with self.assertRaises(error):
            desk.place(lines)
        self.assertEqual((stock.available("mug"), stock.available("pot")), (4, 1))

    def test_another_item_is_short(self) -> None:
        self.turned_down(OutOfStock, [("mug", 4), ("pot", 2)])
        self.turned_down(OutOfStock, [("pot", 2), ("mug", 1)])

    def test_lines_that_are_short_together(self) -> None:
        self.turned_down(OutOfStock, [("mug", 3), ("pot", 1), ("mug", 3)])

    def test_bad_lines(self) -> None:
        self.turned_down(KeyError, [("mug", 1), ("lid", 1)])
        self.turned_down(ValueError, [("mug", 1), ("pot", 0)])
        self.turned_down(ValueError, [("mug", 3), ("mug", -1)])
