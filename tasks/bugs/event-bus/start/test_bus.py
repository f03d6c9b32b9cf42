from __future__ import annotations

import unittest

from bus import Bus


class BusTest(unittest.TestCase):
    def test_on_once_and_cancel(self) -> None:
        bus = Bus()
        heard: list[str] = []
        cancel = bus.on("topic", heard.append)
        bus.once("topic", heard.append)
        bus.emit("topic", "a")
        bus.emit("topic", "b")
        cancel()
        bus.emit("topic", "c")
        self.assertEqual(heard, ["a", "a", "b"])
