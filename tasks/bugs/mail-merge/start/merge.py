from __future__ import annotations

import re
from html import escape

PLACEHOLDER = re.compile(r"\{\{(\w+)(\|raw)?\}\}")


def render(template: str, fields: dict[str, str]) -> str:
    text = template
    for match in PLACEHOLDER.finditer(template):
        name, raw = match.groups()
        text = text.replace(match.group(), fields[name] if raw else escape(fields[name]))
    return text
