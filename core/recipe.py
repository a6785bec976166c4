"""Recipes: TOML that names a model's components and their options."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from chinwag.core.decoding import Decoding
from chinwag.core.errors import UserError, suggest
from chinwag.core.options import BaseOptions, merge, nest, parse_value, read_toml, validate
from chinwag.core.registry import Registry

Part = dict[str, Any]
"""A component's table: `use` names it, and the other keys are its options."""


class DataOptions(BaseOptions):
    turns: int = Field(10, ge=2, le=100)
    """The most turns that the model sees at once, the reply included."""
    join: bool = False
    """Join the earlier turns into one post, for encoders with no notion of turns."""
    max_tokens: int = Field(30, ge=2, le=1000)
    """A longer turn is cut; the end mark counts."""
    separate_vocabularies: bool = False
    """One vocabulary for posts and another for replies."""
    max_repeats: int = Field(0, ge=0)
    """Learn the same reply at most this often; 0 for no limit."""
    skip: str = ""
    """A regular expression. A conversation is parted at each turn in which it is found."""
    drop_history: float = Field(0.0, ge=0, le=1)
    """The share of replies also learnt with no history, as the `anti-lm` reranker needs."""
    validation: float = Field(0.05, gt=0, lt=1)
    """The share of conversations held out."""

    @field_validator("skip")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern


class ModelOptions(BaseOptions):
    embedding: int = Field(256, ge=1, le=16384)
    """The width of a token's embedding."""
    hidden: int = Field(256, ge=1, le=16384)
    """The width of every component that is not given one of its own."""
    dropout: float = Field(0.0, ge=0, lt=1)
    """On the embeddings, and on the output layer's input."""
    word_drop: float = Field(0.0, ge=0, lt=1)
    """In training, the share of the decoder's inputs replaced by the unknown word."""
    tie: bool = True
    """Use the reply embeddings as the output layer."""


class TrainOptions(BaseOptions):
    optimiser: Literal["adam", "adadelta"] = "adam"
    """Adam has decoupled weight decay."""
    learning_rate: float = Field(0.003, gt=0)
    """At the schedule's peak."""
    tuning_rate: float = Field(0.0007, gt=0)
    """The learning rate when starting from a trained model."""
    weight_decay: float = Field(0.0, ge=0)
    """On matrices only."""
    schedule: Literal["decay", "constant"] = "decay"
    """"decay" warms up, holds, and falls to nothing over the run's last 60%."""
    clip: float = Field(1.0, gt=0)
    """The gradient's greatest norm."""
    batch_tokens: int = Field(1000, ge=1)
    """Target tokens in a step, about."""
    batch_size: int = Field(0, ge=0)
    """Examples (conversations, or pairs if joined) in a step instead, if not 0."""
    accumulate: int = Field(1, ge=1)
    """Work through each step's batch in this many parts, to save memory."""
    epochs: float = Field(12, gt=0)
    """Passes through the corpus."""
    minutes: float = Field(15, ge=0)
    """The run ends after `epochs` or `minutes`, whichever comes first; 0 for no time limit."""
    validations: int = Field(10, ge=1)
    """How many times a run validates."""
    validation_tokens: int = Field(20_000, ge=1)
    """Validation reads about this many of the held-out tokens at most."""
    patience: int = Field(3, ge=0)
    """Stop after this many validations with no gain; 0 never stops early, nor does `--steps`."""
    kl_anneal: float = Field(0.4, ge=0, le=1)
    """The share of the run over which the weight of `kl_*` losses rises from 0 to 1."""
    kl_floor: dict[str, float] = Field(default_factory=dict)
    """Nats per token below which a loss costs nothing more ("free bits"), by the loss's name."""
    loss_weights: dict[str, float] = Field(default_factory=dict)
    """Weights of the components' extra losses, by name; 1 if not given."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """"auto" is bfloat16 mixed precision on devices that have it."""
    checkpoint_seconds: float = Field(60, gt=0)
    """The longest time between checkpoints."""
    save_as: Literal["float32", "float16"] = "float32"
    """The precision of the model's saved weights."""


