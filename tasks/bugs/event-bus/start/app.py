from __future__ import annotations

from bus import Bus


def wire(bus: Bus, outbox: list[str], audit: list[str]) -> None:
    bus.once("sign-up", lambda user: outbox.append(f"Welcome, {user}: you are today's first!"))
    bus.on("sign-up", lambda user: audit.append(f"{user} signed up"))
    bus.on("sign-out", lambda user: audit.append(f"{user} signed out"))
