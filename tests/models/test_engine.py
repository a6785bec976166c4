import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from tiny import conversations, untrained

from chinwag.core import Registry, UserError, hookimpl

HISTORIES = [turns[: 1 + i % 3] for i, turns in enumerate(conversations(7, seed=3))]


@pytest.fixture(scope="module", params=["taja", "vhcra", "chat"])
def engine(request):
    return untrained(request.param, "decoding.max_tokens=6", "decoding.samples=4")


@pytest.mark.parametrize("strategy", ["greedy", "beam", "sample"])
def test_a_batch_equals_single_replies(engine, strategy):
    together = engine.reply_batch(HISTORIES, seed=1, strategy=strategy)
    alone = [engine.reply(history, seed=1, strategy=strategy) for history in HISTORIES]
    assert [each.text for each in together] == [each.text for each in alone]
    for one, other in zip(together, alone, strict=True):
        assert one.score == pytest.approx(other.score, abs=1e-3)
        assert [w for w, _ in one.attention["words"]] == [w for w, _ in other.attention["words"]]


def test_seeds_repeat_and_differ_and_threads_change_nothing(engine):
    def reply(seed):
        return engine.reply(HISTORIES[0], seed=seed).text

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(reply, range(8))) == [reply(seed) for seed in range(8)]
    assert len({reply(seed) for seed in range(8)}) > 1


def test_scores_are_deterministic_and_independent_of_their_neighbours(engine):
    replies = ["So, pets!", "Well, go on. " * 30, "", "zzqx"]
    scores = engine.score(HISTORIES[1], replies)
    assert scores == engine.score(HISTORIES[1], replies)
    assert scores == pytest.approx([engine.score(HISTORIES[1], [r])[0] for r in replies], rel=1e-4)
    assert scores[1] < engine.score(HISTORIES[1], ["Well, go on. " * 20])[0] < 0  # none is cut
    assert engine.score(HISTORIES[1], []) == []


def test_a_replys_log_probability_is_its_score():
    engine = untrained("taja", "decoder.topic_bias=true")
    reply = engine.reply(HISTORIES[0], seed=0, samples=200, max_tokens=3, temperature=5, top_p=1)
    complete = [each for each in [reply, *reply.candidates] if each.complete]
    plain = [each for each in complete if each.text.replace(" ", "").isalpha()]
    assert plain
    expected = [each.log_prob for each in plain]
    assert engine.score(HISTORIES[0], [r.text for r in plain]) == pytest.approx(expected, abs=1e-3)


def test_a_reply_explains_itself(engine):
    reply = engine.reply(["Well, go on.", "I like cat and dog."], seed=0)
    words, weights = zip(*reply.attention["words"], strict=True)
    assert "".join(words) == "well, go on.\ni like cat and dog.\n"
    assert sum(weights) == pytest.approx(1, abs=1e-4)
    assert reply.text not in [each.text for each in reply.candidates]
    assert (
        (reply.topic is not None) == bool(reply.topic_words) == (engine.responder.name != "vhcra")
    )


def test_any_text_gets_a_clean_reply(engine):
    rng = random.Random(0)
    alphabet = [
        "zzqx",
        "🦄",
        " ",
        "\n",
        "\x00",
        "\x1b[31m",
        "<unk>",
        "<phone>",
        "\ud800",
        "é",
        "cat",
    ]
    odd = [["".join(rng.choices(alphabet, k=rng.randrange(9)))] for _ in range(25)]
    for reply in engine.reply_batch([[], ["zzqx 🦄"], ["cat " * 2000], *odd], seed=0):
        assert reply.text.strip() and "<" not in reply.text and reply.text != "…"


def test_two_hundred_turns_give_no_empty_reply_and_no_loop():
    engine, history = untrained("vhcra", "decoding.max_tokens=5"), []
    for _ in range(200):
        history.append("I like cat.")
        text = engine.reply(history, seed=0, strategy="greedy").text
        assert text.strip() and text not in history[-100:]
        history.append(text)


def test_a_plugin_can_veto_candidates_and_rerank_them():
    class Plugin:
        @hookimpl
        def veto_reply(self, text):
            return "pets" if "cat" in text.lower() else None

        @hookimpl
        def register_rerankers(self):
            return {"long": lambda _, histories, replies: [list(map(len, r)) for r in replies]}

    engine = untrained("chat", plugins=[Plugin()])
    options = {"seed": 0, "samples": 60, "top_k": 0, "top_p": 1, "temperature": 5, "max_tokens": 8}

    def texts(**more):
        reply = engine.reply(HISTORIES[0], **options, **more)
        return [each.text.lower() for each in [reply, *reply.candidates] if each.complete]

    assert any("cat" in text for text in texts(filters=False))
    assert not any("cat" in text for text in texts())
    lengths = list(map(len, texts(reranker="long", rerank_weight=1e6, length_penalty=0)))
    assert len(set(lengths)) > 1 and lengths == sorted(lengths, reverse=True)


@pytest.mark.parametrize(
    ("text", "vetoed"),
    [
        ("Call <phone>.", True),
        ("My name is (user 1 name).", True),
        ("I am [your name].", True),
        ("Caf\ufffd", True),
        ("i like CAT", True),
        ("My name is Ann (for short). I <3 users.", False),
    ],
)
def test_placeholders_and_echoes_are_vetoed(text, vetoed):
    assert bool(Registry().hook.veto_reply(history=["I like cat."], text=text)) == vetoed


def test_anti_lm_subtracts_the_score_with_no_history(engine):
    options = {"reranker": "anti-lm", "rerank_weight": 0.5, "length_penalty": 0}
    reply = engine.reply_batch(HISTORIES, seed=0, **options)[-1]
    (alone,) = engine.score([], [reply.text])
    assert reply.score == pytest.approx(reply.log_prob - 0.5 * alone, abs=1e-3)


def test_avoided_replies_are_not_given(engine):
    first = engine.reply(HISTORIES[0], seed=0, strategy="greedy").text
    assert engine.reply(HISTORIES[0], seed=0, strategy="greedy", avoid=[first]).text != first


@pytest.mark.parametrize(
    ("history", "options", "message"),
    [
        ("Hi", {}, "list of strings"),
        ([1], {}, "list of strings"),
        (["x" * 10_001], {}, "limit is 10,000"),
        (["Hi"], {"beam_sise": 2}, "Did you mean 'beam_size'"),
        (["Hi"], {"strategy": "best"}, "strategy"),
        (["Hi"], {"min_tokens": 99}, "above max_tokens"),
        (["Hi"], {"reranker": "antilm"}, "Did you mean 'anti-lm'"),
    ],
)
def test_mistakes_are_named(engine, history, options, message):
    with pytest.raises(UserError, match=message):
        engine.reply(history, **options)


def test_replying_makes_no_tensor_on_the_default_device(engine):
    expected = [each.text for each in engine.reply_batch(HISTORIES, seed=0)]
    scores = engine.score(HISTORIES[2], expected)
    with torch.device("meta"):
        assert [each.text for each in engine.reply_batch(HISTORIES, seed=0)] == expected
        assert engine.score(HISTORIES[2], expected) == scores
