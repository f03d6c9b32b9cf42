import unittest

from reader import Sale, read_sales
from summary import Summary, summarise


class SummaryTest(unittest.TestCase):
    def test_reading(self) -> None:
        self.assertEqual(list(read_sales(["region,cents", " north ,250"])), [Sale("North", 250)])

    def test_summary(self) -> None:
        sales = [Sale("North", 250), Sale("South", 900), Sale("North", 50)]
        self.assertEqual(summarise(sales), Summary(1200, {"North": 300, "South": 900}, sales[1]))