class Recipe(BaseOptions):
    name: str
    description: str = ""
    data: DataOptions = Field(default_factory=DataOptions)
    tokenizer: Part
    topics: Part | None = None
    model: ModelOptions = Field(default_factory=ModelOptions)
    encoders: dict[str, Part]
    """Run in the order in which they are written."""
    attention: dict[str, Part] = Field(default_factory=dict)
    decoder: Part
    train: TrainOptions = Field(default_factory=TrainOptions)
    decoding: Decoding = Field(default_factory=Decoding)

    def parts(self) -> Iterator[tuple[str, str, Part]]:
        """Each component's kind, place in the recipe and table."""
        return _parts(dict(self))


def component(registry: Registry, kind: str, part: Part, where: str = "") -> tuple[Any, Any]:
    """The class that a table names, and its checked options."""
    options = dict(part)
    if not isinstance(use := options.pop("use", None), str):
        raise UserError(f"[{where}] needs `use`. {suggest('', registry.names(kind))}")
    cls = registry.get(kind, use)
    return cls, validate(cls.Options, options, where or kind)


def load_recipe(
    name: str, registry: Registry, size: str = "small", changes: Sequence[str] = ()
) -> Recipe:
    """A registered recipe or a TOML file, at one of its sizes, with `KEY=VALUE` changes."""
    chain = _chain(name, registry, ())
    sizes = {"small", *(each for table in chain for each in table.get("sizes", {}))}
    if size not in sizes:
        raise UserError(f"The recipe {name!r} has no size {size!r}. {suggest(size, sizes)}")
    layers = []
    for table in chain:
        sized = table.pop("sizes", {}).get(size, {})
        layers += [table, sized]
    return build_recipe(layers, registry, changes)


def build_recipe(
    layers: Sequence[Mapping[str, Any]], registry: Registry, changes: Sequence[str] = ()
) -> Recipe:
    """Each layer over the one before, checked, with every default filled in."""
    typed: dict[str, Any] = {}
    for change in changes:
        key, equals, value = change.partition("=")
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, such as model.hidden=128, not {change!r}.")
        typed = merge(typed, nest(key.strip().split("."), parse_value(value.strip())))
    table: dict[str, Any] = {}
    for layer in [*layers, typed]:
        table = _overlay(table, layer, registry)
    recipe = validate(Recipe, table)
    for kind, where, part in recipe.parts():
        part.update(component(registry, kind, part, where)[1].model_dump(mode="json"))
    if recipe.decoding.reranker != "none":
        registry.entry("reranker", recipe.decoding.reranker)
    return recipe


def _chain(name: str, registry: Registry, seen: tuple[Path, ...]) -> list[dict[str, Any]]:
    """A recipe's table, after those that it extends."""
    if name.lower().endswith(".toml"):
        path = (seen[-1].parent / name).resolve() if seen else Path(name)
    else:
        path = Path(registry.get("recipe", name))
    if path in seen:
        raise UserError(f"The recipe {path} extends itself.")
    table = {"name": path.stem} | read_toml(path)
    sizes = table.get("sizes", {})
    if not isinstance(sizes, dict) or not all(isinstance(each, dict) for each in sizes.values()):
        raise UserError(f"In {path}, each size must be a table, such as [sizes.paper.model].")
    parent = table.pop("extends", None)
    return [*(_chain(str(parent), registry, (*seen, path)) if parent else []), table]


def _overlay(base: dict[str, Any], layer: Mapping[str, Any], registry: Registry) -> dict[str, Any]:
    """A new `use` keeps only the options that the new component has; "none" removes the table."""
    merged = merge(base, layer)
    changed = {where: part for _, where, part in _parts(layer) if "use" in part}
    for kind, where, part in list(_parts(merged)):
        if where not in changed:
            continue
        section, _, name = where.partition(".")
        if part["use"] == "none":
            del (merged[section] if name else merged)[name or section]
        else:
            known = registry.get(kind, str(part["use"])).Options.model_fields
            for key in part.keys() - known.keys() - changed[where].keys():
                del part[key]
    return merged


def _parts(table: Mapping[str, Any]) -> Iterator[tuple[str, str, Part]]:
    for kind in ("tokenizer", "topics", "decoder"):
        if isinstance(table.get(kind), dict):
            yield kind, kind, table[kind]
    for kind, section in (("encoder", "encoders"), ("attention", "attention")):
        if isinstance(table.get(section), dict):
            for name, part in table[section].items():
                if isinstance(part, dict):
                    yield kind, f"{section}.{name}", part
