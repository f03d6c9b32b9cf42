"""Splits a list of results into numbered pages."""


def page_count(total: int, per_page: int) -> int:
    """The number of pages. An empty list still has one page."""
    return total // per_page + 1


def page(items: list, number: int, per_page: int) -> list:
    """The items on a page, counted from 1."""
    if not 1 <= number <= page_count(len(items), per_page):
        raise IndexError(number)
    return items[(number - 1) * per_page : number * per_page]
