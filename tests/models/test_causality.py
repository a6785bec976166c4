"""No prediction sees a later token or turn, except through the posteriors."""

import pytest
import torch
from tiny import untrained
from torch.testing import assert_close

from chinwag.core.batch import Batch
from chinwag.core.corpus import Conversation
from chinwag.core.tokenizer import START
from chinwag.plugins.encoders.latent import Gaussian
from chinwag.trainers.prepare import windows

TURNS = (
    "I like cat and dog.",
    "Well, go on.",
    "I like rice and soup.",
    "Nice, go on.",
    "So, food!",
)
CASES = [("taja",), ("taja", "decoder.topic_bias=true"), ("vhcra",), ("chat",)]


def batch_of(bundle, *conversations):
    options = bundle.recipe.data
    dialogues = [each for turns in conversations for each in windows(Conversation(turns), options)]
    return Batch(bundle.codec.encode(dialogues, bundle.model.reads_replies), bundle.model.device)


def losses(bundle, turns):
    """For each reply, its tokens' losses."""
    torch.manual_seed(0)
    batch = batch_of(bundle, turns)
    return bundle.model(batch).per_token.split(batch.targets.lengths.tolist())


def blind_the_posteriors(model):
    for name, module in model.named_modules():
        if isinstance(module, Gaussian) and name.endswith("posterior"):
            torch.nn.init.zeros_(module.hidden.weight)


@pytest.mark.parametrize("case", CASES, ids=" ".join)
@pytest.mark.parametrize("turn", range(1, len(TURNS)))
def test_changing_the_future_changes_nothing_before_it(case, turn):
    bundle = untrained(*case).responder.bundle
    blind_the_posteriors(bundle.model)
    kept = TURNS[turn].split()[0]
    changed = (*TURNS[:turn], f"{kept} golf tennis darts", *["chess rugby"] * (4 - turn))
    before, after = losses(bundle, TURNS), losses(bundle, changed)
    assert_close(before[: turn - 1], after[: turn - 1])
    assert_close(before[turn - 1][0], after[turn - 1][0])
    assert not torch.allclose(before[turn - 1][:3], after[turn - 1][:3])


def test_the_posteriors_do_see_the_future():
    bundle = untrained("vhcra").responder.bundle
    changed = (*TURNS[:-1], "golf tennis darts")
    assert not torch.allclose(losses(bundle, TURNS)[0], losses(bundle, changed)[0])


@pytest.mark.parametrize("case", CASES, ids=" ".join)
def test_teacher_forcing_has_the_losses_and_gradients_of_stepping(case):
    bundle = untrained(*case).responder.bundle
    model, batch = bundle.model.double(), batch_of(bundle, TURNS[:2], TURNS, TURNS[2:])
    torch.manual_seed(0)
    fast = model(batch).reconstruction
    torch.manual_seed(0)
    memory, state = model.decoder.start(model.encode(batch)[0])
    targets, plain = batch.targets.pad(batch.target_tokens), 0
    previous = torch.full((len(targets),), START)
    for tokens, real in zip(targets.T, batch.targets.mask.T, strict=True):
        log_probs, state, _ = model.step(previous, state, memory)
        plain, previous = plain - log_probs.gather(1, tokens[:, None])[real].sum(), tokens
    assert_close(fast, plain)
    parameters = list(model.parameters())
    assert_close(*(torch.autograd.grad(x, parameters, allow_unused=True) for x in (fast, plain)))


def test_utterance_drop_differs_between_conversations_and_is_off_in_evaluation():
    bundle = untrained("vhcra", "encoders.utterance.utterance_drop=0.5").responder.bundle
    batch = batch_of(bundle, *[TURNS[:2]] * 30)
    torch.manual_seed(0)
    visible = bundle.model.train().encode(batch)[0]["words"].mask
    assert visible.all(1).equal(visible.any(1))  # a dropped turn's words go with it
    assert 5 < visible.all(1).sum() < 25
    assert bundle.model(batch).reconstruction.isfinite()
    assert bundle.model.eval().encode(batch)[0]["words"].mask.all()


def test_word_drop_is_off_in_evaluation():
    plain, dropping = (
        untrained("chat", "model.dropout=0", f"model.word_drop={share}").responder.bundle
        for share in (0, 0.5)
    )
    assert_close(losses(plain, TURNS), losses(dropping, TURNS))
    dropping.model.train()
    assert not torch.allclose(losses(plain, TURNS)[0], losses(dropping, TURNS)[0])
