import unittest
from datetime import date

from billing import Subscription


def days(started: date, plan: str, until: date) -> str:
    return " ".join(str(due.day) for due in Subscription(started, plan).renewals(until))


class Acceptance(unittest.TestCase):
    def test_monthly(self) -> None:
        until = date(2023, 5, 31)
        self.assertEqual(days(date(2023, 1, 31), "monthly", until), "28 31 30 31")
        self.assertEqual(days(date(2023, 1, 30), "monthly", until), "28 30 30 30")
        self.assertEqual(days(date(2023, 2, 28), "monthly", until), "28 28 28")

    def test_longer_plans(self) -> None:
        self.assertEqual(days(date(2023, 8, 31), "quarterly", date(2024, 9, 1)), "30 29 31 31")
        self.assertEqual(days(date(2024, 2, 29), "yearly", date(2028, 3, 1)), "28 28 28 29")

    def test_next_renewal(self) -> None:
        subscription = Subscription(date(2023, 1, 31), "monthly")
        self.assertEqual(subscription.next_renewal(date(2023, 3, 29)), date(2023, 3, 31))
