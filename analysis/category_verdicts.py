"""Reads `pi-eval compare A B --format jsonl` on standard input, and gives each category's gap with its interval."""

import json
import sys
from collections import defaultdict

import pi_eval

Scores = dict[str, list[float | None]]


def main() -> None:
    categories: dict[str, dict[str, Scores]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    names: dict[str, None] = {}
    for row in map(json.loads, sys.stdin):
        names[row["config"]] = None
        categories[row["category"] or "(none)"][row["config"]][row["id"]].append(row["score"])
    a, b = list(names)[:2]
    print(f"{a} minus {b}, in points. Among many categories, some gaps arise by chance")
    for category, sides in sorted(categories.items()):
        result = pi_eval.compare_scores(sides[a], sides[b], names=[a, b])
        if result.difference is not None and result.interval:
            low, high = (100 * end for end in result.interval)
            print(f"{100 * result.difference:+6.1f} ({low:+.1f} to {high:+.1f})  {category}: {result.verdict}")


if __name__ == "__main__":
    main()
