"""Runs the real command as a subprocess. The benchmarks use this too."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from serving.fake_telegram import TOKEN

FAKE_MODEL = Path(__file__).with_name("fake_model.py")
CHINWAG = [sys.executable, "-c", "from chinwag.core.cli import main; main()"]
WITH_FAKE = [*CHINWAG, "--plugin", str(FAKE_MODEL)]
PATIENCE = 90


def until(condition, explain=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited in vain. {explain()}"
        time.sleep(0.01)
    return result


def run(*arguments, stdin=b"", **variables):
    result = subprocess.run(
        [*WITH_FAKE, *arguments],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env=os.environ | variables,
        timeout=PATIENCE,
    )
    return result.returncode, result.stdout.decode(), result.stderr.decode()


def batches():
    """The histories that reached the fake model, batch by batch."""
    path = Path("batches.jsonl")
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def heard():
    """The messages that reached the fake model."""
    return [history[-1] for batch in batches() for history in batch]


def stored_bytes(folder):
    """Every byte of every file, write-ahead logs included."""
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


def webhook_settings():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    return {"webhook_url": f"http://127.0.0.1:{port}/hook", "webhook_port": port}


class Bot:
    """`chinwag telegram`, pointed at a `FakeTelegram`. `settings` go under `[telegram]`."""

    def __init__(self, telegram, command=WITH_FAKE, **settings):
        self.telegram = telegram
        settings = {"base_url": f"{telegram.url}/bot", "rate_limits": False} | settings
        self.variables = {"TELEGRAM_BOT_TOKEN": TOKEN} | {
            f"CHINWAG_TELEGRAM__{key.upper()}": str(value) for key, value in settings.items()
        }
        direct = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        descriptor, self._log = tempfile.mkstemp(".log", dir=".")
        self.process = subprocess.Popen(
            [*command, "telegram"],
            env=direct | self.variables,
            stdout=descriptor,
            stderr=descriptor,
        )
        os.close(descriptor)

    @property
    def output(self):
        return Path(self._log).read_text(errors="replace")

    def until(self, condition):
        def met():
            running = self.process.poll() is None
            result = condition()
            assert result or running, f"The bot ended.\n{self.output}"
            return result

        return until(met, lambda: self.output)

    def ready(self):
        self.until(lambda: "@WagBot is" in self.output)
        return self

    def replies(self, chat, count):
        """Everything sent to `chat`, once that is at least `count` messages."""
        self.until(lambda: len(self.telegram.sent[chat]) >= count)
        return self.telegram.texts(chat)

    def ask(self, chat, text=None, **fields):
        """Say something, and return the next message that the chat gets."""
        count = len(self.telegram.sent[chat])
        self.telegram.say(chat, text, **fields)
        return self.replies(chat, count + 1)[count]

    def confirmed(self):
        self.until(lambda: not self.telegram.pending)

    def wait(self):
        return self.process.wait(PATIENCE)

    def stop(self):
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.wait()
