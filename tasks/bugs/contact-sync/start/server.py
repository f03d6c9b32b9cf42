from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Contact:
    id: int
    name: str
    saved: int


class Server:
    def __init__(self) -> None:
        self._contacts: dict[int, Contact] = {}

    def save(self, contact_id: int, name: str, now: int) -> None:
        self._contacts[contact_id] = Contact(contact_id, name, now)

    def changes(self, cursor: str, limit: int) -> tuple[list[Contact], str]:
        since = int(cursor) if cursor else -1
        newer = [contact for contact in self._contacts.values() if contact.saved > since]
        batch = sorted(newer, key=lambda contact: contact.saved)[:limit]
        return batch, str(batch[-1].saved) if batch else cursor
