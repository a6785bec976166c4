"""Runs the model off the event loop. Requests that arrive while it is busy go in one batch."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from chinwag.core.engine import Engine
from chinwag.core.responder import History, Reply

_BATCH = 64


@dataclass(frozen=True)
class Request:
    engine: Engine
    history: History
    options: dict[str, Any]
    """Keyword arguments for `Engine.reply`."""
    avoid: Sequence[str] = ()


class Batcher:
    """First come, first served. A request that fails or is cancelled affects no other."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Request, asyncio.Future[Reply | Exception]]] = []
        self._thread = ThreadPoolExecutor(1)
        self._draining: asyncio.Task[None] | None = None

    async def reply(self, request: Request) -> Reply:
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((request, future))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        result = await future
        if isinstance(result, Exception):
            raise result
        return result

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:_BATCH], self._waiting[_BATCH:]
            requests, futures = zip(*batch, strict=True)
            job = asyncio.wrap_future(self._thread.submit(_answer, requests))
            all_cancelled: asyncio.Future[Any] = asyncio.gather(*futures, return_exceptions=True)
            await asyncio.wait([job, all_cancelled], return_when=asyncio.FIRST_COMPLETED)
            if not job.done():
                # A thread cannot be stopped. Leave this one to finish, and go on with another.
                self._thread.shutdown(wait=False)
                self._thread = ThreadPoolExecutor(1)
                continue
            for future, result in zip(futures, job.result(), strict=True):
                if not future.done():
                    future.set_result(result)


def _answer(requests: Sequence[Request]) -> list[Reply | Exception]:
    alike = defaultdict(list)
    for index, request in enumerate(requests):
        key = index if request.avoid else (request.engine, repr(request.options))
        alike[key].append(index)
    results: dict[int, Reply | Exception] = {}
    for indices in alike.values():
        results.update(zip(indices, _together([requests[i] for i in indices]), strict=True))
    return [results[index] for index in range(len(requests))]


def _together(requests: Sequence[Request]) -> Sequence[Reply | Exception]:
    first, half = requests[0], len(requests) // 2
    try:
        if not half:
            return [first.engine.reply(first.history, avoid=first.avoid, **first.options)]
        return first.engine.reply_batch([each.history for each in requests], **first.options)
    except Exception as error:
        if not half:
            return [error]
    return [*_together(requests[:half]), *_together(requests[half:])]
