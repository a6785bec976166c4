"""Kills `chinwag telegram` at random moments, then counts what was lost, repeated or misplaced.

    python benchmarks/telegram_crash.py --kills 100
    python benchmarks/telegram_crash.py --kills 100 --webhook

It uses the tests' fake server and fake model, whose reply quotes the message that it answers.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from contextlib import chdir, closing
from itertools import groupby
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from serving.fake_telegram import FakeTelegram
from serving.harness import Bot, webhook_settings

from chinwag.adapters.telegram.inbox import FLOOD_LIMIT
from chinwag.core.store import Conversation, Store


def crash(telegram: FakeTelegram, args: argparse.Namespace) -> dict[int, list[str]]:
    """Returns what each chat said."""
    rng = random.Random(args.seed)
    settings = webhook_settings() if args.webhook else {}
    said: dict[int, list[str]] = {chat: [] for chat in range(1, args.chats + 1)}

    def waiting(chat: int) -> int:
        return len(said[chat]) - len(set(telegram.texts(chat)))

    for _ in range(args.kills):
        bot = Bot(telegram, public=True, **settings)
        try:
            bot.ready()
            end = time.monotonic() + rng.uniform(0, 1)
            while time.monotonic() < end:
                chat = rng.choice(list(said))
                if waiting(chat) < FLOOD_LIMIT // 2:
                    said[chat].append(f"m{len(said[chat])}")
                    telegram.say(chat, said[chat][-1])
                time.sleep(0.003)
        finally:
            bot.kill()
    bot = Bot(telegram, public=True, shutdown_seconds=80, **settings)
    try:
        bot.ready().confirmed()
    finally:
        bot.stop()
    return said


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--chats", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--webhook", action="store_true")
    args = parser.parse_args()
    lost = repeated = disordered = misstored = 0
    with tempfile.TemporaryDirectory() as home, chdir(home), closing(FakeTelegram()) as telegram:
        os.environ["CHINWAG_HOME"] = home
        said = crash(telegram, args)
        with closing(Store(next(Path(home).glob("*.db")))) as store:
            for chat, messages in said.items():
                quoted = [text.rpartition(" ")[2] for text in telegram.texts(chat)]
                stored = store.recent(Conversation(str(chat)), 2 * len(messages))
                lost += len(set(messages) - set(quoted))
                repeated += len(quoted) - len(set(quoted))
                disordered += [text for text, _ in groupby(quoted)] != messages
                misstored += [each.message for each in stored] != messages
    print(f"Kills: {args.kills}. Messages: {sum(map(len, said.values()))}.")
    print(f"Lost: {lost}. Replies sent twice: {repeated}.")
    print(f"Chats answered out of order: {disordered}. Chats stored wrongly: {misstored}.")
    sys.exit(1 if lost or disordered or misstored else 0)


if __name__ == "__main__":
    main()
