"""The bundled model, as a new user meets it."""

import json
from pathlib import Path

import pytest
from tiny import arguments, run, write_corpus

from chinwag.core import Engine, Registry


@pytest.fixture(scope="module")
def engine():
    return Engine.load()


def test_it_fits_in_16_mb_with_its_card():
    folder = Registry().get("model", "bundled")
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 16_000_000
    assert "Self-dialogue" in (folder / "README.md").read_text(encoding="utf-8")


def test_an_earlier_turn_changes_what_it_expects(engine):
    replies = ["It is a great movie.", "They are a great team."]
    films, sport = (
        engine.score([opening, "Yes, I do.", "What do you think?"], replies)
        for opening in ("Do you like horror movies?", "Do you watch NFL football?")
    )
    assert films[0] - films[1] > sport[0] - sport[1] + 1


def test_it_prefers_a_fitting_reply(engine):
    fitting, odd = engine.score(["Do you have any pets?"], ["I have a dog.", "I have a ticket."])
    assert fitting > odd + 2


def test_unknown_text_gets_a_reply(engine):
    for reply in engine.reply_batch([["zzqx 🦄"], ["你是谁"], []], seed=0):
        assert reply.text.isprintable() and any(map(str.isalpha, reply.text))


def test_its_topics_are_shown(capsys):
    assert run("topics", "--json") == 0
    words = {
        word for each in json.loads(capsys.readouterr().out)["topics"] for word in each["words"]
    }
    assert {"guitar", "quarterback"} <= words


def test_a_folder_called_bundled_is_used_only_when_named(engine):
    assert run(*arguments(write_corpus("corpus.jsonl"), "bundled", "vhcra", "--steps", 1)) == 0
    assert Path("bundled").is_dir()
    scores = [
        each.score(["Hi"], ["Hello"]) for each in (engine, Engine.load(), Engine.load("bundled"))
    ]
    assert scores[0] == scores[1] != scores[2]
