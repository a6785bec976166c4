import random
from collections import Counter

import pytest
from tiny import conversations, untrained

from chinwag.core.corpus import Conversation
from chinwag.core.recipe import DataOptions, TrainOptions
from chinwag.trainers.batches import plan_epoch
from chinwag.trainers.prepare import Split, make_examples, split, windows


def numbered(count, start=0):
    return [Conversation((f"Post {i}?", f"Reply {i}.")) for i in range(start, start + count)]


@pytest.mark.parametrize("join", [False, True])
def test_each_reply_is_learnt_once_after_its_own_history(join):
    rng = random.Random(0)
    for _ in range(200):
        turns = tuple(map(str, range(rng.randint(2, 25))))
        learn = tuple(rng.random() < 0.7 for _ in turns)
        options, learnt = DataOptions(turns=rng.randint(2, 10), join=join), []
        for dialogue in windows(Conversation(turns, learn), options):
            assert len(dialogue.turns) < options.turns
            for position, text in dialogue.replies:
                assert position and dialogue.turns[:position] == turns[: int(text)][-position:]
                learnt.append(text)
        assert learnt == [turn for turn in turns[1:] if learn[int(turn)]]


def test_duplicates_do_not_straddle_the_split_whatever_their_case_or_corpus():
    shouted = [Conversation(tuple(t.upper() + "!" for t in each.turns)) for each in numbered(100)]
    parts = split([numbered(100) * 2, shouted], DataOptions(validation=0.2))
    trained = {each.turns[0].lower().strip("!") for corpus in parts.train for each in corpus}
    held = {each.turns[0].lower().strip("!") for each in parts.validation}
    assert (len(trained), len(held), len(parts.validation)) == (80, 20, 20)
    assert not trained & held


def test_one_long_conversation_can_still_be_validated():
    turns = tuple(f"Turn {i}" for i in range(300))
    parts = split([[Conversation(turns)]], DataOptions())
    replies = [turn for each in parts.train[0] + parts.validation for turn in each.turns[1:]]
    assert parts.validation and sorted(replies) == sorted(turns[1:])


def test_skipped_turns_part_their_conversation():
    marked = Conversation(("a", "b", "[name]", "c", "d"))
    parts = split([[marked, *numbered(30)]], DataOptions(skip=r"\["))
    kept = {each.turns for each in parts.train[0] + parts.validation}
    assert kept - {each.turns for each in numbered(30)} == {("a", "b"), ("c", "d")}


def examples(corpora, weights, *changes):
    codec = untrained("chat", "data.drop_history=0", *changes).responder.bundle.codec
    return make_examples(Split(corpora, corpora[0][:1]), weights, codec, False, 0)


def test_repeated_replies_are_capped():
    corpus = [Conversation((turns[0], "So, pets!")) for turns in conversations()]
    assert len(examples([corpus], [1], "data.max_repeats=7").train.positions) == 7


def test_weights_say_how_often_an_epoch_takes_each_corpus():
    data = examples([numbered(400), numbered(400, 400), numbered(400, 800)], [1, 3, 0.25])
    plan = plan_epoch(data, TrainOptions(batch_size=32), 0, 0)
    taken = Counter(row // 400 for batch in plan for row in batch.tolist())
    assert (taken[0], taken[1]) == (400, 1200) and 70 < taken[2] < 130
    assert set(sorted(map(len, plan))[1:]) == {32}
