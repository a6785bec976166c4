"""Conversations in SQLite. Several processes may share one file; each uses it from one thread."""

import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from chinwag.core.errors import UserError

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"CHWG")
_BUSY_SECONDS = 30
_SCHEMA = (
    # A row with no message marks a reset.
    """CREATE TABLE IF NOT EXISTS exchanges (
        id INTEGER PRIMARY KEY AUTOINCREMENT, chat TEXT NOT NULL, thread TEXT NOT NULL,
        at REAL NOT NULL, message TEXT, reply TEXT, details TEXT NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS by_conversation ON exchanges (chat, thread, id)",
)


class StoreError(UserError):
    """The file cannot be used as a store."""


class Conversation(NamedTuple):
    """A chat, or one of its threads. Each has its own context."""

    chat: str
    thread: str = ""


@dataclass(frozen=True)
class Exchange:
    """A message and its reply."""

    message: str
    reply: str
    details: dict[str, Any] = field(default_factory=dict)
    id: int = 0


class Store:
    """The file at `path`, or memory alone. `schema` makes any tables that an adapter adds."""

    def __init__(self, path: Path | None = None, schema: Sequence[str] = ()) -> None:
        self.path = path
        if path and not path.exists():
            path.touch(mode=0o600)
        with self._explained():
            self._db = sqlite3.connect(path or ":memory:", _BUSY_SECONDS, isolation_level=None)
        try:
            self._prepare(schema)
        except BaseException:
            self.close()
            raise

    def _prepare(self, schema: Sequence[str]) -> None:
        self.execute("PRAGMA secure_delete = ON")
        with self.transaction(durable=True):
            owner, version = self.value("PRAGMA application_id"), self.value("PRAGMA user_version")
            if owner != _APPLICATION_ID and self.value("SELECT count(*) FROM sqlite_master"):
                raise self._damaged("it is another program's database")
            if version > FORMAT:
                raise StoreError(
                    f"{self.path} has store format {version}, and this release reads {FORMAT}. "
                    "Upgrade chinwag, or set CHINWAG_HOME to another folder."
                )
            if self.value("PRAGMA quick_check(1)") != "ok":
                raise self._damaged("it fails SQLite's integrity check")
            for statement in (*_SCHEMA, *schema):
                self.execute(statement)
            self.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            self.execute(f"PRAGMA user_version = {FORMAT}")
        # SQLite does not wait for other processes before this one change, so wait here.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self.execute("PRAGMA journal_mode = WAL")
                return
            except OSError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def close(self) -> None:
        self._db.close()

    def execute(self, sql: str, *values: object) -> list[Any]:
        """Run one statement and return its rows."""
        bound = [v.encode(errors="replace").decode() if isinstance(v, str) else v for v in values]
        with self._explained():
            return self._db.execute(sql, bound).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        """The first column of a statement's first row, or None."""
        rows = self.execute(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[None]:
        """All of the block's changes or none. Never `await` inside one.

        Any commit survives the end of the process. A `durable` one survives a power cut too.
        """
        if self._db.in_transaction:
            yield
            return
        if durable:
            self.execute("PRAGMA synchronous = FULL")
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.execute("COMMIT")
        finally:
            self._db.rollback()
            if durable:
                self.execute("PRAGMA synchronous = NORMAL")

    def recent(self, conversation: Conversation, limit: int) -> list[Exchange]:
        """The last `limit` exchanges since the last reset, oldest first."""
        rows = takewhile(lambda row: row[1] is not None, self._newest(conversation, limit))
        return [Exchange(message, reply, id=id) for id, message, reply in rows][::-1]

    def details(self, exchange: Exchange) -> dict[str, Any]:
        """The details that were stored with one of `recent`'s exchanges."""
        text = self.value("SELECT details FROM exchanges WHERE id = ?", exchange.id)
        return json.loads(text or "{}")

    def add(self, conversation: Conversation, exchange: Exchange) -> None:
        self._insert(conversation, exchange.message, exchange.reply, exchange.details)

    def replace(self, old: Exchange, new: Exchange) -> None:
        self.execute(
            "UPDATE exchanges SET at = ?, message = ?, reply = ?, details = ? WHERE id = ?",
            *(time.time(), new.message, new.reply, json.dumps(new.details), old.id),
        )

    def reset(self, conversation: Conversation) -> None:
        """Hide the exchanges so far from `recent`, until `undo`."""
        self._insert(conversation, None, None, {})

    def is_empty(self, conversation: Conversation) -> bool:
        return not self._newest(conversation, 1)

    def undo(self, conversation: Conversation) -> None:
        """Remove the last exchange or reset."""
        for id, *_ in self._newest(conversation, 1):
            self.execute("DELETE FROM exchanges WHERE id = ?", id)

    def merge(self, chat: str, into: str) -> None:
        self.execute("UPDATE exchanges SET chat = ? WHERE chat = ?", into, chat)

    def erase(self, chat: str) -> None:
        """Delete a chat with all its threads. Traces may stay in the file until `scrub`."""
        self.execute("DELETE FROM exchanges WHERE chat = ?", chat)

    def expire(self, idle_seconds: float) -> bool:
        """Delete the conversations that have been idle for so long, and say if there were any."""
        self.execute(
            """DELETE FROM exchanges WHERE (chat, thread) IN
            (SELECT chat, thread FROM exchanges GROUP BY chat, thread HAVING max(at) < ?)""",
            time.time() - idle_seconds,
        )
        return self.value("SELECT changes()") > 0

    def scrub(self) -> None:
        """Rewrite the file and empty its log, so that no byte of a deleted row is left."""
        # secure_delete is not enough: it misses the copies left when rows move between pages.
        self.execute("VACUUM")
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise UserError(
                "Another program is reading the store, so traces may be left in it. Try again."
            )

    def _newest(self, conversation: Conversation, limit: int) -> list[Any]:
        return self.execute(
            """SELECT id, message, reply FROM exchanges WHERE chat = ? AND thread = ?
            ORDER BY id DESC LIMIT ?""",
            *conversation,
            limit,
        )

    def _insert(
        self, conversation: Conversation, message: str | None, reply: str | None, details: object
    ) -> None:
        self.execute(
            "INSERT INTO exchanges VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            *(*conversation, time.time(), message, reply, json.dumps(details)),
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise OSError(f"Cannot use the conversation store {self.path}: {error}.") from None
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise  # a fault in the statement, not in the file
            raise self._damaged(str(error)) from None

    def _damaged(self, reason: str) -> StoreError:
        return StoreError(
            f"The conversation store {self.path} is damaged: {reason}. "
            "Restore it from a backup, or move it away to start an empty one."
        )
