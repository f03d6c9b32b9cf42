import unittest

from buildfile import parse
from planner import CycleError, plan


class Acceptance(unittest.TestCase):
    def check(self, text: str, goals: str, expected: str) -> None:
        rules = parse(text)
        order = plan(rules, goals.split())
        self.assertCountEqual(order, expected.split())
        for position, target in enumerate(order):
            self.assertLessEqual(set(rules.get(target, [])), set(order[:position]))

    def test_shared_needs(self) -> None:
        self.check("app: api web\napi: core\nweb: core", "app", "app api web core")
        self.check("app: api web\napi: core\nweb: core\ncore: libc", "app", "app api web core libc")
        self.check("a: c c\nb: c\nc: d", "a b a", "a b c d")

    def test_cycles(self) -> None:
        for text in ("a: a", "a: b\nb: a", "a: x b\nb: x c\nc: d\nd: b"):
            with self.assertRaises(CycleError):
                plan(parse(text), ["a"])

    def test_a_cycle_that_no_goal_needs(self) -> None:
        self.check("a: b\nx: y\ny: x", "a", "a b")
