from __future__ import annotations


class CycleError(Exception):
    pass


def plan(rules: dict[str, list[str]], goals: list[str]) -> list[str]:
    order: list[str] = []
    seen: set[str] = set()

    def visit(target: str) -> None:
        if target in seen:
            raise CycleError(f"{target} depends on itself")
        seen.add(target)
        for need in rules.get(target, []):
            visit(need)
        order.append(target)

    for goal in goals:
        if goal not in seen:
            visit(goal)
    return order
