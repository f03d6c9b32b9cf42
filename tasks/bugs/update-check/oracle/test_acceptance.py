import unittest
from itertools import combinations

from updates import offer

PREVIEWS = "2 11 alpha alpha.2 alpha.2.9 alpha.2.10 alpha.10 alpha.x beta.3.fix beta.12.fix rc.9 rc.10 rc.100"
OLDEST_FIRST = ["1.9.9", *(f"2.0.0-{labels}" for labels in PREVIEWS.split()), "2.0.0", "2.0.10"]


class Acceptance(unittest.TestCase):
    def test_every_pair(self) -> None:
        for older, newer in combinations(OLDEST_FIRST, 2):
            self.assertEqual(offer(older, [newer], previews=True), newer)
            self.assertIsNone(offer(newer, [older], previews=True))

    def test_previews_are_not_offered_unasked(self) -> None:
        self.assertIsNone(offer("2.0.0-rc.9", ["2.0.0-rc.10"]))
