"""Starting from a trained model."""

import json
from pathlib import Path

import pytest
from tiny import arguments, conversations, rows, run, write_corpus

from chinwag.core import Engine


def manifest(out):
    return json.loads(Path(out, "best/manifest.json").read_text())


def test_tuning_starts_from_the_model_and_leaves_it_alone(corpus, capsys):
    assert run(*arguments(corpus, "base", "vhcra", "--steps", 30)) == 0
    before = Engine.load("base").score(["Hi"], ["So, pets!"])
    other = write_corpus("other.jsonl", [turns[::-1] for turns in conversations()])
    assert run("train", other, "--from", "base", "--out", "tuned", "--steps", 20) == 0
    start, *_, end = [row for row in rows("tuned") if "validation" in row]
    assert start["step"] == 0 and end["validation"]["nll"] < start["validation"]["nll"]
    assert manifest("tuned")["files"]["tokenizer.words.json"] in manifest("base")["files"].values()
    assert Engine.load("base").score(["Hi"], ["So, pets!"]) == before
    assert run("train", other, "--from", "base", "--out", "x", "--set", "model.hidden=9") == 2
    assert "would change the network" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("reply", "start"),
    [
        ("yeah i think so, see you at {} then 😂", "bundled"),
        ("Да, думаю, что так. Увидимся в {}.", "chat"),
        ("Ich glaube schon, wir sehen uns dann gegen {} Uhr zuhause.", "chat"),
    ],
)
def test_a_small_corpus_starts_from_the_bundled_model_if_it_knows_the_language(
    reply, start, capsys
):
    corpus = write_corpus("small.jsonl", [[f"{i}?", reply.format(i)] for i in range(30)])
    assert run("train", corpus, "--out", "run", "--steps", 1, "--set", "train.batch_size=2") == 0
    assert manifest("run")["recipe"]["name"] == start
    assert ("starts from the bundled model" in capsys.readouterr().err) == (start == "bundled")
