from __future__ import annotations

from paging import Page, paginate


def results_page(titles: list[str], query: str, number: int, per_page: int = 10) -> Page:
    found = [title for title in titles if query.casefold() in title.casefold()]
    return paginate(found, number, per_page)


def footer(page: Page) -> str:
    return f"Page {page.number} of {page.count}" + (" | Next" if page.has_next else "")
