from __future__ import annotations


def divide(cents: int, weights: dict[str, int]) -> dict[str, int]:
    total = sum(weights.values())
    if total <= 0:
        raise ValueError("somebody must have a share")
    return {name: round(cents * weight / total) for name, weight in weights.items()}


def show(cents: int) -> str:
    whole, part = divmod(abs(cents), 100)
    return f"{'-' if cents < 0 else ''}{whole}.{part:02}"
