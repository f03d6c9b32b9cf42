from __future__ import annotations

from versions import Version


def offer(installed: str, published: list[str], previews: bool = False) -> str | None:
    best = installed
    for text in published:
        version = Version.parse(text)
        if (previews or not version.labels) and version.rank() > Version.parse(best).rank():
            best = text
    return None if best == installed else best
