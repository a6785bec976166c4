"""These need a CUDA device: `pytest -m gpu`."""

import pytest
import torch
from tiny import arguments, conversations, rows, run, untrained

from chinwag.core import Engine
from chinwag.core.corpus import Conversation
from chinwag.trainers.learner import Learner
from chinwag.trainers.prepare import Split, make_examples
from chinwag.trainers.ranks import Ranks
from chinwag.trainers.state import Checkpoint, State

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
    pytest.mark.parametrize("recipe", ["taja", "vhcra", "chat"]),
]
HISTORIES = [turns[:2] for turns in conversations(5)]


def test_a_gpu_run_learns_and_then_answers_and_resumes_on_a_cpu(recipe, corpus, capsys):
    more = ["--steps", 60, "--set", "train.learning_rate=0.02"]
    assert run(*arguments(corpus, "run", recipe, *more)) == 0
    assert "on cuda" in capsys.readouterr().err
    losses = [row["reconstruction"] for row in rows("run") if "loss" in row]
    assert losses[-1] < 0.7 * losses[0]
    cpu, gpu = (Engine.load("run", device=device) for device in ("cpu", "cuda"))
    replies = [reply.text for reply in gpu.reply_batch(HISTORIES, seed=0, strategy="beam")]
    expected = cpu.score(HISTORIES[0], replies)
    assert gpu.score(HISTORIES[0], replies) == pytest.approx(expected, rel=0.01, abs=0.01)
    assert run("train", corpus, "--out", "run", "--resume", "--steps", 62, "--device", "cpu") == 0


def test_a_step_never_waits_for_the_gpu(recipe):
    bundle = untrained(recipe).responder.bundle
    corpus = [Conversation(tuple(turns)) for turns in conversations()]
    model, state = bundle.model, State(steps=10)
    data = make_examples(Split([corpus], corpus), [1], bundle.codec, model.reads_replies, 0)
    checkpoint = Checkpoint(state, model.state_dict(), {})
    learner = Learner(model, bundle.recipe.train, checkpoint, Ranks(0, 1, torch.device("cuda")))
    batch = torch.arange(20).numpy()
    learner.step(data.train, batch, state)
    torch.cuda.set_sync_debug_mode("error")
    try:
        sums = learner.step(data.train, batch, state)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert sums["loss"].is_cuda and sums["loss"].isfinite()
