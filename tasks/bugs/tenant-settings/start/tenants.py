from __future__ import annotations

from typing import Any

from layers import combine

DEFAULTS: dict[str, Any] = {
    "language": "en",
    "features": ["search"],
    "mail": {"sender": "noreply@example.com", "server": {"host": "localhost", "port": 25}},
    "limits": {"users": 5, "projects": 2},
}


def settings_for(overrides: dict[str, Any]) -> dict[str, Any]:
    return combine(DEFAULTS, overrides)
