import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from tiny import THEMES, arguments, conversations, rows, run, write_corpus

from chinwag.core import Engine, UserError

RECIPES = ["taja", "vhcra", "chat"]
LEARNS = ["model.hidden=32", "model.embedding=32", "train.learning_rate=0.01", "data.max_repeats=0"]


def sets(*changes):
    return [word for change in changes for word in ("--set", change)]


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_trained_model_answers_by_an_earlier_turn(recipe, capsys):
    corpus = write_corpus("corpus.jsonl", conversations(200))
    wider = ["encoders.content.hidden=16"] if recipe == "taja" else []
    more = sets(*LEARNS, *wider, "train.batch_tokens=250", "train.validations=2")
    assert run(*arguments(corpus, "run", recipe, "--steps", 250, *more)) == 0
    said = capsys.readouterr()
    assert not said.out and "->" in said.err and "chinwag chat --model run" in said.err
    engine = Engine.load("run")
    for theme, things in THEMES.items():
        history = [f"I like {things[0]} and {things[1]}.", "Well, go on."]
        assert engine.reply(history, strategy="greedy", seed=0).text == f"So, {theme}!"
    training = [row for row in rows("run") if "loss" in row]
    assert (training[0]["step"], training[-1]["step"]) == (1, 250)
    for name in ("tokens", "seconds"):
        assert [row[name] for row in training] == sorted({row[name] for row in training})
    if recipe == "vhcra":
        assert training[0]["kl_local_weight"] < 0.1 and training[-1]["kl_local_weight"] == 1
        scores = rows("run")[-1]["validation"]
        parts = scores["reconstruction"] + scores["kl_local"] + scores["kl_global"]
        assert scores["nll"] == pytest.approx(parts) and "active_local" in scores


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_trains_on_chinese_pairs_and_answers_a_first_message(recipe):
    things = ["电影", "音乐", "足球", "旅游", "游泳", "跑步", "唱歌"]
    pairs = [[f"你 喜欢 {a} 吗 ？", f"我 喜欢 {b} 。"] for a in things for b in things]
    assert run(*arguments(write_corpus("zh.jsonl", pairs), "run", recipe, "--steps", 2)) == 0
    engine = Engine.load("run")
    text = engine.reply(["你喜欢电影吗？"], seed=0).text
    assert text and " " not in text
    assert engine.score(["你喜欢电影吗？"], [text]) == engine.score(["你 喜欢 电影 吗 ？"], [text])


def test_tokens_counts_each_target_token_once_an_epoch(corpus, capsys):
    assert run(*arguments(corpus, "run", "vhcra", *sets("train.epochs=2", "train.patience=0"))) == 0
    tokens = [row["tokens"] for row in rows("run") if "loss" in row][-1]
    assert tokens % (2 * 11) == 0  # "well , go on . END" and "so , pets ! END"
    assert f"{tokens // 2:,} target tokens" in capsys.readouterr().err


def test_a_turn_too_long_to_chat_with_does_not_end_the_run():
    dialogues = [["cat " * 2600 + turns[0], *turns[1:]] for turns in conversations(20)]
    assert run(*arguments(write_corpus("long.jsonl", dialogues), "run", "vhcra", "--steps", 1)) == 0


def test_the_script_is_the_same_command(corpus):
    script = Path(__file__).parents[2] / "trainers" / "train.py"
    words = arguments(corpus, "one", "vhcra", "--steps", 3)[1:]
    subprocess.run([sys.executable, script, *words], check=True, capture_output=True)
    assert run(*arguments(corpus, "two", "vhcra", "--steps", 3)) == 0
    one, two = (Path(name, "best/weights.safetensors").read_bytes() for name in ("one", "two"))
    assert one == two


