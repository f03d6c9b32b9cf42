"""Reads the JSON of `pi-eval compare` on standard input, and lists the categories by A's lead."""

import json
import sys
from typing import TypedDict


class Category(TypedDict):
    name: str
    tasks: int
    a: float | None
    b: float | None


class Side(TypedDict):
    name: str
    graded: int
    input_tokens: int | None
    output_tokens: int | None


def leads(categories: list[Category]) -> list[tuple[float, str, int]]:
    """A's lead in points, the name and the size of each category that both sides answered."""
    rows = [
        (round(100 * (c["a"] - c["b"]), 1) + 0.0, c["name"], c["tasks"])
        for c in categories
        if c["a"] is not None and c["b"] is not None
    ]
    return sorted(rows, key=lambda row: (-row[0], row[1]))


def tokens(side: Side) -> str:
    sent, received, replies = side["input_tokens"], side["output_tokens"], side["graded"]
    if sent is None or received is None or replies == 0:
        return f"{side['name']}: tokens unknown"
    return f"{side['name']}: {sent / replies:.1f} tokens in and {received / replies:.1f} out for each graded reply"


def main() -> None:
    comparison = json.load(sys.stdin)
    a: Side = comparison["a"]
    b: Side = comparison["b"]
    print(f"{a['name']} minus {b['name']}, in points of pass rate (descriptive)")
    for lead, name, tasks in leads(comparison["categories"]):
        print(f"{lead:+6.1f}  {name} ({tasks} tasks)")
    print(tokens(a))
    print(tokens(b))


if __name__ == "__main__":
    main()
