import unittest

from formula import evaluate


class FormulaTest(unittest.TestCase):
    def test_binding(self) -> None:
        self.assertEqual(evaluate("2 + net * (1 + 0.2)", {"net": 10}), 14)
        self.assertEqual(evaluate("-3 ^ 2", {}), -9)

    def test_unfinished(self) -> None:
        with self.assertRaises(ValueError):
            evaluate("1 +", {})
