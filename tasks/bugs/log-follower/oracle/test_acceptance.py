import unittest
from typing import Iterator

from follow import lines


class Acceptance(unittest.TestCase):
    def test_chunks_of_any_size(self) -> None:
        log = "café\r\n5 € 🙂\n\n終".encode()
        for size in range(1, len(log) + 1):
            chunks = [log[start : start + size] for start in range(0, len(log), size)]
            self.assertEqual(list(lines(chunks)), ["café", "5 € 🙂", "", "終"])

    def test_invalid_bytes(self) -> None:
        self.assertEqual(list(lines([b"a\xff", b"b\n"])), ["a\ufffdb"])

    def test_log_cut_short(self) -> None:
        self.assertEqual(list(lines([b"caf\xc3"])), ["caf\ufffd"])

    def test_lines_come_before_the_log_ends(self) -> None:
        def live() -> Iterator[bytes]:
            yield b"first\ncaf\xc3"
            self.fail("waited for more although a line was complete")

        self.assertEqual(next(iter(lines(live()))), "first")
