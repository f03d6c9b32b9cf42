import unittest

from client import Client
from server import Server


class SyncTest(unittest.TestCase):
    def test_changes_arrive(self) -> None:
        server = Server()
        client = Client(server, batch=2)
        for second, name in enumerate(["Ida", "Jo", "Kit"]):
            server.save(second, name, now=second)
        self.assertEqual(client.sync(), 3)
        server.save(1, "Joe", now=9)
        self.assertEqual(client.sync(), 1)
        self.assertEqual(client.contacts, {0: "Ida", 1: "Joe", 2: "Kit"})
