"""Telegram as an adapter. Checking its settings imports this module, so the bot comes later."""

import sqlite3

from chinwag.adapters.telegram.database import open_store
from chinwag.adapters.telegram.options import TelegramOptions, read_token
from chinwag.core.adapter import Adapter
from chinwag.core.errors import UserError
from chinwag.core.service import Service
from chinwag.core.store import Store


class TelegramAdapter(Adapter):
    """A Telegram bot that is private by default and loses no message."""

    Options = TelegramOptions  # type: ignore[assignment]

    def open_store(self) -> Store:
        store = open_store(read_token())
        try:
            # An empty database makes a portable lock, which ends with the process.
            self._lock = sqlite3.connect(f"{store.path}.lock", timeout=2)
            self._lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            store.close()
            raise UserError(
                f"Another instance of this bot is running with {store.path}. Stop it first."
            ) from None
        return store

    async def run(self, service: Service) -> None:
        from chinwag.adapters.telegram.bot import run_bot

        await run_bot(service, self.options, read_token())
