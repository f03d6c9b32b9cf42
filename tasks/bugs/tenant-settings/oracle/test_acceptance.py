import unittest

from tenants import settings_for


class Acceptance(unittest.TestCase):
    def test_overrides_stay_with_their_tenant(self) -> None:
        own = settings_for({"mail": {"sender": "a@example.com", "server": {"port": 587}}, "limits": {"users": 9}})
        other = settings_for({})
        self.assertEqual(own["mail"], {"sender": "a@example.com", "server": {"host": "localhost", "port": 587}})
        self.assertEqual(other["mail"], {"sender": "noreply@example.com", "server": {"host": "localhost", "port": 25}})
        self.assertEqual(other["limits"]["users"], 5)

    def test_changing_a_result_leaves_the_defaults(self) -> None:
        mine = settings_for({})
        mine["features"].append("export")
        mine["mail"]["server"]["host"] = "elsewhere"
        self.assertEqual(settings_for({})["features"], ["search"])
        self.assertEqual(settings_for({})["mail"]["server"]["host"], "localhost")

    def test_changing_a_result_leaves_the_overrides(self) -> None:
        overrides = {"features": ["export"]}
        settings_for(overrides)["features"].append("audit")
        self.assertEqual(overrides, {"features": ["export"]})
