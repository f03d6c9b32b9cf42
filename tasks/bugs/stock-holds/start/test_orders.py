import unittest

from orders import OrderDesk
from stock import OutOfStock, Stock


class OrderTest(unittest.TestCase):
    def test_place_and_cancel(self) -> None:
        stock = Stock({"mug": 5})
        desk = OrderDesk(stock)
        number = desk.place([("mug", 4)])
        with self.assertRaises(OutOfStock):
            desk.place([("mug", 2)])
        desk.cancel(number)
        self.assertEqual(stock.available("mug"), 5)
