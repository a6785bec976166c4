"""The durable queue between Telegram's updates and the bot's replies.

A group that becomes a supergroup gets a new id. Everything stays filed under its first id, and
only the address changes, so no reply that is under way can land in the wrong conversation.
"""

import time
from typing import NamedTuple

from chinwag.core.store import Store

FLOOD_LIMIT = 20
_UPDATE_SECONDS = 2 * 86_400
"""Longer than Telegram repeats an update (a day), and shorter than it reuses ids (a week)."""


class Item(NamedTuple):
    id: int
    chat: int
    topic: int | None
    quote: int | None
    """The message that the answer is a reply to, in a group."""
    text: str
    answer: str | None
    tries: int
    """How often it has gone to the model. Above 1, the process died there."""


class Inbox:
    def __init__(self, store: Store) -> None:
        self._store = store

    def is_new(self, update: int) -> bool:
        """True once for each update's id."""
        return self._inserted("INSERT OR IGNORE INTO updates VALUES (?, ?)", update, time.time())

    def first_time(self, chat: int, kind: str) -> bool:
        """True once for each chat and kind of notice."""
        sql = "INSERT OR IGNORE INTO notices VALUES (?, ?, ?)"
        return self._inserted(sql, chat, kind, time.time())

    def add(
        self,
        chat: int,
        topic: int | None = None,
        sender: int | None = None,
        quote: int | None = None,
        *,
        text: str = "",
        answer: str | None = None,
    ) -> None:
        self._store.execute(
            "INSERT INTO inbox VALUES (NULL, ?, ?, ?, ?, ?, ?, 0)",
            *(chat, topic, sender, quote, text, answer),
        )

    def is_flooded(self, chat: int, sender: int) -> bool:
        """A full chat still has room for one message from a member who has none waiting."""
        [(waiting, own)] = self._store.execute(
            "SELECT count(sender), total(sender = ?) FROM inbox WHERE chat = ?", sender, chat
        )
        return waiting >= FLOOD_LIMIT and own > 0

    def chats(self) -> list[int]:
        """The chats that are waiting, longest first."""
        rows = self._store.execute("SELECT chat FROM inbox GROUP BY chat ORDER BY min(id)")
        return [chat for (chat,) in rows]

    def first(self, chat: int) -> Item | None:
        sql = f"SELECT {', '.join(Item._fields)} FROM inbox WHERE chat = ? ORDER BY id LIMIT 1"
        rows = self._store.execute(sql, chat)
        return Item(*rows[0]) if rows else None

    def count_try(self, item: Item) -> None:
        self._store.execute("UPDATE inbox SET tries = tries + 1 WHERE id = ?", item.id)

    def set_answer(self, item: Item, answer: str) -> None:
        """Note what is left to send. With nothing left, the item is done."""
        if answer.strip():
            sql = "UPDATE inbox SET text = '', answer = ? WHERE id = ?"
            self._store.execute(sql, answer, item.id)
            return
        with self._store.transaction():
            self._store.execute("DELETE FROM inbox WHERE id = ?", item.id)
            if self.first(item.chat) is None:
                sql = "DELETE FROM notices WHERE chat = ? AND kind = 'flood'"
                self._store.execute(sql, item.chat)

    def migrate(self, old: int, new: int) -> None:
        with self._store.transaction():
            if self._inserted("INSERT OR IGNORE INTO migrations VALUES (?, ?)", old, new):
                self._store.merge(str(new), into=str(old))
                # Message ids start again in the new group.
                self._store.execute("UPDATE inbox SET quote = NULL WHERE chat = ?", old)

    def first_id(self, chat: int) -> int:
        return self._store.value("SELECT old FROM migrations WHERE new = ?", chat) or chat

    def address(self, chat: int) -> int:
        return self._store.value("SELECT new FROM migrations WHERE old = ?", chat) or chat

    def prune(self, notice_seconds: float) -> None:
        self._store.execute("DELETE FROM updates WHERE at < ?", time.time() - _UPDATE_SECONDS)
        self._store.execute("DELETE FROM notices WHERE at < ?", time.time() - notice_seconds)

    def _inserted(self, sql: str, *values: object) -> bool:
        self._store.execute(sql, *values)
        return self._store.value("SELECT changes()") > 0
