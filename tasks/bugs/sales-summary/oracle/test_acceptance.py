import tracemalloc
import unittest
from itertools import chain, repeat

from reader import Sale, read_sales
from summary import Summary, summarise


class Acceptance(unittest.TestCase):
    def test_a_file(self) -> None:
        sales = read_sales(iter(["region,cents", "north,250", "south,900", "north,50"]))
        self.assertEqual(summarise(sales), Summary(1200, {"North": 300, "South": 900}, Sale("South", 900)))

    def test_only_refunds_or_nothing(self) -> None:
        self.assertEqual(summarise(iter([Sale("A", -5), Sale("A", -2)])), Summary(-7, {"A": -7}, Sale("A", -2)))
        self.assertEqual(summarise(iter([])), Summary(0, {}, None))

    def test_sales_are_not_all_kept(self) -> None:
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        summary = summarise(read_sales(chain(["region,cents"], repeat("north,1000", 20_000))))
        self.assertEqual(summary.by_region, {"North": 20_000_000})
        self.assertLess(tracemalloc.get_traced_memory()[1], 1_000_000)
