import unittest

from catalogue import Catalogue


class CatalogueTest(unittest.TestCase):
    def test_kit_price(self) -> None:
        catalogue = Catalogue(lambda kit: 50)
        catalogue.set_part("bolt", 10)
        catalogue.set_kit("shelf", {"bolt": 4})
        self.assertEqual(catalogue.price("shelf"), 90)
