from __future__ import annotations

from typing import Any


def overlay(target: dict[str, Any], layer: dict[str, Any]) -> None:
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(target.get(key), dict):
            overlay(target[key], value)
        else:
            target[key] = value


def combine(base: dict[str, Any], *layers: dict[str, Any]) -> dict[str, Any]:
    combined = dict(base)
    for layer in layers:
        overlay(combined, layer)
    return combined
