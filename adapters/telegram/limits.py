"""Keeps within Telegram's limits on sending.

Time counts from the end of a request, so no delay on the way can bunch messages past a limit.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_ALL_PER_SECOND = 30
_GROUP_PER_MINUTE = 20
_TYPING_PER_SECOND = 5
_LONGEST_TEXT = 4096


class Budget:
    """At most `count` requests in any second, first come, first served."""

    def __init__(self, count: int) -> None:
        self._slots = asyncio.Semaphore(count)

    def is_spent(self) -> bool:
        return self._slots.locked()

    @asynccontextmanager
    async def spend(self) -> AsyncIterator[None]:
        await self._slots.acquire()
        try:
            yield
        finally:
            asyncio.get_running_loop().call_later(1, self._slots.release)


class Limits:
    """A chat must send one message at a time."""

    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled
        self._all = Budget(_ALL_PER_SECOND if enabled else 10**9)
        self._typing = Budget(_TYPING_PER_SECOND)
        self._sent: dict[int, deque[float]] = {}

    @asynccontextmanager
    async def message(self, chat: int) -> AsyncIterator[None]:
        if sent := self._sent.get(chat):
            free = max(sent[-1] + 1, sent[0] + 60 if len(sent) >= _GROUP_PER_MINUTE else 0)
            await asyncio.sleep(free - time.monotonic())
        async with self._all.spend():
            try:
                yield
            finally:
                if self._enabled:
                    self._sent.setdefault(chat, deque()).append(time.monotonic())
                    asyncio.get_running_loop().call_later(60 if chat < 0 else 1, self._lapse, chat)

    def has_room_for_typing(self) -> bool:
        """Typing indicators use only what replies leave over, and none of a chat's own budget."""
        return not (self._typing.is_spent() or self._all.is_spent())

    @asynccontextmanager
    async def typing(self) -> AsyncIterator[None]:
        async with self._typing.spend(), self._all.spend():
            yield

    def _lapse(self, chat: int) -> None:
        self._sent[chat].popleft()
        if not self._sent[chat]:
            del self._sent[chat]


def split(text: str) -> tuple[str, str]:
    """As much of `text` as fits in one message, cut between lines or words, and the rest."""
    text = text.strip()
    units = text[:_LONGEST_TEXT].encode("utf-16-le")[: 2 * _LONGEST_TEXT]
    cut = len(units.decode("utf-16-le", "ignore"))
    if cut < len(text):
        gaps = (text.rfind(gap, cut // 2, cut) for gap in "\n ")
        cut = next((gap for gap in gaps if gap > 0), cut)
    return text[:cut], text[cut:]
