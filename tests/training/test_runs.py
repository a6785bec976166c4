"""Runs that can be trusted: interruptions, faults, budgets and several processes."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tiny import arguments, conversations, rows, run, write_corpus
from torch.testing import assert_close

from chinwag.core import Engine
from chinwag.trainers.learner import Learner

SCRIPT = str(Path(__file__).parents[2] / "trainers" / "train.py")
QUICK = ["--set", "train.batch_tokens=100", "--set", "train.validations=3"]


def checkpoint(out):
    return load_file(Path(out, "checkpoint.safetensors"))


def at_step(monkeypatch, step, action):
    plain = Learner.step

    def stepping(self, examples, batch, state):
        if state.step == step:
            action(self)
        return plain(self, examples, batch, state)

    monkeypatch.setattr(Learner, "step", stepping)


@pytest.mark.parametrize(("recipe", "number"), [("vhcra", signal.SIGINT), ("taja", signal.SIGTERM)])
def test_resuming_gives_the_weights_of_an_unbroken_run(recipe, number, corpus, monkeypatch):
    assert run(*arguments(corpus, "whole", recipe, "--steps", 21, *QUICK)) == 0
    at_step(monkeypatch, 3, lambda _: signal.raise_signal(number))  # while KL is being annealed
    assert run(*arguments(corpus, "broken", recipe, "--steps", 21, *QUICK)) == 1
    assert rows("broken")[-1]["step"] == 4
    assert Engine.load("broken").reply(["Hi"]).text
    assert run("train", corpus, "--out", "broken", "--resume") == 0
    assert_close(checkpoint("broken"), checkpoint("whole"), rtol=0, atol=0)
    assert rows("broken")[-1] == rows("whole")[-1]


def test_after_kill_9_the_folder_chats_and_resumes(corpus):
    words = arguments(corpus, "run", "vhcra", "--steps", 150, *QUICK)
    words += ["--set", "train.checkpoint_seconds=0.001"]
    with subprocess.Popen([sys.executable, SCRIPT, *words[1:]], stderr=subprocess.DEVNULL) as child:
        metrics = Path("run/metrics.jsonl")
        while child.poll() is None and not (
            metrics.exists() and metrics.read_text().count("\n") > 4
        ):
            time.sleep(0.01)
        child.send_signal(signal.SIGSTOP)
        assert run(*words, "--resume") == 2  # the folder is in use
        child.kill()
    assert Engine.load("run").reply(["Hi"]).text
    assert run(*words, "--resume", "--steps", 20) == 0
    assert [row["step"] for row in rows("run") if "loss" in row][:6] == [1, 2, 3, 4, 5, 6]


def test_a_full_disk_keeps_the_last_good_checkpoint(corpus, monkeypatch, capsys):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    words = arguments(corpus, "run", "vhcra", "--steps", 9, *QUICK)
    with monkeypatch.context() as patch:
        at_step(patch, 4, lambda _: patch.setattr(os, "fsync", full))
        assert run(*words) == 1
    assert "No space left" in capsys.readouterr().err
    assert not list(Path("run").rglob("*.partial"))
    assert run(*words, "--resume") == 0
    assert "from step 3" in capsys.readouterr().err
    assert [row["step"] for row in rows("run") if "loss" in row] == [1, 3, 6, 9]


def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(corpus, monkeypatch, capsys):
    at_step(monkeypatch, 4, lambda learner: learner.model.bias.data.fill_(torch.nan))
    assert run(*arguments(corpus, "run", "vhcra", "--steps", 9, *QUICK)) == 1
    assert "no longer finite" in capsys.readouterr().err
    assert all(tensor.isfinite().all() for tensor in checkpoint("run").values())
    assert Engine.load("run").score(["Hi"], ["So, pets!"])[0] < 0


def test_an_existing_folder_is_never_overwritten_unasked(corpus, capsys):
    words = arguments(corpus, "run", "vhcra", "--steps", 2)
    assert run(*words) == 0
    Path("run/notes.txt").write_text("mine")
    before = checkpoint("run")
    other = write_corpus("other.jsonl", conversations(seed=1))
    for refused, message in [
        (words, "--resume"),
        (["train", other, "--out", "run", "--resume"], "not the data"),
        ([*words, "--resume", "--set", "model.hidden=11"], "another recipe"),
        (["train", "missing.jsonl", "--out", "run", "--overwrite"], "missing.jsonl"),
        (["train", corpus, "--out", "run/best", "--overwrite"], "not empty"),
        (["train", corpus, "--out", corpus], "is a file"),
    ]:
        assert run(*refused) == 2
        assert message in capsys.readouterr().err
    assert_close(checkpoint("run"), before)
    assert run(*words, "--overwrite", "--seed", 1) == 0
    assert not checkpoint("run")["model/embedding"].equal(before["model/embedding"])
    assert Path("run/notes.txt").read_text() == "mine"


def test_minutes_fit_the_whole_schedule(corpus):
    more = ["--set", "train.epochs=1e9", "--set", "train.patience=0", *QUICK]
    assert run(*arguments(corpus, "run", "vhcra", "--minutes", 0.01, *more)) == 0
    last = [row for row in rows("run") if "loss" in row][-1]
    assert (last["learning_rate"], last["kl_local_weight"]) == (0, 1)


def test_training_stops_early_and_keeps_the_best(corpus, monkeypatch, capsys):
    at_step(monkeypatch, 12, lambda learner: learner.model.bias.data.normal_(std=9))
    more = ["--set", "train.batch_tokens=100", "--set", "train.patience=2"]
    assert run(*arguments(corpus, "run", "taja", *more)) == 0
    assert "stopped improving" in capsys.readouterr().err
    assert len([row for row in rows("run") if "validation" in row]) == 3
    best = load_file("run/best/weights.safetensors")["bias"]
    assert best.std() < checkpoint("run")["model/bias"].std() / 2


EXACT = [
    *("--set", "model.dropout=0", "--set", "train.clip=1e9", "--set", "train.validations=1"),
    *("--set", "train.precision=float32", "--device", "cpu"),
]


def gradients(out):
    """After a few steps, Adam's first moments are a weighted sum of every step's gradients."""
    return {name: each for name, each in checkpoint(out).items() if name.endswith("exp_avg")}


def test_accumulating_gives_the_gradients_of_the_whole_batch(corpus):
    for parts in (1, 3):
        more = ["--steps", 1, "--set", f"train.accumulate={parts}", *EXACT]
        assert run(*arguments(corpus, f"run{parts}", "chat", *more)) == 0
    assert_close(gradients("run3"), gradients("run1"), rtol=1e-4, atol=1e-7)


def test_two_processes_get_one_processs_gradients_with_uneven_batches():
    # Eleven conversations to learn: a batch of five is shared 3 and 2, and one of one, 1 and none.
    dialogues = [[f"{turns[0]} {i}", *turns[1:]] for i, turns in enumerate(conversations(12))]
    more = ["--steps", 3, "--set", "train.batch_size=5", "--set", "train.accumulate=2", *EXACT]
    more += ["--set", "data.drop_history=0"]
    corpus = write_corpus("corpus.jsonl", dialogues)
    assert run(*arguments(corpus, "one", "chat", *more)) == 0
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    launch += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    launch += ["--local-addr", "127.0.0.1", SCRIPT, *arguments(corpus, "two", "chat", *more)[1:]]
    loopback = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    done = subprocess.run(launch, capture_output=True, text=True, env=os.environ | loopback)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("Vocabulary:") == done.stderr.count("Finished") == 1
    assert_close(gradients("two"), gradients("one"), rtol=1e-3, atol=1e-6)
    one, two = ([row for row in rows(out) if "loss" in row] for out in ("one", "two"))
    assert [row["loss"] for row in two] == pytest.approx([row["loss"] for row in one], rel=1e-4)
    assert two[-1]["epochs"] == 1
