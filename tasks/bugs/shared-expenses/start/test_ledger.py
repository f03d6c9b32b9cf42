import unittest

from ledger import Ledger


class LedgerTest(unittest.TestCase):
    def test_weighted_expense(self) -> None:
        ledger = Ledger()
        ledger.add("ana", 9000, {"ana": 1, "ben": 2})
        self.assertEqual(ledger.statement(), "ana: 60.00\nben: -60.00")
