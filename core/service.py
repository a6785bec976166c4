"""What an adapter talks to: conversations, commands and batching behind one method."""

import asyncio
import logging
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakValueDictionary

from chinwag.core import commands
from chinwag.core.batching import Batcher, Request
from chinwag.core.commands import Answer
from chinwag.core.engine import MAX_CHARACTERS, Engine
from chinwag.core.errors import UserError
from chinwag.core.responder import Reply
from chinwag.core.settings import Settings
from chinwag.core.store import Conversation, Store, StoreError

APOLOGY = "Sorry, I could not answer that. Please try saying it another way."
_SCRUB_REST = 9
"""Scrubbing holds up every chat, so each is followed by this many times as long without one."""

log = logging.getLogger(__name__)


class _ModelFailure(Exception):
    """Its cause is whatever the model raised."""


class Service:
    """Making one loads the model. After that, use it from one event loop."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        *,
        model: str | None = None,
        plugins: Sequence[object] = (),
        seed: int | None = None,
    ) -> None:
        self.store = store
        self._chat = settings.chat
        self._options = settings.decoding
        self._plugins = plugins
        self._seed = seed
        self._batcher = Batcher()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._next_scrub = 0.0
        self.engine = self._load(self._chat.model if model is None else model)

    async def respond(
        self,
        chat: str,
        text: str,
        *,
        thread: str = "",
        operator: bool = False,
        record: Callable[[Answer], object] | None = None,
    ) -> Answer:
        """Answer a message or a command. Call it from many tasks at once to get batching.

        A chat's messages are answered in the order of the calls, and a cancelled call stores
        nothing. Only the `operator` may change the model and its options. `record` is called
        inside the transaction that stores the exchange, for an adapter that keeps a queue.
        """
        async with self._locks.setdefault(chat, asyncio.Lock()):
            try:
                answer = await commands.run(self, Conversation(chat, thread), text, operator)
            except StoreError:
                raise
            except UserError as error:
                answer = Answer(str(error), "refusal")
            except _ModelFailure as failure:
                answer = _apologise(failure.__cause__ or failure, operator)
            with self.store.transaction():
                if answer.change:
                    answer.change()
                if record:
                    record(answer)
            return answer

    def turns(self, conversation: Conversation) -> list[str]:
        """Enough of a conversation's last turns to fill the context window."""
        exchanges = self.store.recent(conversation, self._chat.context_turns // 2 + 1)
        # An overlong reply must not make the engine refuse every later message.
        return [turn[:MAX_CHARACTERS] for each in exchanges for turn in (each.message, each.reply)]

    async def reply(self, turns: Sequence[str], avoid: Sequence[str] = ()) -> Reply:
        window = turns[-self._chat.context_turns :]
        request = Request(self.engine, window, self._options | {"seed": self._seed}, avoid)
        try:
            return await self._batcher.reply(request)
        except UserError:
            raise
        except Exception as error:
            raise _ModelFailure from error

    def decoding(self) -> dict[str, Any]:
        """Every decoding option, with the value in force."""
        return self.engine.decoding(**self._options).model_dump()

    def set_option(self, key: str, value: str | None) -> None:
        """Override a decoding option in every conversation, or with None use the model's own."""
        options = {k: v for k, v in (self._options | {key: value}).items() if v is not None}
        self.engine.decoding(**options)
        self._options = options

    async def switch_model(self, model: str) -> None:
        try:
            self.engine = await asyncio.to_thread(self._load, model)
        except UserError:
            raise
        except Exception as error:
            raise _ModelFailure from error

    async def scrub(self) -> None:
        """`Store.scrub`, spaced out so that repeating it cannot stall other chats."""
        while (wait := self._next_scrub - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        start = time.monotonic()
        try:
            self.store.scrub()
        finally:
            self._next_scrub = time.monotonic() + _SCRUB_REST * (time.monotonic() - start)

    def _load(self, model: str | None) -> Engine:
        engine = Engine.load(model, device=self._chat.device, plugins=self._plugins)
        engine.decoding(**self._options)
        return engine


def _apologise(error: BaseException, operator: bool) -> Answer:
    name = type(error).__name__
    if operator:
        return Answer(f"The model failed: {name}: {error}", "failure")
    # An exception's own text may quote the message, so only its type and place are logged.
    place = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    log.error("The model failed with %s at:\n%s", name, place)
    return Answer(APOLOGY, "failure")
