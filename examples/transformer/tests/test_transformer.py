import pytest

from chinwag.core.testing import check_decoder, check_encoder, check_recipe
from chinwag_transformer.decoder import TransformerDecoder
from chinwag_transformer.encoder import TransformerEncoder

SMALL = ["model.embedding=16", "model.hidden=24"]


def test_the_encoder_keeps_the_contract():
    check_encoder(TransformerEncoder, reach=2)


def test_the_decoder_keeps_the_contract():
    check_decoder(TransformerDecoder)


@pytest.mark.parametrize("change", ["decoder.use=rnn", "encoders.history.use=rnn"])
def test_each_half_works_with_a_built_in(change):
    check_recipe("transformer", *SMALL, change)


def test_it_trains_in_mixed_precision():
    check_recipe("transformer", *SMALL, "train.precision=bfloat16")


def test_it_learns_what_an_earlier_turn_said():
    engine = check_recipe("transformer", *SMALL, "train.learning_rate=0.01", steps=80)
    for thing, theme in [("soup", "food"), ("golf", "sport"), ("dogs", "pets")]:
        history = [f"I like {thing}.", "Really?", "Yes."]
        reply = engine.reply(history, strategy="beam")
        assert theme in reply.text
        # Search used the cache, and scoring does not.
        assert [reply.log_prob] == pytest.approx(engine.score(history, [reply.text]), abs=1e-3)
