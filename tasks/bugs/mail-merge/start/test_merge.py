import unittest

from merge import render


class RenderTest(unittest.TestCase):
    def test_escaping(self) -> None:
        self.assertEqual(render("{{a}} {{a|raw}} {{a}}", {"a": "<b>"}), "&lt;b&gt; <b> &lt;b&gt;")

    def test_missing_field(self) -> None:
        with self.assertRaises(KeyError):
            render("{{a}}", {})
