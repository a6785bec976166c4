"""Crashes, outages, floods and rivals."""

import json
import random
import signal
from itertools import groupby
from pathlib import Path

import pytest
from serving.fake_telegram import TOKEN, Refusal, post
from serving.harness import batches, heard, run, until, webhook_settings

from chinwag.core.service import APOLOGY

SECRET = TOKEN.partition(":")[2]
both_modes = pytest.mark.parametrize("mode", [dict, webhook_settings], ids=["polling", "webhook"])


def counted(texts):
    """The fake model's replies, if each turn was stored once and in order."""
    return [f"re[{2 * index + 1}]: {text}" for index, text in enumerate(texts)]


@both_modes
def test_kill_9_loses_nothing_and_stores_nothing_twice(telegram, start, mode):
    rng, settings, chats = random.Random(0), mode(), range(1, 9)
    texts = ["slow", *(f"m{number}" for number in range(11))]
    Path("hold-reply").touch()
    bot = start(**settings)
    for text in texts:
        for chat in chats:
            telegram.say(chat, text)
    bot.confirmed()
    bot.kill()  # Telegram has forgotten them all, and none is answered
    Path("hold-reply").unlink()
    for goal in sorted(rng.sample(range(1, 80), 2)):
        bot = start(**settings)
        bot.until(lambda goal=goal: sum(len(telegram.sent[chat]) for chat in chats) >= goal)
        bot.kill()
    bot = start(**settings)
    bot.until(lambda: all(counted(texts)[-1] in telegram.texts(chat) for chat in chats))
    for chat in chats:
        assert [text for text, _ in groupby(telegram.texts(chat))] == counted(texts)
        assert len(telegram.sent[chat]) <= len(texts) + 2
    assert max(map(len, batches())) > 1


def test_updates_are_told_apart_by_id_even_when_ids_restart_lower(telegram, start):
    bot = start()
    telegram.say(1, "a")
    telegram.faults["getUpdates"].append("drop")
    repeated = telegram.say(1, "b")
    bot.replies(1, 2)
    bot.confirmed()
    bot.stop()
    telegram.deliver(repeated)
    bot = start()
    bot.confirmed()
    calls = telegram.calls["getUpdates"]
    telegram.end_long_poll()
    bot.until(lambda: telegram.calls["getUpdates"] > calls)
    telegram.next_id = 5
    telegram.say(1, "c")
    assert bot.replies(1, 3) == counted("abc")


@both_modes
def test_sigterm_finishes_what_is_in_hand(telegram, start, mode):
    Path("hold-reply").touch()
    bot = start(shutdown_seconds=80, **mode())
    for text in ("slow", "next"):
        telegram.say(1, text)
    bot.confirmed()
    bot.process.terminate()
    bot.until(lambda: "Stopping" in bot.output)
    Path("hold-reply").unlink()
    assert bot.wait() == 0
    assert telegram.texts(1) == counted(["slow", "next"])


def test_faults_are_waited_out_and_logs_hold_no_token_or_text(telegram, start):
    too_many = Refusal(429, retry_after=1)
    telegram.faults["getMe"] += ["drop", "junk"]
    telegram.faults["getUpdates"] += [Refusal(500, f"No route for /bot{TOKEN}"), too_many]
    telegram.faults["sendMessage"] += ["junk", "hang", too_many]
    telegram.faults["sendChatAction"] += [Refusal(400)]
    bot = start(log_level="debug", timeout_seconds=2)
    for text in ("zebra", "boom zebra", "after"):
        telegram.say(1, text)
    bot.until(lambda: "re[3]: after" in telegram.texts(1))
    assert [text for text, _ in groupby(telegram.texts(1))][:2] == ["re[1]: zebra", APOLOGY]
    assert heard().count("boom zebra") == 1
    assert "/bot4242:***/sendMessage" in bot.output
    assert SECRET not in bot.output and "zebra" not in bot.output


