from __future__ import annotations

import unittest

from limiter import Limiter


def answers(per_second: float, burst: int, times: list[float]) -> str:
    now = 0.0
    limiter = Limiter(per_second, burst, lambda: now)
    given = ""
    for time in times:
        now = time
        given += "y" if limiter.allow("client") else "n"
    return given


# All times and rates are exact in binary, so rounding decides nothing.
class Acceptance(unittest.TestCase):
    def test_quick_retries(self) -> None:
        self.assertEqual(answers(2, 2, [0, 0, 0.25, 0.5, 0.75, 1]), "yynyny")
        self.assertEqual(answers(0.25, 1, [0, 1, 2, 3, 4, 5]), "ynnnyn")

    def test_parts_of_a_credit_add_up(self) -> None:
        self.assertEqual(answers(2, 3, [0, 0, 0, 0.75, 1, 1.375, 1.5]), "yyyyyny")

    def test_a_pause_earns_only_the_burst(self) -> None:
        self.assertEqual(answers(2, 2, [0, 100.25, 100.25, 100.25, 100.5, 100.75]), "yyynny")
