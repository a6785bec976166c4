"""Checks for topic providers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chinwag.core.options import validate
from chinwag.core.testing.checks import require, run_checks
from chinwag.core.testing.toy import conversations
from chinwag.core.topics import TopicProvider

_CONTEXTS = [turns[: 1 + index % 3] for index, turns in enumerate(conversations()[::5])]
_ODD = [[""], ["soup"], ["zzz qqq"], ["?!", "\N{SNOWMAN}"]]


def check_topics(cls: type[TopicProvider], /, **options: Any) -> None:
    """Raise `ConformanceError` unless a topic provider keeps its contract."""
    checked = validate(cls.Options, options)

    def fitted() -> TopicProvider:
        provider = cls(checked)
        provider.fit(conversations(), 0, lambda done, total: None)
        return provider

    def widths() -> None:
        """Set `count` and `width` in `__init__`. `words` starts with "", `vectors` is float32
        `[len(words), width]` and starts with zeros, and `infer` gives `[contexts, count]`."""
        new, provider = cls(checked), fitted()
        vectors, shape = provider.vectors, (len(provider.words), new.width)
        require(vectors.shape == shape, f"`vectors` has the shape {vectors.shape}, not {shape}.")
        require(vectors.dtype == np.float32, f"`vectors` is {vectors.dtype}.")
        require(provider.words[0] == "" and not vectors[0].any(), "Word 0 does not stand for none.")
        _infer(provider, _CONTEXTS, new.count)

    def neighbours() -> None:
        """Infer from each context alone, with no random draw, and keep nothing between calls."""
        provider = fitted()
        alone = [_infer(provider, [context])[0] for context in reversed(_CONTEXTS)][::-1]
        require(alone == _infer(provider, _CONTEXTS), "A context's topic depends on the others.")

    def finite() -> None:
        """Guard each division. Where no word is known, give the topic -1 and the words 0."""
        provider = fitted()
        require(np.isfinite(provider.vectors).all(), "`vectors` is not finite.")
        for context in _ODD:
            _infer(provider, [context])

    def seeding() -> None:
        """Draw random numbers only from a generator made with `seed`."""
        require(_summary(fitted()) == _summary(fitted()), "Two fits with one seed differ.")

    def saving() -> None:
        """`save` gives bytes by file name, from which `load` restores all that `fit` learnt."""
        provider, other = fitted(), cls(checked)
        files = provider.save()
        require(files and all(isinstance(data, bytes) for data in files.values()), "No bytes.")
        other.load(files)
        require(_summary(provider) == _summary(other), "It differs after saving and loading.")

    run_checks(cls.__name__, widths, neighbours, finite, seeding, saving)


def _infer(
    provider: TopicProvider, contexts: Sequence[Sequence[str]], count: int | None = None
) -> list[tuple[int, list[int]]]:
    topics, words = provider.infer(contexts)
    found, expected = (topics.shape, words.shape), (len(contexts), count or provider.count)
    require(found == (expected[:1], expected), f"`infer` gave the shapes {found}.")
    known = words.dtype.kind in "iu" and words.min() >= 0 and words.max() < len(provider.words)
    require(known, "`infer` gave something that is no index into `words`.")
    return list(zip(topics.tolist(), words.tolist(), strict=True))


def _summary(provider: TopicProvider) -> object:
    return list(provider.words), provider.vectors.tobytes(), _infer(provider, _CONTEXTS)
