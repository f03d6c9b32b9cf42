from __future__ import annotations

from dataclasses import dataclass
from typing import Callable

Handler = Callable[[str], None]


@dataclass(eq=False)
class Subscription:
    handler: Handler
    serial: int


class Bus:
    def __init__(self) -> None:
        self._topics: dict[str, list[Subscription]] = {}
        self._serial = 0

    def on(self, topic: str, handler: Handler) -> Callable[[], None]:
        self._serial += 1
        subscription = Subscription(handler, self._serial)
        subscriptions = self._topics.setdefault(topic, [])
        subscriptions.append(subscription)

        def cancel() -> None:
            if subscription in subscriptions:
                subscriptions.remove(subscription)

        return cancel

    def once(self, topic: str, handler: Handler) -> Callable[[], None]:
        def first_only(event: str) -> None:
            cancel()
            handler(event)

        cancel = self.on(topic, first_only)
        return cancel

    def emit(self, topic: str, event: str) -> None:
        newest = self._serial
        for subscription in self._topics.get(topic, []):
            if subscription.serial <= newest:
                subscription.handler(event)
