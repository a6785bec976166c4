import asyncio
import random
from pathlib import Path

import pytest
from serving.harness import FAKE_MODEL, batches, heard, until

from chinwag.core import UserError
from chinwag.core.service import APOLOGY, Service
from chinwag.core.settings import Settings
from chinwag.core.store import Conversation, Store


def make(seed=None, **settings):
    return Service(Store(), Settings(settings), plugins=[FAKE_MODEL], seed=seed)


def talk(service, *lines, chat="chat", operator=True):
    async def answers():
        return [(await service.respond(chat, line, operator=operator)).text for line in lines]

    return asyncio.run(answers())


def at_once(service, messages):
    async def answers():
        return await asyncio.gather(*(service.respond(*each) for each in messages))

    return [answer.text for answer in asyncio.run(answers())]


@pytest.mark.parametrize("turns", [1, 2, 5, 6])
def test_the_model_sees_exactly_the_last_context_turns(turns):
    lines = [f"m{number}" for number in range(8)]
    replies = talk(make(chat={"context_turns": turns}), *lines, "/retry")
    whole = [turn for pair in zip(lines, replies, strict=False) for turn in pair][:-1]
    assert batches()[-2:] == [[whole[-turns:]]] * 2


def test_retry_replaces_the_reply_with_one_not_given_before():
    replies = talk(make(), "hi", "/retry", "/retry", "/history")
    assert replies == [
        "re[1]: hi",
        "second thought",
        "third thought",
        "you: hi\nbot: third thought",
    ]


def test_undo_takes_back_an_exchange_or_a_reset():
    replies = talk(make(), "a", "b", "/undo", "/reset", "c", "/undo", "/undo", "d", "/history 1")
    assert (replies[2], replies[4]) == ("Took back: b", "re[1]: c")
    assert replies[-1] == "you: d\nbot: re[3]: d"


def test_why_explains_the_reply_that_is_now_last():
    why = talk(make(), "seen any films", "other", "/undo", "/why")[-1]
    assert why.splitlines() == [
        "Reply: re[1]: seen any films (-1.00)",
        "Topic #7: film, 电影",
        "Attended words: seen 50% · any 33% · films 25%",
        "Attended topics: film 90%",
        "Runners-up:",
        "• second thought (-2.00)",
        "• third thought (-3.00)",
    ]


def test_set_overrides_the_settings_and_default_goes_back_to_the_model():
    lines = ["/set temperature=2", "/set temperature -1", "/set temperature default"]
    service = make(decoding={"temperature": 0.3})
    assert talk(service, "temperature") == ["0.3"]
    assert [talk(service, line, "temperature")[1] for line in lines] == ["2.0", "2.0", "0.8"]
    assert "filters = true" in talk(service, "/set")[0]


def test_a_model_that_fails_to_load_leaves_the_old_one_and_the_conversation():
    replies = talk(make(), "a", "/model other", "/model missing", "/model", "b")
    assert replies[1] == replies[3] == "The model is other."
    assert (replies[2], replies[4]) == ("There is no model called missing.", "re[3]: b")


def test_a_bad_decoding_setting_is_refused_at_the_start():
    with pytest.raises(UserError, match="Unknown reranker 'nope'"):
        make(decoding={"reranker": "nope"})


def test_only_the_operator_changes_the_model_or_its_options():
    lines = ["/set temperature 2", "/model other", "/help", "temperature"]
    service = make()
    changed, switched, listing, temperature = talk(service, *lines, operator=False)
    assert "operator" in changed and "operator" in switched
    assert "/retry" in listing and "/set" not in listing
    assert temperature == "0.8" and service.engine.responder.name != "other"


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("/rest", "Did you mean '/reset'?"),
        ("/retry", "no reply yet"),
        ("/why", "no reply yet"),
        ("/undo", "nothing to undo"),
        ("/forget it, never mind", "takes nothing after it"),
        ("/history ²", "from 1 to 100"),
        ("/history 0", "from 1 to 100"),
        ("/set temprature 1", "Did you mean 'temperature'?"),
        ("/set min_tokens 500", "above max_tokens"),
        ("  ", "Add a message"),
        pytest.param("x" * 10_001, "The limit is 10,000", id="overlong"),
    ],
)
def test_a_mistake_gets_a_hint_and_changes_nothing(line, hint):
    refusal, reply = talk(make(), line, "hi")
    assert hint in refusal
    assert reply == "re[1]: hi"


def test_text_that_only_looks_like_a_command_is_a_message():
    talk(make(), "/usr/bin is a path", "/chat /reset", "/ 2", "/你好")
    assert heard() == ["/usr/bin is a path", "/reset", "/ 2", "/你好"]


def test_an_overlong_reply_does_not_block_the_conversation():
    assert talk(make(), "x" * 10_000, "hi")[1] == "re[3]: hi"


@pytest.mark.parametrize("seed", range(3))
def test_interleaved_chats_equal_separate_ones(seed):
    rng = random.Random(seed)
    lines = ["seed", "seed", "hello", "boom", "/retry", "/undo", "/reset", "/why", "/forget"]
    messages = [(f"chat{rng.randrange(6)}", rng.choice(lines)) for _ in range(120)]
    together = at_once(make(seed=1), messages)
    assert max(map(len, batches())) > 1
    alone = make(seed=1)
    assert together == [talk(alone, line, chat=chat, operator=False)[0] for chat, line in messages]


def test_waiting_chats_share_a_batch():
    at_once(make(), [(str(number), "hi") for number in range(100)])
    assert list(map(len, batches())) == [64, 36]


def test_a_failing_message_spoils_no_other_and_is_neither_stored_nor_logged(caplog):
    service = make()
    messages = [("a", "hi"), ("b", "boom" + "-private"), ("c", "hi"), ("b", "hi")]
    assert at_once(service, messages) == ["re[1]: hi", APOLOGY, "re[1]: hi", "re[1]: hi"]
    assert "RuntimeError" in caplog.text and "private" not in caplog.text


def test_a_cancelled_reply_is_not_stored_and_does_not_hold_up_the_next():
    service, hold = make(), Path("hold-reply")

    async def scenario():
        slow = asyncio.create_task(service.respond("chat", "slow"))
        await asyncio.to_thread(until, heard)
        slow.cancel()
        return await service.respond("chat", "next")

    hold.touch()
    try:
        assert asyncio.run(scenario()).text == "re[1]: next"
    finally:
        hold.unlink()


def test_an_exchange_is_stored_only_if_the_adapter_records_it():
    def record(answer):
        raise OSError("disk full")

    service = make()
    with pytest.raises(OSError, match="disk full"):
        asyncio.run(service.respond("chat", "hi", record=record))
    assert service.turns(Conversation("chat")) == []
