"""Empties the inbox. Each waiting chat has one task, so it keeps its order and delays no other."""

import asyncio
import logging

from telegram.error import BadRequest, ChatMigrated, Forbidden

from chinwag.adapters.telegram.api import Api
from chinwag.adapters.telegram.inbox import Inbox, Item
from chinwag.adapters.telegram.limits import split
from chinwag.core.service import APOLOGY, Service

_TYPING_LASTS = 4.5
_TRIES_IN_COMPANY = 2
_TRIES = 4

log = logging.getLogger(__name__)


class Workers:
    def __init__(self, service: Service, api: Api) -> None:
        self._service = service
        self._api = api
        self._inbox = Inbox(service.store)
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self.failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Holds the first error that the bot cannot go on from."""

    async def resume(self) -> None:
        """Take up what the last run left.

        A message may be what killed that run. One that was with the model in several crashes
        goes alone, so that its neighbours are cleared, and in the end gets an apology.
        """
        chats = self._inbox.chats()
        for item in map(self._inbox.first, chats):
            if item is None or item.answer is not None:
                continue
            if item.tries >= _TRIES:
                log.error("Gave up on a message in chat %d after %d crashes.", item.chat, _TRIES)
                self._inbox.set_answer(item, APOLOGY)
            elif item.tries >= _TRIES_IN_COMPANY:
                await self._answer(item)
        self.wake(chats)

    def wake(self, chats: list[int]) -> None:
        for chat in chats:
            if chat not in self._tasks:
                self._tasks[chat] = asyncio.create_task(self._work(chat))

    async def stop(self, seconds: float) -> None:
        """Go on for at most `seconds`. What is left stays in the inbox for the next run."""
        try:
            if self._tasks and seconds:
                await asyncio.wait(self._tasks.values(), timeout=seconds)
            if self._tasks:
                await self._api.stop_sending()
        finally:
            tasks = list(self._tasks.values())
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _work(self, chat: int) -> None:
        try:
            while item := self._inbox.first(chat):
                if item.answer is None:
                    await self._answer(item)
                else:
                    await self._send(item, item.answer)
        except Exception as error:
            if not self.failure.done():
                self.failure.set_exception(error)
        finally:
            del self._tasks[chat]

    async def _answer(self, item: Item) -> None:
        self._inbox.count_try(item)
        answering = asyncio.create_task(
            self._service.respond(
                str(self._inbox.first_id(item.chat)),
                item.text,
                thread=str(item.topic or ""),
                record=lambda answer: self._inbox.set_answer(item, answer.text),
            )
        )
        try:
            # Each indicator is awaited: one that arrived after the reply would linger.
            while not answering.done():
                await self._api.show_typing(self._inbox.address(item.chat), item.topic)
                await asyncio.wait([answering], timeout=_TYPING_LASTS)
            answering.result()
        finally:
            answering.cancel()

    async def _send(self, item: Item, answer: str) -> None:
        part, rest = split(answer)
        address = self._inbox.address(item.chat)
        try:
            await self._api.send(address, item.topic, item.quote, part)
        except (BadRequest, ChatMigrated, Forbidden) as error:
            if isinstance(error, ChatMigrated):
                self._inbox.migrate(item.chat, error.new_chat_id)
                if self._inbox.address(item.chat) != address:
                    return  # and the item comes round again
            log.warning("Telegram refused a reply to chat %d: %s", address, error)
            rest = ""
        self._inbox.set_answer(item, rest)
