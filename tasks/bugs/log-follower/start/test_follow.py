import unittest

from follow import lines, matching


class FollowTest(unittest.TestCase):
    def test_lines(self) -> None:
        self.assertEqual(list(lines([b"one\r\ntw", b"o\n\nthree"])), ["one", "two", "", "three"])

    def test_matching(self) -> None:
        self.assertEqual(list(matching(["tea\ncafé\n".encode()], "é")), ["café"])
