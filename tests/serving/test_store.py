import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from serving.harness import PATIENCE, stored_bytes

from chinwag.core import UserError
from chinwag.core.store import Conversation, Exchange, Store

CHAT = Conversation("chat")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "store").mkdir()
    return tmp_path / "store" / "chat.db"


def messages(store, conversation=CHAT, limit=1000):
    return [each.message for each in store.recent(conversation, limit)]


def fill(path, count=300):
    with closing(Store(path)) as store, store.transaction():
        for number in range(count):
            store.add(CHAT, Exchange(f"message {number} " * 10, "reply"))


@pytest.mark.parametrize("seed", range(3))
def test_any_operations_leave_what_plain_lists_would_hold(seed):
    rng, store = random.Random(seed), Store()
    lists = {Conversation(c, t): [] for c in ("a", "a/1", "a%", "'; --") for t in ("", "1")}
    for step in range(400):
        conversation = rng.choice(list(lists))
        action = rng.choices(["add", "reset", "undo", "erase"], [12, 2, 4, 1])[0]
        if action == "add":
            text = f"{step} 你好 \0 '\"%"
            store.add(conversation, Exchange(text, "reply"))
            lists[conversation].append(text)
        elif action == "reset":
            store.reset(conversation)
            lists[conversation].append(None)
        elif action == "undo":
            store.undo(conversation)
            del lists[conversation][-1:]
        else:
            store.erase(conversation.chat)
            lists |= {each: [] for each in lists if each.chat == conversation.chat}
        for each, rows in lists.items():
            since = max((i + 1 for i, row in enumerate(rows) if row is None), default=0)
            assert messages(store, each, 4) == rows[since:][-4:]


def test_reading_the_window_takes_no_more_steps_in_a_long_conversation():
    def steps(length):
        store, counted = Store(), []
        for _ in range(length):
            store.add(CHAT, Exchange("message", "reply"))
            store.add(Conversation("other"), Exchange("message", "reply"))
        store._db.set_progress_handler(lambda: counted.append(1), 1)
        store.recent(CHAT, 20)
        return len(counted)

    assert 0 < steps(3000) == steps(30)


def test_a_failed_transaction_changes_nothing():
    store = Store()
    with pytest.raises(KeyError), store.transaction():
        store.add(CHAT, Exchange("lost", "reply"))
        raise KeyError
    assert messages(store) == []


def test_processes_can_create_and_share_one_file(path):
    script = """import sys, pathlib
from chinwag.core.store import *
store = Store(pathlib.Path(sys.argv[1]))
for n in range(50):
    with store.transaction():
        store.add(Conversation(sys.argv[2]), Exchange(str(n), "reply"))"""
    writers = [subprocess.Popen([sys.executable, "-c", script, path, name]) for name in "abcd"]
    assert [writer.wait(PATIENCE) for writer in writers] == [0] * 4
    for name in "abcd":
        assert messages(Store(path), Conversation(name)) == [str(n) for n in range(50)]
    assert path.stat().st_mode & 0o077 == 0


def sql(statement):
    def spoil(path):
        with closing(sqlite3.connect(path)) as db:
            db.execute(statement)

    return spoil


def overwrite_a_page(path):
    data = path.read_bytes()
    path.write_bytes(data[:20480] + b"\xff" * 4096 + data[24576:])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (sql("PRAGMA user_version = 2"), "format 2.*Upgrade"),
        (sql("PRAGMA application_id = 7"), "another program"),
        (lambda path: path.write_text("not a database " * 50), "damaged.*move it away"),
        (lambda path: path.write_bytes(path.read_bytes()[:10_000]), "damaged"),
        (overwrite_a_page, "damaged"),
    ],
)
def test_a_newer_or_damaged_store_is_refused_and_left_as_it_is(path, spoil, cause):
    fill(path)
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(UserError, match=cause) as error:
        Store(path)
    assert str(path) in str(error.value)
    assert path.read_bytes() == before


def test_no_byte_of_an_erased_chat_survives_a_scrub(path):
    rng, store = random.Random(0), Store(path)
    with store.transaction():
        for _ in range(3000):
            chat = f"chat{rng.randrange(8)}"
            store.add(Conversation(chat), Exchange(f"<{chat}>" * rng.choice([1, 9, 900]), "reply"))
            if rng.random() < 0.4:
                store.undo(Conversation(f"chat{rng.randrange(8)}"))
    for number in range(4):
        assert f"<chat{number}>".encode() in stored_bytes(path.parent)
        store.erase(f"chat{number}")
        store.scrub()
        assert f"chat{number}".encode() not in stored_bytes(path.parent)
    assert messages(store, Conversation("chat7"))


def test_only_idle_conversations_expire(monkeypatch):
    store, now = Store(), time.time()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now - 5000)
        store.add(CHAT, Exchange("old", "reply"))
        store.add(Conversation("chat", "idle"), Exchange("old", "reply"))
    store.add(CHAT, Exchange("new", "reply"))
    assert store.expire(1000)
    assert not store.expire(1000)
    assert messages(store) == ["old", "new"]
    assert messages(store, Conversation("chat", "idle")) == []
