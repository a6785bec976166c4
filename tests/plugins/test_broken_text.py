"""Each check of topic providers, readers and recipes can fail."""

import itertools

import numpy as np
import pytest

from chinwag.core.cleaning import MASKS
from chinwag.core.components import Prediction
from chinwag.core.reader import Dialogue, Reader
from chinwag.core.testing import (
    ConformanceError,
    check_reader,
    check_recipe,
    check_tokenizer,
    check_topics,
)
from chinwag.core.tokenizer import MASK, RESERVED, UNKNOWN, Tokenizer
from chinwag.core.topics import Inferred, TopicProvider

FITS = itertools.count(1)


class Letters(Tokenizer):
    fault = None

    def fit(self, texts):
        self.letters = sorted(set("".join(texts)))

    def __len__(self):
        return len(self.letters) + RESERVED * (self.fault != "ids")

    def encode(self, texts):
        ids = {letter: index for index, letter in enumerate(self.letters, RESERVED)}
        masks = () if self.fault == "masks" else MASKS
        return [[MASK] if t in masks else [ids.get(each, UNKNOWN) for each in t] for t in texts]

    def decode(self, ids):
        return (" " if self.fault == "decoding" else "").join(
            self.letters[i - RESERVED] for i in ids
        )

    def pieces(self, text):
        return text.split() if self.fault == "pieces" else list(text)

    def save(self):
        return {"letters": "".join(self.letters[self.fault == "saving" :]).encode()}

    def load(self, files):
        self.letters = list(files["letters"].decode())


class Lengths(TopicProvider):
    fault = None
    count, width = 1, 3

    def fit(self, conversations, seed, progress):
        self.load({"scale": bytes([next(FITS) if self.fault == "seeding" else 1])})

    def infer(self, contexts):
        topics = np.array([len(turns) % 2 for turns in contexts])
        if self.fault == "neighbours":
            topics = topics[::-1] * topics[0]
        if self.fault == "finite":
            topics = topics * [len(turns[0]) // len(turns[0]) for turns in contexts]
        return Inferred(topics, topics[:, None] + 1)

    def save(self):
        return {"scale": bytes([2 if self.fault == "saving" else int(self.vectors.max())])}

    def load(self, files):
        self.words = ["", "even", "odd"]
        width = self.width + (self.fault == "widths")
        self.vectors = files["scale"][0] * np.eye(3, width, -1, np.float32)


class Arrows(Reader):
    fault = None

    def recognises(self, source):
        return self.fault == "recognition" or "->" in source.head

    def read(self, source):
        for line in source.lines():
            post, reply = line.split("->") if self.fault == "damage" else line.partition("->")[::2]
            yield [post, reply] if self.fault == "reading" else Dialogue([post, reply])
            if self.fault == "interleaving":
                self.seen = [*getattr(self, "seen", []), post]
                yield Dialogue(self.seen)


def failed(check, base, fault, *arguments):
    try:
        check(type("Broken", (base,), {"fault": fault}), *arguments)
    except ConformanceError as error:
        assert all(len(each.split("Fix: ")[1]) > 20 for each in error.failures.values())
        return list(error.failures)
    return [None]


@pytest.mark.parametrize("fault", [None, "widths", "neighbours", "finite", "seeding", "saving"])
def test_a_topic_provider_fails_the_check_for_its_fault(fault):
    assert failed(check_topics, Lengths, fault) == [fault]


@pytest.mark.parametrize("fault", [None, "ids", "masks", "decoding", "pieces", "saving"])
def test_a_tokenizer_fails_the_check_for_its_fault(fault):
    assert failed(check_tokenizer, Letters, fault) == [fault]


@pytest.mark.parametrize("fault", [None, "reading", "recognition", "interleaving", "damage"])
def test_a_reader_fails_the_check_for_its_fault(fault, tmp_path):
    (tmp_path / "sample").write_text("Hi->Hello\nTea?->Please\n")
    assert failed(check_reader, Arrows, fault, tmp_path / "sample") == [fault]


def test_a_recipe_that_cannot_train_fails(capsys):
    with pytest.raises(ConformanceError, match="training"):
        check_recipe("vhcra", "decoder.start=['missing']")
    assert "needs 'missing'" in capsys.readouterr().err


def test_a_recipe_that_trains_and_cannot_reply_fails(monkeypatch):
    def step(self, inputs, state, memory):  # training uses `forward` instead
        return Prediction(inputs * np.nan), state

    monkeypatch.setattr("chinwag.plugins.decoders.rnn.RNNDecoder.step", step)
    with pytest.raises(ConformanceError) as caught:
        check_recipe("vhcra", "model.hidden=8", "model.embedding=8", steps=1)
    assert list(caught.value.failures) == ["replying"]
