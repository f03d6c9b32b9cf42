import unittest

from search import footer, results_page


class Acceptance(unittest.TestCase):
    def test_pages_hold_every_result_and_none_is_empty(self) -> None:
        for per_page in (1, 3, 10):
            for total in range(1, 32):
                titles = [f"t{number}" for number in range(total)]
                count = results_page(titles, "t", 1, per_page).count
                pages = [results_page(titles, "t", number, per_page) for number in range(1, count + 1)]
                self.assertTrue(all(page.items for page in pages))
                self.assertEqual([title for page in pages for title in page.items], titles)
                self.assertFalse(pages[-1].has_next)

    def test_no_page_after_the_last(self) -> None:
        with self.assertRaises(LookupError):
            results_page(["t"] * 20, "t", 3)

    def test_no_results(self) -> None:
        self.assertEqual(footer(results_page(["a"], "b", 1)), "Page 1 of 1")
