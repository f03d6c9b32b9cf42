import unittest

from limiter import Limiter


class LimiterTest(unittest.TestCase):
    def test_burst_then_recovery(self) -> None:
        now = 0.0
        limiter = Limiter(1, 2, lambda: now)
        self.assertEqual([limiter.allow(client) for client in "aaab"], [True, True, False, True])
        now = 1.0
        self.assertEqual([limiter.allow("a"), limiter.allow("a")], [True, False])
