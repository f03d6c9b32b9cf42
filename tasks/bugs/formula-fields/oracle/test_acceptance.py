import unittest

from formula import evaluate


class Acceptance(unittest.TestCase):
    def test_sums_go_from_the_left(self) -> None:
        self.assertEqual(evaluate("total - discount - deposit", {"total": 100, "discount": 15, "deposit": 5}), 80)
        self.assertEqual(evaluate("10 - 2 * 2 + 3 - -1", {}), 10)
        self.assertEqual(evaluate("10 - (4 - 3)", {}), 9)

    def test_products_go_from_the_left(self) -> None:
        self.assertEqual(evaluate("48 / 4 / 2", {}), 6)
        self.assertEqual(evaluate("1 / 49 * 49", {}), 1)
        self.assertEqual(evaluate("12 / -2 * 3", {}), -18)

    def test_powers_go_from_the_right(self) -> None:
        self.assertEqual(evaluate("2 ^ 3 ^ 2", {}), 512)
        self.assertEqual(evaluate("-2 ^ 2 * 3", {}), -12)
