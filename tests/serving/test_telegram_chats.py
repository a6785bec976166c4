"""What the bot says, and to whom."""

import json
import random
import re
import time

from serving.fake_model import LONG
from serving.fake_telegram import ME, Refusal, units
from serving.harness import heard, run, stored_bytes

from chinwag.adapters.telegram.limits import split

FILE = {"file_id": "f", "file_unique_id": "u", "width": 1, "height": 1}


def quoting(user, **fields):
    chat = {"id": -1, "type": "supergroup"}
    return {"reply_to_message": {"message_id": 1, "date": 1, "chat": chat, "from": user} | fields}


def topic(number):
    return {"message_thread_id": number, "is_topic_message": True}


def test_each_chat_and_topic_has_a_context_that_outlives_the_process(telegram, start):
    bot = start()
    assert [bot.ask(chat, "hi") for chat in (1, 2, 1)] == ["re[1]: hi", "re[1]: hi", "re[3]: hi"]
    assert [bot.ask(-1, "/chat a", **topic(n)) for n in (5, 6)] == ["re[1]: a"] * 2
    assert bot.ask(-1, "/chat b") == "re[1]: b"
    assert bot.ask(-1, "/chat c", message_thread_id=5) == "re[3]: c"  # a thread of replies
    assert [each.get("message_thread_id") for each in telegram.sent[-1]] == ["5", "6", None, None]
    assert json.loads(telegram.sent[-1][0]["reply_parameters"])["allow_sending_without_reply"]
    assert "parse_mode" not in telegram.sent[1][0]
    assert telegram.typing[0] == {"chat_id": "1", "action": "typing"}
    assert telegram.allowed_updates == ["message"]
    assert {"help", "reset", "retry", "why", "forget"} <= set(bot.until(lambda: telegram.menu))
    assert "privacy mode is on" in bot.output
    assert bot.stop() == 0

    telegram.privacy_mode = False
    bot = start()
    assert bot.ask(1, "again") == "re[5]: again"
    assert bot.ask(-1, "/chat d", **topic(5)) == "re[3]: d"
    assert bot.ask(1, "/retry") == "second thought"
    assert "Topic #7" in bot.ask(1, "/why")
    assert "operator" in bot.ask(1, "/model other")
    assert "new conversation" in bot.ask(1, "/reset")
    assert bot.ask(1, "hi") == "re[1]: hi"
    assert "privacy mode" not in bot.output


def test_only_what_is_said_to_the_bot_is_answered(telegram, start):
    bot = start()
    other = {"id": 9, "is_bot": True, "first_name": "Other"}
    for text in ("chatter", "@WagBotFan hi", "/reset@OtherBot", "/weather"):
        telegram.say(-1, text)
    telegram.say(-1, "to another", **quoting(other))
    telegram.say(-1, "topic", **quoting(ME, forum_topic_created={"name": "t", "icon_color": 1}))
    telegram.say(-1, "@WagBot from a bot", **{"from": other})
    telegram.say(-1, "@WagBot from the channel", is_automatic_forward=True)
    telegram.say(-1, "/chat post", kind="channel_post")
    telegram.say(-1, photo=[FILE])
    assert bot.ask(-1, "🦄🦄 @wagbot hello") == "re[1]: 🦄🦄 hello"
    assert bot.ask(-1, "a reply", **quoting(ME)) == "re[3]: a reply"
    admin = {"from": other, "sender_chat": {"id": -1, "type": "supergroup"}}
    assert bot.ask(-1, "/chat@WAGBOT anonymous", **admin) == "re[5]: anonymous"

    telegram.say(1, "/reset", kind="edited_message")
    telegram.say(1, message_auto_delete_timer_changed={"message_auto_delete_time": 60})
    telegram.deliver({"update_id": telegram.next_id + 1, "message": {"text": "no chat"}})
    telegram.next_id += 1
    for _ in range(3):
        telegram.say(1, photo=[FILE], media_group_id="album")
    telegram.say(1, sticker=FILE | {"type": "regular", "is_animated": False, "is_video": False})
    telegram.say(1, photo=[FILE], caption="my cat")
    telegram.say(1, "half \ud83e")
    only_text = ["Sorry, I can only read text."] * 2
    assert bot.replies(1, 4) == [*only_text, "re[1]: my cat", "re[3]: half ?"]

    telegram.say(2, "long")
    telegram.say(2, "end")
    bot.until(lambda: "re[3]: end" in telegram.texts(2))
    assert "".join(telegram.texts(2)[:-1]).replace(" ", "") == LONG.replace(" ", "")


