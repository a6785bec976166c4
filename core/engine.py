"""The engine: asks a responder for candidates, filters and ranks them."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from chinwag.core.decoding import Decoding
from chinwag.core.errors import UserError
from chinwag.core.options import validate
from chinwag.core.registry import Registry
from chinwag.core.responder import History, Reply, Responder

DEFAULT_MODEL = "@bundled"
"""With the @, a registered name is never taken for a folder of that name."""
MAX_TURNS = 100
"""Older turns are not looked at, so a reply's cost does not grow with its conversation."""
MAX_CHARACTERS = 10_000
"""A longer turn is refused."""
_BATCH = 64
_RETRY_TEMPERATURES = (1.0, 1.3, 2.0)
_NOTHING_TO_SAY = Reply("…")


class Engine:
    """Replies to conversations. It keeps nothing between calls, and threads may share it."""

    def __init__(self, responder: Responder, registry: Registry | None = None) -> None:
        self.responder = responder
        self.registry = registry or Registry()

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        device: str = "auto",
        plugins: Iterable[object] = (),
    ) -> "Engine":
        """Load a model folder, a training run's best checkpoint, or else the bundled model.

        `plugins` are modules, objects or paths of Python files, beside the installed plugins.
        """
        registry = Registry(plugins)
        name = DEFAULT_MODEL if model is None else os.fspath(model)
        responder = registry.hook.load_responder(model=name, registry=registry, device=device)
        if responder is None:
            raise UserError(f"No plugin can load the model {name!r}.")
        return cls(responder, registry)

    def decoding(self, **options: Any) -> Decoding:
        """The model's decoding options, with `options` over them."""
        decoding = validate(Decoding, self.responder.decoding.model_dump() | options)
        if decoding.reranker != "none":
            self.registry.entry("reranker", decoding.reranker)
        return decoding

    def reply(
        self,
        history: History,
        *,
        seed: int | None = None,
        avoid: Sequence[str] = (),
        **options: Any,
    ) -> Reply:
        """The next turn. It is none of the texts in `avoid`; `options` are those of `Decoding`."""
        return self._reply([history], seed, avoid, self.decoding(**options))[0]

    def reply_batch(
        self, histories: Sequence[History], *, seed: int | None = None, **options: Any
    ) -> list[Reply]:
        """What `reply` gives for each history, but faster."""
        if isinstance(histories, str):
            raise UserError("reply_batch takes a list of histories, each a list of turns.")
        decoding = self.decoding(**options)
        return [
            reply
            for start in range(0, len(histories), _BATCH)
            for reply in self._reply(histories[start : start + _BATCH], seed, (), decoding)
        ]

    def score(self, history: History, replies: Sequence[str]) -> list[float]:
        """The log-probability of each reply and its end mark, in nats. Deterministic."""
        window, replies = _window(history), _checked(replies)
        return [
            score
            for start in range(0, len(replies), _BATCH)
            for score in self.responder.score([window], [replies[start : start + _BATCH]])[0]
        ]

    def _reply(
        self,
        histories: Sequence[History],
        seed: int | None,
        avoid: Sequence[str],
        decoding: Decoding,
    ) -> list[Reply]:
        waiting = dict(enumerate(map(_window, histories)))
        replies = [_NOTHING_TO_SAY] * len(waiting)
        # If every candidate is vetoed, look further afield.
        retries = [
            decoding.model_copy(update={"strategy": "sample", "temperature": heat, "top_p": 1.0})
            for heat in _RETRY_TEMPERATURES
        ]
        for attempt, options in enumerate([decoding, *retries]):
            windows = list(waiting.values())
            seeds = [_seed(seed, attempt, window, avoid) for window in windows]
            found = self.responder.reply(windows, options, seeds)
            passed = [
                self._filter(window, candidates, avoid, options)
                for window, candidates in zip(windows, found, strict=True)
            ]
            ranked = self._rank(windows, passed, options)
            for index, candidates in zip(list(waiting), ranked, strict=True):
                if candidates:
                    replies[index] = replace(candidates[0], candidates=candidates[1:])
                    del waiting[index]
            if not waiting:
                break
        return replies

    def _filter(
        self, history: History, candidates: list[Reply], avoid: Sequence[str], decoding: Decoding
    ) -> list[Reply]:
        veto = self.registry.hook.veto_reply
        return [
            candidate
            for text, candidate in {each.text: each for each in reversed(candidates)}.items()
            if text.strip() and text not in avoid
            if not (decoding.filters and veto(history=history, text=text))
        ]

    def _rank(
        self, histories: Sequence[History], candidates: list[list[Reply]], decoding: Decoding
    ) -> list[list[Reply]]:
        bonuses = [[0.0] * len(group) for group in candidates]
        if decoding.reranker != "none" and any(candidates):
            texts = [[each.text for each in group] for group in candidates]
            rerank = self.registry.get("reranker", decoding.reranker)
            bonuses = rerank(self.responder, histories, texts)

        def scored(reply: Reply, bonus: float) -> Reply:
            total = reply.log_prob + decoding.rerank_weight * bonus
            return replace(reply, score=total / reply.tokens**decoding.length_penalty)

        return [
            sorted(map(scored, group, bonus), key=lambda each: (not each.complete, -each.score))
            for group, bonus in zip(candidates, bonuses, strict=True)
        ]


def _checked(turns: Sequence[str]) -> list[str]:
    if isinstance(turns, str) or not all(isinstance(turn, str) for turn in turns):
        raise UserError('Give the turns as a list of strings, such as ["Hi!"].')
    if (longest := max(map(len, turns), default=0)) > MAX_CHARACTERS:
        raise UserError(f"A message has {longest:,} characters. The limit is {MAX_CHARACTERS:,}.")
    return list(turns)


def _window(history: History) -> list[str]:
    return _checked(history[-MAX_TURNS:])


def _seed(seed: int | None, *request: object) -> int:
    """One request's own seed, so that its neighbours in a batch make no difference."""
    if seed is None:
        return secrets.randbits(64)
    return int.from_bytes(hashlib.sha256(ascii((seed, request)).encode()).digest()[:8])
