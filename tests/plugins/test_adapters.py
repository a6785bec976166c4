"""The conformance kit on the built-in adapters and the example, against services of our own."""

import asyncio
import itertools
import json
import os
import socket
import sys
from collections import defaultdict
from contextlib import asynccontextmanager, closing, nullcontext, suppress
from urllib.parse import parse_qsl

import pytest

from chinwag.core import Registry
from chinwag.core.adapter import Adapter
from chinwag.core.testing import ConformanceError, check_adapter


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


def test_the_terminal(registry, monkeypatch, tmp_path):
    @asynccontextmanager
    async def user():
        original, (reading, writing), screen = os.dup(0), os.pipe(), tmp_path / "screen"
        os.dup2(reading, 0)

        async def say(_, text):
            shown = screen.stat().st_size
            os.write(writing, f"{text}\n".encode())
            while screen.stat().st_size == shown:
                await asyncio.sleep(0.005)
            return screen.read_bytes()[shown:].decode()

        with screen.open("w") as stdout, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stdout)
            patch.setattr(sys.stdin, "isatty", lambda: False)
            yield say
        os.close(writing)
        await asyncio.sleep(0.05)  # for the thread that reads to see the end
        os.dup2(original, 0)
        os.close(original)
        os.close(reading)

    check_adapter(registry.get("adapter", "terminal"), user, local=True)


def test_telegram(registry, listener, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "1:test")
    monkeypatch.setattr("chinwag.adapters.telegram.bot.start_logging", lambda *_: None)

    @asynccontextmanager
    async def users():
        updates, inboxes, numbers = asyncio.Queue(), defaultdict(asyncio.Queue), itertools.count(1)

        def message(chat, text):
            sender = {"id": chat, "is_bot": False, "first_name": "A"}
            about = {"message_id": next(numbers), "date": 1, "from": sender, "text": text}
            return about | {"chat": {"id": chat, "type": "private"}}

        async def result(method, fields):
            if method == "getMe":
                return {"id": 1, "is_bot": True, "first_name": "Bot", "username": "test_bot"}
            if method == "getUpdates":
                return [await updates.get()]
            if method == "sendMessage":
                inboxes[int(fields["chat_id"])].put_nowait(fields["text"])
                return message(int(fields["chat_id"]), fields["text"])
            return True

        async def bot_api(reader, writer):
            with closing(writer), suppress(asyncio.IncompleteReadError, asyncio.CancelledError):
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                size = int(head.lower().split("content-length:")[1].split()[0])
                fields = dict(parse_qsl((await reader.readexactly(size)).decode()))
                body = {"ok": True, "result": await result(head.split()[1].split("/")[-1], fields)}
                writer.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(body).encode())

        async def say(user, text):
            chat = ord(user[0])
            updates.put_nowait({"update_id": next(numbers), "message": message(chat, text)})
            return await inboxes[chat].get()

        with closing(await asyncio.start_server(bot_api, sock=listener.dup())):
            yield say

    url = f"http://127.0.0.1:{listener.getsockname()[1]}/bot"
    adapter = registry.get("adapter", "telegram")
    check_adapter(adapter, users, base_url=url, public=True, rate_limits=False)


def irc_users(listener):
    @asynccontextmanager
    async def users():
        bot = asyncio.Future()

        async def welcome(reader, writer):
            # Only the ping calls for an answer.
            writer.write(b":eve!e@h PRIVMSG #room :hi\r\n:eve!e@h PRIVMSG bot :\x01VERSION\x01\r\n")
            writer.write(b"PING :7\r\n")
            await reader.readuntil(b"PONG :7\r\n")
            bot.set_result((reader, writer))

        async def say(user, text):
            reader, writer = await bot
            writer.write(f":{user}!u@h PRIVMSG bot :{text}\r\n".encode())
            line = (await reader.readline()).decode()
            assert line.startswith(f"NOTICE {user} :")
            return line

        with closing(await asyncio.start_server(welcome, sock=listener.dup())):
            yield say
        bot.result()[1].close()

    return users


@pytest.fixture
def check_irc(examples, listener, tmp_path):
    """Checks the example, after a change to its source."""

    def check(old="", new=""):
        source = (examples / "irc.py").read_text()
        assert old in source
        (tmp_path / "irc.py").write_text(source.replace(old, new))
        adapter = Registry([tmp_path / "irc.py"]).get("adapter", "irc")
        check_adapter(adapter, irc_users(listener), port=listener.getsockname()[1])

    return check


def test_the_example_and_that_no_state_is_left(check_irc, home):
    check_irc()
    assert not home.exists()


@pytest.mark.parametrize(
    ("check", "says", "arguments"),
    [
        ("answering", "second answer", "(text, text)"),
        ("commands", "After /reset", "(chat, text.lstrip('/'))"),
        ("strangers", "second user", "('everyone', text)"),
        ("strangers", "made the operator", "(chat, text, operator=True)"),
    ],
)
def test_an_adapter_that_misuses_the_service_fails(check_irc, check, says, arguments):
    with pytest.raises(ConformanceError) as caught:
        check_irc("(chat, text)", arguments)
    assert list(caught.value.failures) == [check]
    assert says in caught.value.failures[check]


class Brief(Adapter):
    async def run(self, service):
        pass


class Mute(Adapter):
    async def run(self, service):
        await asyncio.Future()


class Stubborn(Adapter):
    async def run(self, service):
        with suppress(asyncio.CancelledError):
            await asyncio.Future()
        await asyncio.Future()


@pytest.mark.parametrize(
    ("adapter", "says"), [(Brief, "returned while"), (Mute, "No answer"), (Stubborn, "went on")]
)
def test_an_adapter_that_would_hang_fails_instead(adapter, says):
    with pytest.raises(ConformanceError, match=says):
        check_adapter(adapter, lambda: nullcontext(lambda *_: asyncio.Future()), patience=0.1)
