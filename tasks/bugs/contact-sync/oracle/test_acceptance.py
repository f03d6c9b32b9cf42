import unittest

from client import Client
from server import Server


class Acceptance(unittest.TestCase):
    def setUp(self) -> None:
        self.server = Server()
        self.names = {number: f"name {number}" for number in range(250, 0, -1)}
        for number, name in self.names.items():
            self.server.save(number, name, now=7)

    def test_a_bulk_import_arrives_once(self) -> None:
        for batch in (1, 100, 250):
            client = Client(self.server, batch)
            self.assertEqual([client.sync(), client.sync()], [250, 0])
            self.assertEqual(client.contacts, self.names)

    def test_the_limit_holds(self) -> None:
        self.assertLessEqual(len(self.server.changes("", 100)[0]), 100)

    def test_saved_in_the_second_of_the_last_sync(self) -> None:
        client = Client(self.server)
        client.sync()
        self.server.save(0, "new", now=7)
        self.server.save(30, "changed", now=7)
        self.assertEqual(client.sync(), 2)
        self.assertEqual(client.contacts, {**self.names, 0: "new", 30: "changed"})
