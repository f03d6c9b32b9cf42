from __future__ import annotations

import unittest

from app import wire
from bus import Bus, Handler


class Acceptance(unittest.TestCase):
    def setUp(self) -> None:
        self.bus = Bus()
        self.heard: list[str] = []

    def listener(self, name: str) -> Handler:
        return lambda event: self.heard.append(name + event)

    def test_the_first_sign_up_is_logged(self) -> None:
        outbox: list[str] = []
        wire(self.bus, outbox, self.heard)
        self.bus.emit("sign-up", "user1")
        self.bus.emit("sign-up", "user2")
        self.assertEqual((len(outbox), self.heard), (1, ["user1 signed up", "user2 signed up"]))

    def test_handlers_after_one_that_leaves(self) -> None:
        self.bus.once("t", self.listener("a"))
        self.bus.once("t", self.listener("b"))
        self.bus.on("t", self.listener("c"))
        self.bus.emit("t", "1")
        self.bus.emit("t", "2")
        self.assertEqual(self.heard, ["a1", "b1", "c1", "c2"])

    def test_cancelled_during_an_event(self) -> None:
        self.bus.on("t", lambda event: cancel())
        cancel = self.bus.on("t", self.listener("a"))
        self.bus.on("t", self.listener("b"))
        self.bus.emit("t", "1")
        self.assertEqual(self.heard, ["b1"])

    def test_subscribed_during_an_event(self) -> None:
        def subscribe(event: str) -> None:
            self.bus.on("t", self.listener("a"))

        self.bus.once("t", subscribe)
        self.bus.emit("t", "1")
        self.bus.emit("t", "2")
        self.assertEqual(self.heard, ["a2"])
