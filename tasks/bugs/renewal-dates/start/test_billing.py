import unittest
from datetime import date

from billing import Subscription


class BillingTest(unittest.TestCase):
    def test_quarters_cross_the_year(self) -> None:
        renewals = Subscription(date(2023, 9, 15), "quarterly").renewals(date(2024, 3, 15))
        self.assertEqual(renewals, [date(2023, 12, 15), date(2024, 3, 15)])

    def test_short_month(self) -> None:
        self.assertEqual(Subscription(date(2023, 1, 31), "monthly").next_renewal(date(2023, 2, 1)), date(2023, 2, 28))
