"""Connects a recipe's components by name, so that nobody types an input width."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chinwag.core.codec import Codec
from chinwag.core.components import Attention, Kind, Port
from chinwag.core.errors import UserError, suggest
from chinwag.core.recipe import Part, Recipe, component
from chinwag.core.registry import Registry
from chinwag.core.tokenizer import PAD, RESERVED

_KINDS = {
    "tokens": "a vector for each token",
    "turns": "a vector for each turn",
    "vector": "one vector",
    "sequence": "a sequence",
}


@dataclass(frozen=True)
class TopicTable:
    count: int
    """Topic words for each reply."""
    vectors: np.ndarray
    """`[words, width]`"""
    tokens: np.ndarray
    """`[words]`: each word's id in replies, or PAD if it is not one token."""


@dataclass(frozen=True)
class Tables:
    """All that the network needs to know of the fitted components."""

    source_size: int
    target_size: int
    topics: TopicTable | None

    @classmethod
    def of(cls, codec: Codec) -> "Tables":
        topics = None
        if (provider := codec.topics) is not None:
            encoded = codec.target.encode(provider.words)
            tokens = [ids[0] if len(ids) == 1 and ids[0] >= RESERVED else PAD for ids in encoded]
            topics = TopicTable(provider.count, provider.vectors, np.array(tokens))
        return cls(len(codec.source), len(codec.target), topics)

    @classmethod
    def blank(cls, recipe: Recipe, registry: Registry) -> "Tables":
        """Enough to build the network, and so to check a recipe, before there is any data."""
        topics = None
        if recipe.topics is not None:
            kind, options = component(registry, "topics", recipe.topics)
            provider = kind(options)
            vectors = np.zeros((1, provider.width), np.float32)
            topics = TopicTable(provider.count, vectors, np.array([PAD]))
        return cls(RESERVED, RESERVED, topics)


class Wiring:
    """What a component's `__init__` may ask. Asking for a memory declares the need for it."""

    def __init__(self, recipe: Recipe, tables: Tables, registry: Registry) -> None:
        self.hidden = recipe.model.hidden
        self.embedding = recipe.model.embedding
        self.dropout = recipe.model.dropout
        self.target_size = tables.target_size
        self.ports = {"tokens": Port("tokens", self.embedding)}
        self._recipe, self._tables, self._registry = recipe, tables, registry
        self._building: list[str] = []
        self._unused = dict.fromkeys(recipe.attention)

    def build(self, kind: str, part: Part, where: str, *arguments: Any) -> Any:
        cls, options = component(self._registry, kind, part, where)
        self._building.append(f"[{where}] ({part['use']})")
        try:
            return cls(options, self, *arguments)
        finally:
            self._building.pop()

    def refuse(self, reason: str) -> UserError:
        """The error to raise when the component being built cannot work in this recipe."""
        return UserError(f"The recipe cannot work: {self._building[-1]} {reason}")

    def port(self, name: str, kind: Kind) -> Port:
        if kind in ("tokens", "turns") and any(at.startswith("[decoder]") for at in self._building):
            raise self.refuse(
                f"needs {name!r}, {_KINDS[kind]}, which may describe the very reply to predict. "
                "Read it in an encoder, and give the decoder a vector or a sequence."
            )
        if name not in self.ports:
            fitting = [other for other, port in self.ports.items() if port.kind == kind]
            raise self.refuse(
                f"needs {name!r}, which no earlier encoder provides. {suggest(name, fitting)}"
            )
        if (port := self.ports[name]).kind != kind:
            raise self.refuse(f"needs {_KINDS[kind]}, but {name!r} is {_KINDS[port.kind]}.")
        return port

    def width(self, names: Sequence[str]) -> int:
        """Of the named vectors, joined."""
        return sum(self.port(name, "vector").width for name in names)

    def attention(self, name: str, query_width: int) -> Attention:
        """A new module from the recipe's table `[attention.NAME]`."""
        tables = self._recipe.attention
        if name not in tables:
            raise self.refuse(f"needs a table [attention.{name}]. {suggest(name, tables)}")
        self._unused.pop(name, None)
        return self.build("attention", tables[name], f"attention.{name}", query_width)

    def check_all_used(self) -> None:
        """Refuse a table that would silently change nothing."""
        for name in self._unused:
            used = [each for each in self._recipe.attention if each not in self._unused]
            raise UserError(
                f"No component of the recipe uses [attention.{name}]. Those in use are: "
                f"{', '.join(used) or 'none'}. Add it to a component's `attention`, or remove it "
                f"with attention.{name}.use=none."
            )

    @property
    def topics(self) -> TopicTable:
        if self._tables.topics is None:
            raise self.refuse("needs topic words, and there is no [topics] table.")
        return self._tables.topics
