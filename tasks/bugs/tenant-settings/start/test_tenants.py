import unittest

from tenants import settings_for


class SettingsTest(unittest.TestCase):
    def test_a_value_is_replaced(self) -> None:
        self.assertEqual(settings_for({"language": "fr"})["language"], "fr")

    def test_a_table_is_merged(self) -> None:
        self.assertEqual(settings_for({"limits": {"users": 50}})["limits"], {"users": 50, "projects": 2})
