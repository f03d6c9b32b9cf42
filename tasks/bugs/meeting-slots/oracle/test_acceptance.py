import unittest
from itertools import combinations, combinations_with_replacement, groupby

from finder import free_slots


def written(start: int, end: int) -> str:
    return f"{start:02}:00-{end:02}:00"


class Acceptance(unittest.TestCase):
    def test_any_three_appointments(self) -> None:
        for first, second, third in combinations_with_replacement(combinations(range(8, 15), 2), 3):
            busy = {hour for span in (first, second, third) for hour in range(*span)}
            runs = [list(hours) for is_busy, hours in groupby(range(9, 13), busy.__contains__) if not is_busy]
            calendars = {"designer": [written(*third), written(*first)], "editor": [written(*second)]}
            self.assertEqual(free_slots(calendars, "09:00-13:00", 60), [written(run[0], run[-1] + 1) for run in runs])
