"""Any choice of built-in parts trains and replies, or is refused before training."""

from itertools import combinations

import pytest
import tiny
import torch

from chinwag.core import Engine, Registry, UserError, hookimpl
from chinwag.core.assembled import AssembledResponder
from chinwag.core.batch import Batch
from chinwag.core.bundle import Bundle
from chinwag.core.codec import Dialogue
from chinwag.core.model import Model
from chinwag.core.recipe import build_recipe, load_recipe
from chinwag.core.wiring import Tables
from chinwag.plugins.decoders.rnn import RNNDecoder

ENCODERS = {  # in a working order: what each needs, and the vector that it provides
    "rnn": (set(), "summary"),
    "topic-words": (set(), None),
    "topic-summariser": ({"topic-words"}, "topic_summary"),
    "global-latent": ({"rnn"}, "global"),
    "context-rnn": ({"rnn"}, "context"),
    "attend": ({"context-rnn"}, "attentional"),
    "local-latent": ({"context-rnn"}, "local"),
}
CHOICES = [each for size in range(len(ENCODERS) + 1) for each in combinations(ENCODERS, size)]


def built_in(kind):
    return [e.name for e in Registry().entries if (e.kind, e.package) == (kind, "chinwag")]


@pytest.fixture(scope="module")
def base():
    return tiny.untrained("taja", "data.join=false").responder.bundle


def test_no_built_in_encoder_is_left_out():
    assert set(ENCODERS) == set(built_in("encoder"))


@pytest.mark.parametrize("decoder", built_in("decoder"))
@pytest.mark.parametrize("attention", built_in("attention"))
def test_every_set_of_encoders(registry, base, attention, decoder):
    trained = 0
    for chosen in CHOICES:
        vectors = [ENCODERS[name][1] for name in chosen if ENCODERS[name][1]]
        over = "topics" if "topic-words" in chosen else "words"
        table = base.recipe.model_dump() | {
            "encoders": {name: {"use": name} for name in chosen},
            "attention": {"words": {"use": attention, "over": over}},
            "decoder": {"use": decoder, "start": vectors or ["summary"], "attention": ["words"]},
        }
        recipe = build_recipe([table], registry)
        if vectors and all(ENCODERS[name][0] <= set(chosen) for name in chosen):
            trains_and_replies(recipe, base.codec, registry)
            trained += 1
        else:
            with pytest.raises(UserError, match=r"\[\S+\] \(\S+\) needs '\w+', which no earlier"):
                Model(recipe, Tables.blank(recipe, registry), registry)
    assert trained > 20


def trains_and_replies(recipe, codec, registry):
    torch.manual_seed(0)
    model = Model(recipe, Tables.of(codec), registry)
    dialogues = [Dialogue(["cat", "dog"], [(1, "dog"), (2, "soup")])]
    examples = codec.encode(dialogues, model.reads_replies)
    losses = model(Batch(examples, model.device))
    (losses.reconstruction + sum(losses.extra.values())).backward()
    for name, parameter in model.named_parameters():
        assert parameter.grad is not None and parameter.grad.isfinite().all(), name
        parameter.data -= 0.05 * parameter.grad
    engine = Engine(AssembledResponder(Bundle(recipe, codec, model.eval()), "test"), registry)
    assert engine.reply(["cat"], strategy="beam", beam_size=2, max_tokens=2, seed=0).log_prob < 0


def test_a_refusal_comes_before_any_fitting(cli, tmp_path):
    data = tiny.write_corpus(tmp_path / "data.jsonl")
    change = "decoder.use=joint-attention"
    status, _, error = cli(*tiny.arguments(data, "run", "vhcra", "--set", change))
    assert status == 2
    assert "[decoder] (joint-attention) needs a table [attention.content]" in error
    assert "Vocabulary" not in error


def test_a_decoder_is_refused_the_turn_that_it_is_to_predict():
    class Peeking(RNNDecoder):
        def __init__(self, options, wiring):
            super().__init__(options, wiring)
            wiring.port("turns", "turns")

    class Plugin:
        @hookimpl
        def register_decoders(self):
            return {"peeking": Peeking}

    registry = Registry([Plugin()])
    recipe = load_recipe("vhcra", registry, changes=["decoder.use=peeking"])
    with pytest.raises(UserError, match="very reply to predict"):
        Model(recipe, Tables.blank(recipe, registry), registry)
