"""Calls to the Bot API: passing faults are waited out, and fatal ones are explained.

The library's `Application` and `Updater` are not used. They confirm updates that are only in
memory, keep no order within a chat, and retry fatal errors for ever.
"""

import asyncio
import logging
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

from telegram import Bot, ReplyParameters
from telegram.constants import ChatAction
from telegram.error import (
    BadRequest,
    ChatMigrated,
    Conflict,
    Forbidden,
    InvalidToken,
    RetryAfter,
    TelegramError,
)
from telegram.request import HTTPXRequest
from telegram.warnings import PTBUserWarning

from chinwag.adapters.telegram.limits import Limits
from chinwag.adapters.telegram.options import TelegramOptions
from chinwag.core.errors import UserError

T = TypeVar("T")

UPDATE_KINDS = ["message"]
"""Always sent, because Telegram remembers the last program's choice."""
_CONNECTIONS = 32
_POLL_SECONDS = 25
_TYPING_SECONDS = 2
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 15.0

log = logging.getLogger(__name__)


class Api:
    def __init__(self, token: str, options: TelegramOptions) -> None:
        # The library warns of raw calls, and of `retry_after`'s two types. Both are handled here.
        warnings.filterwarnings("ignore", category=PTBUserWarning)
        self._timeout = timeout = options.timeout_seconds
        try:
            self._clients = [
                HTTPXRequest(size, timeout, timeout, timeout, timeout, proxy=options.proxy)
                for size in (_CONNECTIONS + 8, 2)
            ]
        except RuntimeError:
            raise UserError('A SOCKS proxy needs a package: pip install "httpx[socks]"') from None
        ordinary, polling = self._clients
        self.bot = Bot(token, options.base_url, request=ordinary, get_updates_request=polling)
        self._limits = Limits(options.rate_limits)
        self._connections = asyncio.Semaphore(_CONNECTIONS)

    async def call(self, request: Callable[[], Awaitable[T]]) -> T:
        """Repeat `request` until Telegram accepts it or refuses it for good."""
        pause = _FIRST_PAUSE
        while True:
            try:
                return await request()
            except InvalidToken:
                raise UserError(
                    "Telegram rejected the token: it is wrong or has been revoked. Get a new one "
                    "from @BotFather for TELEGRAM_BOT_TOKEN, and check telegram.base_url if set."
                ) from None
            except Conflict:
                raise second_instance() from None
            except (BadRequest, Forbidden, ChatMigrated):  # BadRequest is a NetworkError too
                raise
            except RetryAfter as error:
                after = error.retry_after
                wait = after.total_seconds() if isinstance(after, timedelta) else after
                log.warning("Telegram asks for a pause of %g s.", wait)
            except TelegramError as error:
                wait, pause = pause, min(2 * pause, _LONGEST_PAUSE)
                # The library appends any page that it cannot parse, which may quote the request.
                reason = error.message.partition(". Parsing")[0]
                log.warning("Cannot reach Telegram (%s). Trying again in %g s.", reason, wait)
            await asyncio.sleep(wait)

    async def updates(self, offset: int | None) -> list[dict[str, Any]]:
        """Confirm the updates before `offset`, and wait for more.

        They come unparsed, because the library drops a whole batch for one that it cannot read.
        """
        # An old offset could confirm unseen updates, since ids restart after an idle week. So it
        # is sent once; without it, Telegram at worst repeats what the inbox already knows.
        offsets = iter([offset])
        return await self.call(
            lambda: self.bot.do_api_request(
                "getUpdates",
                {
                    "offset": next(offsets, None),
                    "timeout": _POLL_SECONDS,
                    "allowed_updates": UPDATE_KINDS,
                },
                read_timeout=_POLL_SECONDS + self._timeout,
            )
        )

    async def send(self, chat: int, topic: int | None, quote: int | None, text: str) -> None:
        reply = ReplyParameters(quote, allow_sending_without_reply=True) if quote else None

        async def request() -> None:
            async with self._limits.message(chat), self._connections:
                await self.bot.send_message(
                    chat, text, message_thread_id=topic, reply_parameters=reply
                )

        await self.call(request)

    async def show_typing(self, chat: int, topic: int | None) -> None:
        """Tried once, briefly, and only if no reply is the later for it."""
        if self._limits.has_room_for_typing():
            with suppress(TelegramError, TimeoutError):
                async with self._limits.typing(), asyncio.timeout(_TYPING_SECONDS):
                    await self.bot.send_chat_action(chat, ChatAction.TYPING, topic)

    async def stop_sending(self) -> None:
        """Let the messages that are on their way arrive, and start no more."""
        await asyncio.gather(*(self._connections.acquire() for _ in range(_CONNECTIONS)))

    async def aclose(self) -> None:
        for client in self._clients:
            await client.shutdown()


def second_instance() -> UserError:
    return UserError(
        "Conflict: another instance is receiving this bot's updates. Stop one of the two, or "
        "revoke the token with @BotFather if the other is not yours."
    )
