import unittest
from fractions import Fraction

from ledger import Ledger

WEIGHTS = [(1, 1, 1), (1, 1), (1,) * 7, (0, 1, 1), (1, 1, 0), (5, 3, 2), (2, 1, 1, 1, 1), (97, 1, 1, 1)]


class Acceptance(unittest.TestCase):
    def check(self, cents: int) -> None:
        for parts in WEIGHTS:
            weights = {f"p{index}": weight for index, weight in enumerate(parts)}
            ledger = Ledger()
            ledger.add("payer", cents, weights)
            balances = ledger.balances()
            self.assertEqual(balances["payer"], cents)
            self.assertEqual(sum(balances.values()), 0)
            for name, weight in weights.items():
                self.assertLess(abs(balances.get(name, 0) + Fraction(cents * weight, sum(parts))), 1)

    def test_expenses(self) -> None:
        for cents in [*range(1, 60), 10000, 99999]:
            self.check(cents)

    def test_refunds(self) -> None:
        for cents in [*range(-60, 0), -10000]:
            self.check(cents)
