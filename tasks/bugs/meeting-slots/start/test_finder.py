import unittest

from finder import free_slots


class FinderTest(unittest.TestCase):
    def test_two_people(self) -> None:
        calendars = {"designer": ["13:00-14:00", "08:00-10:00"], "editor": ["09:30-11:00", "14:15-16:00"]}
        self.assertEqual(free_slots(calendars, "09:00-17:00", 30), ["11:00-13:00", "16:00-17:00"])
