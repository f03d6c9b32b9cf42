from __future__ import annotations


def parse(text: str) -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    for line in text.splitlines():
        rule = line.partition("#")[0].strip()
        if rule:
            target, _, needs = rule.partition(":")
            rules.setdefault(target.strip(), []).extend(needs.split())
    return rules
