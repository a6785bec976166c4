"""Where a run starts: from nothing, from a trained model, or from its own checkpoint."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from chinwag.core import UserError
from chinwag.core.bundle import Bundle
from chinwag.core.corpus import Conversation, load_corpus
from chinwag.core.engine import DEFAULT_MODEL, MAX_CHARACTERS
from chinwag.core.folder import ModelFolder
from chinwag.core.model import Model
from chinwag.core.progress import say
from chinwag.core.recipe import DataOptions, Recipe, TrainOptions, build_recipe, load_recipe
from chinwag.core.registry import Registry
from chinwag.core.wiring import Tables
from chinwag.trainers.prepare import Data, Split, data_hash, fit_codec, make_examples, split
from chinwag.trainers.request import Request
from chinwag.trainers.run import Run
from chinwag.trainers.state import Checkpoint, State

DEFAULT_RECIPE = "chat"
SMALL_CORPUS = 50_000
"""With fewer turns than this, the bundled model is a better start than nothing."""
_MIN_CHARACTERS_PER_TOKEN = 2.7
"""A vocabulary that cuts text finer than this was made for another language."""
_TUNABLE = ("data.", "train.", "decoding.", "model.dropout", "model.word_drop")
_FIXED = ("data.join", "data.separate_vocabularies")


@dataclass(frozen=True)
class Start:
    bundle: Bundle
    data: Data
    checkpoint: Checkpoint
    samples: Sequence[Sequence[str]]
    """Held-out histories, to show replies to."""


def begin(request: Request, run: Run, registry: Registry) -> Start:
    """Check the request, prepare the data and, for a new run, write its first checkpoint."""
    saved = run.read_checkpoint() if request.resume else None
    folder = None
    if saved is not None:
        folder = ModelFolder(str(run.best), registry)
        recipe = _resumed(request, folder)
    elif request.start is not None:
        folder = ModelFolder(request.start, registry)
        recipe = _tuning(folder, request.changes)
    else:
        name = request.recipe or DEFAULT_RECIPE
        recipe = load_recipe(name, registry, request.size or "small", request.changes)
        Model(recipe, Tables.blank(recipe, registry), registry)  # refuses what cannot work

    corpora = _read(request, registry)
    weights = request.weights or [1.0]
    digest = data_hash(corpora, weights)
    seed = request.seed or 0
    if saved is not None and folder is not None:
        seed = folder.manifest.seed
        if digest != folder.manifest.data_hash:
            raise UserError(
                f"This is not the data that {request.out} was started on. Give the same DATA and "
                f"options to resume, or train on new data with --from {request.out}."
            )
    elif folder is None and (folder := _head_start(request, corpora, registry)):
        recipe = _tuning(folder, request.changes)
    parts = split(corpora, recipe.data)
    torch.manual_seed(seed)
    bundle = Bundle.load(folder, recipe) if folder else _new(recipe, parts, registry, seed)
    if folder and saved is None:
        bundle.codec.target.adapt(_learnt(parts))
    data = make_examples(parts, weights, bundle.codec, bundle.model.reads_replies, seed)
    if folder is None:  # start from the tokens' frequencies, which would take many steps to learn
        counts = np.bincount(data.train.replies.values, minlength=len(bundle.codec.target)) + 1
        bundle.model.bias.data.copy_(torch.from_numpy(np.log(counts / counts.sum())))

    state = saved.state if saved else State(seed, pretrained=folder is not None)
    checkpoint = saved or Checkpoint(state, bundle.model.state_dict(), {})
    if saved is None or request.steps or request.minutes:
        minutes = request.minutes or (0 if request.steps else recipe.train.minutes)
        state.steps, state.minutes = request.steps or 0, minutes
        state.validated = min(state.validated, state.progress(recipe.train))
    if saved is None:
        run.clear()
        bundle.save(run.best, registry, seed, digest)
        run.write_checkpoint(checkpoint)
    samples = [
        [turn[-MAX_CHARACTERS:] for turn in each.turns[:-1][:2]] for each in parts.validation[:3]
    ]
    return Start(bundle, data, checkpoint, samples)


def _read(request: Request, registry: Registry) -> list[list[Conversation]]:
    corpora = []
    for paths in [[path] for path in request.data] if request.weights else [request.data]:
        corpus = load_corpus(paths, registry, request.reading)
        say(corpus.summary() + "\n")
        corpora.append(corpus.conversations)
    return corpora


def _new(recipe: Recipe, parts: Split, registry: Registry, seed: int) -> Bundle:
    codec = fit_codec(recipe, parts, registry, seed)
    return Bundle(recipe, codec, Model(recipe, Tables.of(codec), registry))


def _learnt(parts: Split) -> list[str]:
    return [
        turn
        for corpus in parts.train
        for each in corpus
        for index, turn in enumerate(each.turns)
        if each.learn is None or each.learn[index]
    ]


def _resumed(request: Request, folder: ModelFolder) -> Recipe:
    """The run's own recipe. Repeating the first command's options is fine; changing them is not."""
    registry, manifest = folder.registry, folder.manifest
    recipe = build_recipe([manifest.recipe], registry)
    if request.recipe or request.size:
        name = request.recipe or recipe.name
        asked = load_recipe(name, registry, request.size or "small", request.changes)
    else:
        asked = build_recipe([manifest.recipe], registry, request.changes)
    if asked != recipe or request.seed not in (None, manifest.seed):
        raise UserError(
            f"{request.out} was started with another recipe or seed. "
            "To resume it, leave out --recipe, --size, --set and --seed."
        )
    return recipe


def _can_tune(change: str) -> bool:
    return change.strip().startswith(_TUNABLE) and not change.strip().startswith(_FIXED)


def _tuning(folder: ModelFolder, changes: Sequence[str]) -> Recipe:
    """A model's recipe, less what was particular to its first corpus and run."""
    recipe = build_recipe([folder.manifest.recipe], folder.registry, changes)
    for change in changes:
        if not _can_tune(change):
            raise UserError(f"--set {change} would change the network that --from starts with.")
    data, train = DataOptions(), TrainOptions()
    fresh: dict[str, Any] = {
        "data": {"skip": data.skip, "validation": data.validation},
        "model": {"dropout": max(recipe.model.dropout, 0.15)},
        "train": {
            "learning_rate": recipe.train.tuning_rate,
            "batch_tokens": 500,
            "epochs": 5,
            "minutes": 8,
            "kl_anneal": 0,
        }
        | train.model_dump(include={"validations", "patience", "save_as", "precision"}),
    }
    return build_recipe([folder.manifest.recipe, fresh], folder.registry, changes)


