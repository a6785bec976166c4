"""Invite links, and the people whom they admitted."""

import hashlib
import secrets
import time

from chinwag.core.errors import UserError
from chinwag.core.store import Store


class Guests:
    """Always read from the store, so that another process's changes count at once."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def name_bot(self, username: str) -> None:
        self._store.execute("INSERT OR REPLACE INTO bot VALUES (1, ?)", username)

    def invite(self, hours: float) -> str:
        """A new link. Only its hash is kept, so it can never be shown again."""
        username = self._store.value("SELECT username FROM bot")
        if username is None:
            raise UserError("This bot has not run here yet. Start it with `chinwag telegram`.")
        code = secrets.token_hex(16)
        self._store.execute(
            "INSERT INTO invites VALUES (?, ?)", _hash(code), time.time() + hours * 3600
        )
        return f"https://t.me/{username}?start={code}"

    def redeem(self, code: str, user: int, name: str) -> bool:
        """Admit `user` if the code is good, and say whether it is."""
        now = time.time()
        self._store.execute("DELETE FROM invites WHERE expires <= ?", now)
        if not self._store.value("SELECT 1 FROM invites WHERE hash = ?", _hash(code)):
            return False
        self._store.execute("INSERT OR IGNORE INTO guests VALUES (?, ?, ?)", user, name, now)
        return True

    def revoke(self, users: list[int]) -> None:
        """Remove `users`, and cancel every link, or they could come straight back."""
        with self._store.transaction(durable=True):
            for user in users:
                if user not in self:
                    raise UserError(f"{user} is not a guest. See `chinwag telegram guests`.")
            for user in users:
                self._store.execute("DELETE FROM guests WHERE id = ?", user)
            self._store.execute("DELETE FROM invites")

    def all(self) -> list[tuple[int, str, float]]:
        """Each guest's id, name and time of admission."""
        return self._store.execute("SELECT id, name, at FROM guests ORDER BY at")

    def __contains__(self, user: int) -> bool:
        return bool(self._store.value("SELECT 1 FROM guests WHERE id = ?", user))


def _hash(code: str) -> str:
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()
