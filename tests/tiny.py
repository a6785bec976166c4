"""Tiny corpora and models, shared by the tests of models and of training."""

import json
import random
from pathlib import Path

import numpy as np
import torch

from chinwag.core import Engine, Registry
from chinwag.core.assembled import AssembledResponder
from chinwag.core.bundle import Bundle
from chinwag.core.cli import main
from chinwag.core.corpus import Conversation
from chinwag.core.model import Model
from chinwag.core.recipe import load_recipe
from chinwag.core.wiring import Tables
from chinwag.trainers.prepare import Split, fit_codec

THEMES = {
    "pets": ["cat", "dog", "fish", "bird", "horse"],
    "food": ["rice", "soup", "bread", "cake", "beans"],
    "sport": ["golf", "tennis", "chess", "rugby", "darts"],
}
FILLERS = ["Well", "Right", "Good", "Nice", "Fine", "Sure", "Okay"]

_COMMON = ["model.embedding=7", "model.hidden=10", "tokenizer.use=words", "tokenizer.min_count=1"]
_TOPICS = ["topics.topics=3", "topics.words=4", "topics.sweeps=5", "topics.common=0"]
SMALLEST = {
    "taja": [
        *_COMMON,
        *_TOPICS,
        "encoders.content.hidden=3",
        "attention.content.hidden=5",
        "attention.topic.hidden=9",
    ],
    "vhcra": [*_COMMON, "encoders.global.size=3", "encoders.local.size=5"],
    "chat": [
        *_COMMON,
        *_TOPICS,
        "encoders.utterance.hidden=3",
        "encoders.summariser.hidden=5",
        "decoder.hidden=9",
    ],
}


def conversations(count=60, seed=0):
    """The last turn names what the first did, with a turn between that tells nothing."""
    rng = random.Random(seed)
    made = []
    for _ in range(count):
        theme = rng.choice(list(THEMES))
        thing, other = rng.sample(THEMES[theme], 2)
        made.append(
            [f"I like {thing} and {other}.", f"{rng.choice(FILLERS)}, go on.", f"So, {theme}!"]
        )
    return made


def write_corpus(path, dialogues=None):
    lines = [json.dumps({"turns": turns}) for turns in dialogues or conversations()]
    Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return str(path)


def untrained(name, *changes, size="small", plugins=()):
    """An engine over a model with random weights, large enough that every input matters."""
    registry = Registry(plugins)
    recipe = load_recipe(name, registry, size, [*SMALLEST[name], *changes])
    parts = Split([[Conversation(tuple(turns)) for turns in conversations()]], [])
    codec = fit_codec(recipe, parts, registry, 0)
    torch.manual_seed(0)
    model = Model(recipe, Tables.of(codec), registry).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return Engine(AssembledResponder(Bundle(recipe, codec, model), name), registry)


def no_noise(rows, width):
    return np.zeros((rows, width))


def arguments(data, out, recipe, *more):
    changes = [word for change in SMALLEST[recipe] for word in ("--set", change)]
    return ["train", str(data), "--out", str(out), "--recipe", recipe, *changes, *map(str, more)]


def run(*words):
    """The exit status of a command, run in this process."""
    try:
        main([str(word) for word in words])
    except SystemExit as stop:
        return stop.code
    return 0


def rows(out):
    lines = (Path(out) / "metrics.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]
