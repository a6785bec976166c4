"""Checks for adapters."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from chinwag.core.adapter import Adapter
from chinwag.core.commands import Answer
from chinwag.core.decoding import Decoding
from chinwag.core.hookspecs import hookimpl
from chinwag.core.options import validate
from chinwag.core.responder import History, Reply
from chinwag.core.service import Service
from chinwag.core.settings import Settings
from chinwag.core.testing.checks import require, run_checks

Say = Callable[[str, str], Awaitable[str]]
"""Sends a text as the named user of the chat service, and gives what that user is shown."""
Connect = Callable[[], Any]
"""Makes an asynchronous context manager that gives a `Say`."""


def check_adapter(
    cls: type[Adapter],
    connect: Connect,
    /,
    *,
    local: bool = False,
    patience: float = 20,
    **options: Any,
) -> None:
    """Raise `ConformanceError` unless an adapter keeps its contract. It needs no model.

    `async with connect() as say` is entered before each run of the adapter, and stands in for the
    service's users: `await say(user, text)` gives the text that comes back. A `local` adapter has
    one user, who may be the operator. `patience` is the seconds to wait for answers, or an end.
    """
    checked = validate(cls.Options, options)

    def hold(*messages: tuple[str, str]) -> tuple[list[str], "_Watched"]:
        with TemporaryDirectory() as home, patch.dict(os.environ, CHINWAG_HOME=home):
            adapter = cls("trial", checked)
            with closing(adapter.open_store()) as store:
                service = _Watched(store, Settings(), model="parrot", plugins=[_Parrot()])
                # `asyncio.run` would wait for ever for an adapter that ignores being cancelled.
                with closing(asyncio.new_event_loop()) as loop:
                    talk = _converse(adapter, service, connect, messages, patience)
                    return loop.run_until_complete(talk), service

    def answering() -> None:
        """Give each message to `service.respond`, and send back the answer's `text`. Let
        `CancelledError` end `run`, and tidy up in `finally`."""
        (_, shown), _ = hold(("ann", "tea"), ("ann", "café 你好"))
        require("Heard tea + café 你好." in shown, f"The second answer was {shown!r}.")

    def commands() -> None:
        """Pass on messages that start with "/" as they are: the service answers them."""
        (*_, shown), _ = hold(("ann", "tea"), ("ann", "/reset"), ("ann", "jam"))
        require("Heard jam." in shown, f"After /reset, the answer was {shown!r}.")

    def strangers() -> None:
        """Give `service.respond` a different `chat` for each, and leave `operator` false: the
        operator can load any model on the machine."""
        (*_, shown), service = hold(("ann", "tea"), ("bob", "jam"), ("ann", "pie"))
        require("Heard tea + pie." in shown, f"With a second user, the first was shown {shown!r}.")
        require(not service.had_operator, "A stranger was made the operator.")

    run_checks(cls.__name__, answering, commands, *([] if local else [strangers]))


async def _converse(
    adapter: Adapter,
    service: Service,
    connect: Connect,
    messages: Sequence[tuple[str, str]],
    patience: float,
) -> list[str]:
    async def speak(say: Say) -> list[str]:
        return [await say(user, text) for user, text in messages]

    async with connect() as say:
        running = asyncio.create_task(adapter.run(service))
        speaking = asyncio.create_task(speak(say))
        await asyncio.wait([running, speaking], timeout=patience, return_when="FIRST_COMPLETED")
        ended_early, answered = running.done(), speaking.done()
        running.cancel()
        speaking.cancel()
        await asyncio.wait([running, speaking], timeout=patience)
        stopped = running.done()
    for task in (rest := asyncio.all_tasks() - {asyncio.current_task()}):
        task.cancel()
    if rest:
        await asyncio.wait(rest, timeout=patience)
    require(stopped, "`run` went on after it was cancelled.")
    with suppress(asyncio.CancelledError):
        running.result()
    require(not ended_early, "`run` returned while a user was waiting.")
    require(answered, f"No answer came in {patience:g} seconds.")
    return speaking.result()


class _Watched(Service):
    had_operator = False

    async def respond(self, chat: str, text: str, **keywords: Any) -> Answer:
        self.had_operator |= keywords.get("operator", False)
        return await super().respond(chat, text, **keywords)


class _Parrot:
    """A responder that repeats all that the user has said, and so shows what it was given."""

    name = "parrot"
    decoding = Decoding(filters=False)

    @hookimpl(tryfirst=True)
    def load_responder(self) -> "_Parrot":
        return self

    def reply(self, histories: Sequence[History], *_: Any) -> list[list[Reply]]:
        return [[Reply(f"Heard {' + '.join(history[::2])}.")] for history in histories]
