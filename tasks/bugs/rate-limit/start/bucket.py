from dataclasses import dataclass


@dataclass
class Bucket:
    capacity: int
    rate: float
    level: float
    checked: float

    def take(self, now: float) -> bool:
        earned = int((now - self.checked) * self.rate)
        self.level = min(self.capacity, self.level + earned)
        self.checked = now
        if self.level < 1:
            return False
        self.level -= 1
        return True
