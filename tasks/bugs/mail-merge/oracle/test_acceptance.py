import unittest

from mails import confirmation
from merge import render


class Acceptance(unittest.TestCase):
    def test_the_message_is_quoted_as_written(self) -> None:
        mail = confirmation("customer", "my code {{coupon}} does not work", "SAVE10")
        self.assertIn("my code {{coupon}} does not work", mail)
        self.assertEqual(mail.count("SAVE10"), 1)

    def test_no_field_is_read_as_a_template(self) -> None:
        fields = {"a": "{{b}} {{b|raw}} {{absent}}", "b": "{{a}} {{a|raw}}"}
        for template in ("{{a}}/{{b}}", "{{a|raw}}/{{b|raw}}"):
            self.assertEqual(render(template, fields), fields["a"] + "/" + fields["b"])

    def test_other_characters_stay(self) -> None:
        self.assertEqual(render("p {x} {{a}}", {"a": r"C:\new \1 {0} $a <"}), r"p {x} C:\new \1 {0} $a &lt;")
