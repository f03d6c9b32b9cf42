import unittest

from search import footer, results_page

TITLES = [f"Atlas {number}" for number in range(25)] + ["Cookbook"]


class SearchTest(unittest.TestCase):
    def test_first_page(self) -> None:
        self.assertEqual(footer(results_page(TITLES, "atlas", 1)), "Page 1 of 3 | Next")

    def test_last_page(self) -> None:
        self.assertEqual(results_page(TITLES, "atlas", 3).items, TITLES[20:25])
