"""A responder plugin whose replies show what it was given: `re[TURNS]: LAST MESSAGE`.

Files in the working directory steer it. It waits to load while `hold-load` exists, and waits to
answer "slow" while `hold-reply` exists. It notes each batch in `batches.jsonl`.
"""

import json
import os
import signal
import time
from pathlib import Path

from chinwag.core import UserError, hookimpl

LONG = "🦄" * 3000 + " word" * 1000


def _wait_for(name):
    while Path(name).exists():
        time.sleep(0.01)


class Fake:
    def __init__(self, name):
        from chinwag.core.decoding import Decoding

        self.name = name
        self.decoding = Decoding()

    def reply(self, histories, decoding, seeds):
        with open("batches.jsonl", "a") as log:
            log.write(json.dumps(histories) + "\n")
        return [self._candidates(*each, decoding) for each in zip(histories, seeds, strict=True)]

    def _candidates(self, history, seed, decoding):
        from chinwag.core import Reply

        last = history[-1]
        if last.startswith("slow"):
            _wait_for("hold-reply")
        if last.startswith("boom"):
            raise RuntimeError(f"cannot digest {last}")
        if last == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        text = {
            "long": LONG,
            "lines": "one\ntwo\u2028three",
            "escape": "\x1b[2J[bold]<b>hi</b>[/bold]\x07",
            "seed": str(seed),
            "temperature": str(decoding.temperature),
        }.get(last, f"re[{len(history)}]: {last}")
        words = [(f" {word}", 1 / (2 + index)) for index, word in enumerate(last.split()[:20])]
        about = {
            "topic": 7,
            "topic_words": ["film", "电影"],
            "attention": {"words": [*words, ("\n", 0.01)], "topics": [(" film", 0.9)]},
        }
        texts = [text, "second thought", "third thought"]
        return [Reply(each, -1.0 - rank, **about) for rank, each in enumerate(texts)]

    def score(self, histories, replies):
        return [[-float(len(reply)) for reply in group] for group in replies]


@hookimpl(tryfirst=True)
def load_responder(model):
    _wait_for("hold-load")
    if model == "missing":
        raise UserError("There is no model called missing.")
    return Fake(model)


@hookimpl(wrapper=True)
def veto_reply():
    """The installed filters are not under test here."""
    yield
    return None
