import unittest

from buildfile import parse
from planner import plan


class PlanTest(unittest.TestCase):
    def test_chain(self) -> None:
        rules = parse("app: api  # the server\napi: core\ndocs:")
        self.assertEqual(plan(rules, ["app", "api"]), ["core", "api", "app"])
