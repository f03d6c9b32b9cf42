from __future__ import annotations

from server import Server


class Client:
    def __init__(self, server: Server, batch: int = 100) -> None:
        self.contacts: dict[int, str] = {}
        self._server = server
        self._batch = batch
        self._cursor = ""

    def sync(self) -> int:
        fetched = 0
        while True:
            changed, self._cursor = self._server.changes(self._cursor, self._batch)
            if not changed:
                return fetched
            self.contacts.update((contact.id, contact.name) for contact in changed)
            fetched += len(changed)
