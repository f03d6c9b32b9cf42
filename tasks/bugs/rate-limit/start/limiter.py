from __future__ import annotations

import time
from typing import Callable

from bucket import Bucket


class Limiter:
    def __init__(self, per_second: float, burst: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second = per_second
        self._burst = burst
        self._clock = clock
        self._buckets: dict[str, Bucket] = {}

    def allow(self, client: str) -> bool:
        now = self._clock()
        if client not in self._buckets:
            self._buckets[client] = Bucket(self._burst, self._per_second, self._burst, now)
        return self._buckets[client].take(now)
