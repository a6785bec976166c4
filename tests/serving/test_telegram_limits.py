"""Pacing, on a clock that jumps whenever everything is waiting."""

import asyncio
import random
import selectors
import time

from chinwag.adapters.telegram.limits import Limits


class Jumping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout or 0
        return super().select(0)


def test_no_limit_is_passed_however_long_requests_take(monkeypatch):
    clock, rng, limits = Jumping(), random.Random(0), Limits(enabled=True)
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    arrivals = {chat: [] for chat in [*range(-3, 0), *range(1, 40)]}

    async def send(chat):
        for _ in range(45 if chat < 0 else 10):
            async with limits.message(chat):
                await asyncio.sleep(rng.random() / 5)
                arrivals[chat].append(clock.now)

    async def send_all():
        await asyncio.gather(*map(send, arrivals))

    with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(clock)) as runner:
        runner.run(send_all())

    def shortest(times, count):
        return round(min(b - a for a, b in zip(times, times[count:], strict=False)), 6)

    assert shortest(sorted(at for times in arrivals.values() for at in times), 30) >= 1
    assert all(shortest(times, 1) >= 1 for times in arrivals.values())
    assert all(60 <= shortest(arrivals[group], 20) < 65 for group in range(-3, 0))