def test_a_model_works_when_moved_and_holds_no_path_or_private_detail(tmp_path):
    dialogues = [[*turns, "Call 415-555-0134 or ann@example.org"] for turns in conversations()]
    corpus = write_corpus(tmp_path / "secret-name.jsonl", dialogues)
    assert run(*arguments(corpus, tmp_path / "run", "taja", "--steps", 2)) == 0
    before = Engine.load("run").reply(["I like cat."], seed=0)
    shutil.move("run/best", "elsewhere")
    shutil.rmtree("run")
    Path(corpus).unlink()
    assert Engine.load("elsewhere").reply(["I like cat."], seed=0) == before
    stored = b"".join(path.read_bytes() for path in Path("elsewhere").iterdir())
    for secret in (str(tmp_path), "secret-name", '"0134"', "415-555", "example"):
        assert secret.encode() not in stored


def test_a_damaged_or_newer_model_gets_a_message_that_names_the_cause(corpus):
    assert run(*arguments(corpus, "run", "taja", "--steps", 1)) == 0
    for path in Path("run/best").iterdir():
        whole = path.read_bytes()
        for damage in (lambda: path.write_bytes(whole[: len(whole) // 2]), path.unlink):  # noqa: B023
            damage()
            with pytest.raises(UserError, match=path.name):
                Engine.load("run")
        path.write_bytes(whole)
    path = Path("run/best/manifest.json")
    manifest = json.loads(path.read_text())
    for change, message in [
        ({"format": 2, "novel": True}, "format 2, newer.*Upgrade"),
        ({"files": {"tokenizer./../../x": ""}}, "manifest.json"),
    ]:
        path.write_text(json.dumps(manifest | change))
        with pytest.raises(UserError, match=message):
            Engine.load("run")
    for model, message in [("nowhere", "does not exist"), (corpus, "is a file"), (".", "no model")]:
        with pytest.raises(UserError, match=message):
            Engine.load(model)


@pytest.mark.parametrize(
    "dialogues",
    [
        [["https://example.org/corpus.zip"]],
        [["Hi", "Hello"]] * 500,
        [[f"Hi {i}", "Ok"] for i in range(99)],
    ],
)
def test_a_degenerate_corpus_is_refused_and_leaves_no_folder(dialogues, capsys):
    assert run(*arguments(write_corpus("bad.jsonl", dialogues), "run", "taja")) == 2
    assert "chinwag: " in capsys.readouterr().err and not Path("run").exists()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--device", "tpu"], "Unknown device"),
        (["--device", "cuda:99"], "no device"),
        (["--size", "papre"], "Did you mean 'paper'"),
        (["--minutes", "0"], "--minutes"),
        (["--weights", "1,2"], "--weights"),
        (["--resume"], "no run to resume"),
        (["--from", "bundled"], "leave out --recipe"),
    ],
)
def test_mistakes_exit_with_2_and_the_cause(corpus, capsys, more, message):
    assert run(*arguments(corpus, "run", "vhcra", *more)) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_training_step_makes_no_tensor_on_the_default_device(recipe, corpus, monkeypatch):
    from chinwag.trainers.loop import Loop

    assert run(*arguments(corpus, "one", recipe, "--steps", 3)) == 0
    plain = Loop.run

    def elsewhere(self):
        with torch.device("meta"):
            return plain(self)

    monkeypatch.setattr(Loop, "run", elsewhere)
    assert run(*arguments(corpus, "two", recipe, "--steps", 3)) == 0
    assert rows("two")[-1] == rows("one")[-1]


@pytest.mark.parametrize("recipe", RECIPES)
def test_bfloat16_costs_under_one_percent_of_perplexity(recipe, corpus):
    found = []
    for precision in ("float32", "bfloat16"):
        more = sets(f"train.precision={precision}", "train.validations=1", "train.batch_tokens=200")
        assert run(*arguments(corpus, precision, recipe, "--steps", 25, *more)) == 0
        found.append(rows(precision)[-1]["validation"]["perplexity"])
    assert found[0] != found[1] == pytest.approx(found[0], rel=0.01)


def test_the_taja_papers_optimiser_and_topic_bias_train(corpus):
    more = sets("decoder.topic_bias=true", "train.validations=1")
    assert run(*arguments(corpus, "run", "taja", "--size", "paper", "--steps", 20, *more)) == 0
    losses = [row["loss"] for row in rows("run") if "loss" in row]
    assert losses[-1] < losses[0]
    assert Engine.load("run").reply(["I like cat."], seed=0).topic_words
