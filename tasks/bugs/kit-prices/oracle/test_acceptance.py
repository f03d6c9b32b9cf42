from __future__ import annotations

import unittest

from catalogue import Catalogue


class Acceptance(unittest.TestCase):
    def setUp(self) -> None:
        self.asked: list[str] = []
        self.catalogue = Catalogue(self.fee)
        self.catalogue.set_part("bolt", 10)
        self.catalogue.set_part("bulb", 300)
        self.catalogue.set_kit("shelf", {"bolt": 4})
        self.catalogue.set_kit("wall", {"shelf": 3})
        self.catalogue.set_kit("lamp", {"bulb": 1})
        self.assertEqual(self.prices(), [41, 124, 301])
        self.asked.clear()

    def fee(self, kit: str) -> int:
        self.asked.append(kit)
        return 1

    def prices(self) -> list[int]:
        return [self.catalogue.price(name) for name in ("shelf", "wall", "lamp")]

    def test_a_part_changes(self) -> None:
        self.catalogue.set_part("bolt", 20)
        self.assertEqual(self.prices(), [81, 244, 301])

    def test_an_inner_kit_changes(self) -> None:
        self.catalogue.set_kit("shelf", {"bulb": 1})
        self.assertEqual(self.prices(), [301, 904, 301])
        self.catalogue.set_part("bulb", 100)
        self.assertEqual(self.prices(), [101, 304, 101])

    def test_unaffected_kits_cost_no_call(self) -> None:
        self.catalogue.set_part("bolt", 20)
        self.prices()
        self.assertNotIn("lamp", self.asked)
        self.asked.clear()
        self.prices()
        self.assertEqual(self.asked, [])
