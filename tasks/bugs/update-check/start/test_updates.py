import unittest

from updates import offer


class OfferTest(unittest.TestCase):
    def test_newest_release(self) -> None:
        self.assertEqual(offer("1.9.0", ["1.10.0", "1.9.5", "2.0.0-rc.1"]), "1.10.0")

    def test_a_release_follows_its_previews(self) -> None:
        self.assertEqual(offer("2.0.0-rc.1", ["2.0.0", "2.0.0-rc.2"], previews=True), "2.0.0")
