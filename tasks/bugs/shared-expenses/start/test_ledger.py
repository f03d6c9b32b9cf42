import unittest

from ledger import Ledger


class LedgerTest(unittest.TestCase):
    def test_weighted_expense(self) -> None:
        ledger = Ledger()
        ledger.add("host", 9000, {"host": 1, "visitor": 2})
        self.assertEqual(ledger.statement(), "host: 60.00\nvisitor: -60.00")
