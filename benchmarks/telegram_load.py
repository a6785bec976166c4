"""Replies a second, delay and memory of `chinwag telegram`, against the tests' fake server.

    python benchmarks/telegram_load.py --chats 1000 --messages 50000
    python benchmarks/telegram_load.py --chats 1000 --messages 2000 --limits

Every chat sends its next message as soon as its last is answered. The server runs in this process
and shares the machine's cores with the bot. Memory is read from /proc, so this needs Linux.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from contextlib import chdir, closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from serving.fake_telegram import FakeTelegram
from serving.harness import CHINWAG, WITH_FAKE, Bot

from chinwag.core.service import APOLOGY

LINES = [
    "Hi, how are you today?",
    "Do you have any pets?",
    "I went to the cinema last night and loved the film.",
    "What kind of music do you like?",
    "My sister is visiting next week, so I am cleaning the house.",
    "What do you do for a living?",
    "It has been raining all day here.",
    "I am thinking of learning to cook Italian food.",
]


def resident_megabytes(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def measure(bot: Bot, telegram: FakeTelegram, chats: int, messages: int) -> None:
    rng = random.Random(0)
    asked: dict[int, float] = {}
    delays: list[float] = []
    unsent = iter(range(messages))

    def ask(chat: int) -> None:
        if next(unsent, None) is not None:
            asked[chat] = time.monotonic()
            telegram.say(chat, rng.choice(LINES))

    def answered(chat: int, text: str) -> None:
        delays.append(time.monotonic() - asked[chat])
        ask(chat)

    start = time.monotonic()
    with telegram.changed:
        telegram.on_message = answered
        for chat in range(1, chats + 1):
            ask(chat)
    print("replies  replies/s so far  memory (MB)")
    for tenth in range(1, 11):
        while (done := len(delays)) < messages * tenth // 10:
            bot.until(lambda done=done: time.sleep(0.1) or len(delays) > done)
        rate = done / (time.monotonic() - start)
        print(f"{done:7}  {rate:16.1f}  {resident_megabytes(bot.process.pid):11.0f}", flush=True)
    apologies = sum(telegram.texts(chat).count(APOLOGY) for chat in asked)
    print(f"Delay: median {statistics.median(delays):.2f} s, longest {max(delays):.2f} s.")
    print(f"Apologies: {apologies}. Messages refused for passing a limit: {telegram.breaches}.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--chats", type=int, default=1000)
    parser.add_argument("--messages", type=int, default=50_000)
    parser.add_argument("--limits", action="store_true", help="enforce and obey Telegram's limits")
    parser.add_argument("--fake", action="store_true", help="time everything but the model")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        chdir(home),
        closing(FakeTelegram(args.limits)) as telegram,
    ):
        os.environ["CHINWAG_HOME"] = home
        command = WITH_FAKE if args.fake else CHINWAG
        bot = Bot(telegram, command, public=True, rate_limits=args.limits)
        try:
            measure(bot.ready(), telegram, args.chats, args.messages)
        finally:
            bot.kill()


if __name__ == "__main__":
    main()
