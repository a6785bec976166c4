"""Chooses between the prompt and piped input, and answers the latter."""

from __future__ import annotations

import asyncio
import sys
import threading
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING

from chinwag.core.store import Store
from chinwag.core.text import printable

if TYPE_CHECKING:
    from chinwag.core.service import Service


async def converse(start: Callable[[], Service], store: Store, name: str) -> None:
    """Hold the conversation `name`. `start` is slow: it loads the model."""
    if sys.stdin.isatty():
        from chinwag.adapters.terminal.repl import Repl

        await Repl(start, store, name).run()
    else:
        await _answer_lines(start(), name)


async def _answer_lines(service: Service, name: str) -> None:
    failed, number = False, 0
    async for line in _lines():
        number += 1
        if not line.strip():
            continue
        answer = await service.respond(name, line, operator=True)
        text = printable((" " if answer.kind == "reply" else " | ").join(answer.text.splitlines()))
        sys.stdout.buffer.write(f"{text}\n".encode())
        sys.stdout.buffer.flush()
        if answer.kind in ("refusal", "failure"):
            print(f"chinwag: line {number}: {text}", file=sys.stderr)
        failed |= answer.kind == "failure"
    if failed:
        sys.exit(1)


async def _lines() -> AsyncIterator[str]:
    """Standard input's lines. A thread waits for each, so that a signal need not."""
    loop = asyncio.get_running_loop()
    # Not `sys.stdin`: Python would wait at exit for the lock that the thread holds on it.
    stream = open(0, encoding="utf-8-sig", errors="replace", closefd=False)  # noqa: SIM115
    lines: asyncio.Queue[str] = asyncio.Queue()

    def read() -> None:
        line = ""
        try:
            line = stream.readline()
        finally:
            loop.call_soon_threadsafe(lines.put_nowait, line)

    while True:
        threading.Thread(target=read, daemon=True).start()
        if not (line := await lines.get()):
            return
        yield line
