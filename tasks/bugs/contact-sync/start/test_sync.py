import unittest

from client import Client
from server import Server


class SyncTest(unittest.TestCase):
    def test_changes_arrive(self) -> None:
        server = Server()
        client = Client(server, batch=2)
        for second, name in enumerate(["Bakery", "Dentst", "Garage"]):
            server.save(second, name, now=second)
        self.assertEqual(client.sync(), 3)
        server.save(1, "Dentist", now=9)
        self.assertEqual(client.sync(), 1)
        self.assertEqual(client.contacts, {0: "Bakery", 1: "Dentist", 2: "Garage"})