def _head_start(
    request: Request, corpora: Sequence[Sequence[Conversation]], registry: Registry
) -> ModelFolder | None:
    """The bundled model, if nothing else was asked for and it suits a small corpus."""
    if request.recipe or request.size or not all(map(_can_tune, request.changes)):
        return None
    if sum(len(each.turns) for corpus in corpora for each in corpus) >= SMALL_CORPUS:
        return None
    folder = ModelFolder(DEFAULT_MODEL, registry)
    tokenizer = folder.fitted("tokenizer", folder.manifest.recipe["tokenizer"], "tokenizer")
    # Words alone tell the language: emoji and numbers are cut finely in any.
    turns = [turn for corpus in corpora for each in corpus for turn in each.turns]
    texts = [
        "".join(letter if letter.isalpha() else " " for letter in turn)
        for turn in turns[:: len(turns) // 2000 + 1]
    ]
    characters = sum(len(word) + 1 for text in texts for word in text.split())
    if characters <= _MIN_CHARACTERS_PER_TOKEN * sum(map(len, tokenizer.encode(texts))):
        say("The bundled model's vocabulary does not fit this text: training from nothing.")
        return None
    say(
        "This corpus is small, so training starts from the bundled model. "
        f"To start from nothing, give --recipe {DEFAULT_RECIPE}."
    )
    return folder