def test_any_text_is_split_into_messages_that_telegram_takes():
    rng = random.Random(0)
    for _ in range(30):
        pieces = ["🦄" * 1500, "é" * 4095, "你" * 700, " " * 5000, "\n", "word "]
        rest = text = "".join(rng.choices(pieces, k=8))
        parts = []
        while rest.strip():
            part, rest = split(rest)
            assert part.strip() and units(part) <= 4096
            parts.append(part)
        assert "".join("".join(parts).split()) == "".join(text.split())


def test_a_private_bot_admits_by_link_and_the_operator_can_revoke(telegram, start, home):
    bot = start(public=False, users=[7], groups=[-1]).ready()
    code = re.search(r"https://t\.me/WagBot\?start=(\w{32})\n", bot.output)[1]
    for text in ("zebra one", "/start zebra", "/help"):
        telegram.say(1, text)
    telegram.say(-2, "/chat zebra", user=7)
    telegram.say(-2, f"/start {code}", user=3)
    assert bot.ask(7, "listed") == "re[1]: listed"
    assert bot.ask(-1, "/chat member", user=1) == "re[1]: member"
    assert "Hello" in bot.ask(2, f"/start {code}")
    assert bot.stop() == 0
    [notice] = telegram.texts(1)
    assert "private" in notice and not telegram.sent[-2] and "group -2" in bot.output
    assert heard() == ["listed", "member"]
    assert b"zebra" not in stored_bytes(home) and code.encode() not in stored_bytes(home)

    bot = start(public=False)
    assert bot.ask(2, "remembered") == "re[1]: remembered"
    assert run("telegram", "guests", **bot.variables)[1].startswith("2\t")
    assert run("telegram", "revoke", "2", **bot.variables)[0] == 0
    assert "private" in bot.ask(2, f"/start {code}")
    brief = bot.variables | {"CHINWAG_TELEGRAM__INVITE_HOURS": "1e-9"}
    for variables, answer in ((brief, "private"), (bot.variables, "Hello")):
        code = run("telegram", "invite", **variables)[1].split("=")[1].strip()
        assert answer in bot.ask(3, f"/start {code}")


def test_forget_erases_the_chat_from_the_database_and_its_log(start, home):
    bot = start()
    bot.ask(-1, "/chat zebra " + "stripes " * 400, **topic(5))
    for text in ("/chat zebra", "/why", "/history", "/reset"):
        bot.ask(-1, text)
    bot.ask(2, "giraffe")
    assert b"zebra" in stored_bytes(home)
    assert "Erased" in bot.ask(-1, "/forget")
    assert b"zebra" not in stored_bytes(home) and b"stripes" not in stored_bytes(home)
    assert bot.ask(2, "still here") == "re[3]: still here"


def test_telegram_conversations_expire_and_named_ones_do_not(start, home):
    run("--conversation", "mine", stdin="giraffe\n")
    bot = start(expire_days=0.3 / 86_400)
    bot.ask(1, "zebra")
    bot.until(lambda: time.sleep(0.1) or b"zebra" not in stored_bytes(home))
    assert bot.ask(1, "hi") == "re[1]: hi"
    assert run("--conversation", "mine", stdin="hi\n")[1] == "re[3]: hi\n"


def test_a_conversation_follows_its_group_to_a_new_id(telegram, start):
    bot = start(public=False, groups=[-1, -2])
    assert [bot.ask(group, "/chat a") for group in (-1, -2)] == ["re[1]: a"] * 2
    telegram.say(-1, migrate_to_chat_id=-101)
    telegram.say(-101, migrate_from_chat_id=-1)
    assert bot.ask(-101, "/chat b") == "re[3]: b"
    telegram.refusals[-2] = Refusal(400, migrate_to_chat_id=-102)
    telegram.say(-2, "/chat b")
    assert bot.replies(-102, 1) == ["re[3]: b"]
    assert bot.ask(-102, "/chat c") == "re[5]: c"
