import unittest

from paging import page, page_count


class Paging(unittest.TestCase):
    def test_counts(self) -> None:
        self.assertEqual([page_count(n, 10) for n in (0, 1, 10, 11, 20)], [1, 1, 1, 2, 2])

    def test_an_empty_list_has_a_first_page(self) -> None:
        self.assertEqual(page([], 1, 10), [])

    def test_no_page_follows_a_full_one(self) -> None:
        with self.assertRaises(IndexError):
            page([1, 2, 3, 4], 3, 2)