def test_a_blocked_or_flooded_chat_holds_up_no_other(telegram, start, monkeypatch):
    monkeypatch.setenv("PTB_TIMEDELTA", "1")  # retry_after's other type
    telegram.refusals = {1: Refusal(403), 2: Refusal(400), 3: Refusal(429, retry_after=3600)}
    for chat in (1, 2, 3):
        telegram.say(chat, "hi")
    texts = [f"m{number}" for number in range(50)]
    admin = {"user": 1087968824, "sender_chat": {"id": -1, "type": "supergroup"}}
    for text in texts:
        telegram.say(-1, f"/chat {text}", **admin)
    telegram.say(-1, "/chat me too", **admin | {"sender_chat": {"id": -7, "type": "channel"}})
    bot = start(shutdown_seconds=0)
    *answered, notice, other = bot.replies(-1, 22)
    assert answered == counted(texts[:20])
    assert "slow down" in notice and other == "re[40]: me too"
    bot.until(lambda: bot.output.count("refused a reply") == 2 and "3600 s" in bot.output)
    assert bot.stop() == 0
    assert telegram.calls["sendMessage"] == 25
    telegram.refusals = {}
    assert start().replies(3, 1) == ["re[1]: hi"]


def test_a_message_that_kills_the_process_is_given_up(telegram, start):
    telegram.say(1, "die")
    telegram.say(2, "innocent")
    assert [start().wait() for _ in range(4)] == [-signal.SIGKILL] * 4
    bot = start()
    assert (bot.replies(1, 1), bot.replies(2, 1)) == ([APOLOGY], ["re[1]: innocent"])


@both_modes
def test_a_revoked_token_ends_the_process(telegram, start, mode):
    bot = start(timeout_seconds=1, **mode()).ready()
    telegram.token = "4242:new"
    telegram.end_long_poll()
    assert bot.wait() == 2
    assert "revoked" in bot.output and SECRET not in bot.output and "Traceback" not in bot.output


@pytest.mark.parametrize("token", ["", "zebra"])
def test_a_missing_or_malformed_token_is_named_but_not_shown(telegram, token):
    variables = {"TELEGRAM_BOT_TOKEN": token, "CHINWAG_TELEGRAM__BASE_URL": telegram.url}
    status, _, err = run("telegram", **variables)
    assert status == 2 and "@BotFather" in err and "zebra" not in err


@both_modes
def test_a_second_instance_ends_one_of_the_two(telegram, start, monkeypatch, tmp_path, mode):
    first = start(timeout_seconds=1, **mode()).ready()
    if mode is dict:
        beside = start()
        assert beside.wait() == 2 and "Another instance" in beside.output
        assert first.ask(1, "hi") == "re[1]: hi"
    monkeypatch.setenv("CHINWAG_HOME", str(tmp_path / "another machine"))
    bots = [first, start()]
    [ended, *_] = until(lambda: [bot for bot in bots if bot.process.poll() is not None])
    assert ended.wait() == 2 and "another instance" in ended.output


def test_the_webhook_takes_only_updates_with_its_secret(telegram, start):
    bot = start(**webhook_settings()).ready()
    url, secret = telegram.webhook["url"], telegram.webhook["secret_token"]
    update = telegram.say(1, "a")
    forged = json.dumps(update | {"update_id": 1})
    assert len(secret) >= 32 and secret not in bot.output
    assert [post(url, forged, wrong) for wrong in (None, "wrong", "é")] == [403] * 3
    assert [post(url, body, secret) for body in ("", "[]", "{}")] == [400] * 3
    assert post(url, json.dumps(update), secret) == 200
    telegram.say(1, "b")
    assert bot.replies(1, 2) == counted("ab")
    assert telegram.allowed_updates == ["message"]


def test_sending_stays_within_the_limits_through_a_proxy(telegram, start):
    telegram.limits = True
    chats = range(1, 41)
    for chat in [*chats, *chats]:
        telegram.say(chat, "hi")
    bot = start(rate_limits=True, proxy=telegram.url)
    assert all(bot.replies(chat, 2) == counted(["hi", "hi"]) for chat in chats)
    assert telegram.breaches == 0
    assert {"getUpdates", "sendMessage"} <= telegram.proxied
