"""Twitter-LDA as a topic provider (TAJA, section 3.1)."""

import json
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, count

import numpy as np
import safetensors.numpy
from pydantic import Field

from chinwag.core import BaseOptions, UserError
from chinwag.core.examples import Ragged, spans
from chinwag.core.topics import Inferred, Progress, Topic, TopicProvider
from chinwag.core.words import split_words


def _words(text: str) -> list[str]:
    return [word for word in split_words(text) if word[0].isalnum()]


class TwitterLDA(TopicProvider):
    """One topic for each post and its response, and a background for words that belong to none."""

    class Options(BaseOptions):
        topics: int = Field(50, ge=1, le=5000)
        """How many topics to fit."""
        words: int = Field(10, ge=1, le=1000)
        """Topic words for each context."""
        sweeps: int = Field(60, ge=1)
        """Passes of the Gibbs sampler."""
        alpha: float | None = Field(None, ge=1e-8, le=1e6)
        """The prior over topics; 1 / topics if not given."""
        beta: float = Field(0.1, ge=1e-8, le=1e3)
        """The prior over a topic's words."""
        gamma: float = Field(0.01, gt=0)
        """The prior over the background switch."""
        vocabulary: int = Field(20_000, ge=1)
        """Only this many of the commonest words are modelled, and none that came only once."""
        common: int = Field(300, ge=0)
        """This many of the commonest words, up to 1 in 20, are kept out of the word lists."""
        turns: int = Field(2, ge=1)
        """A context's topic is inferred from this many of its latest turns."""

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.count, self.width = options.words, options.topics
        self._alpha = options.alpha or 1 / options.topics

    def fit(self, conversations: Sequence[Sequence[str]], seed: int, progress: Progress) -> None:
        from chinwag.plugins.topics.gibbs import Sampler  # replying needs no numba

        options = self.options
        vocabulary, documents = _documents(conversations, options.vocabulary)
        self.tokens = len(documents.values)
        priors = self._alpha, options.beta, options.gamma
        sampler = Sampler(documents, len(vocabulary), options.topics, priors, seed)
        for sweep in range(options.sweeps):
            sampler.sweep()
            progress(sweep + 1, options.sweeps)
        self._estimate(vocabulary, sampler.counts, sampler.background, sampler.sizes)

    def _estimate(
        self, vocabulary: list[str], counts: np.ndarray, background: np.ndarray, sizes: np.ndarray
    ) -> None:
        self._vocabulary, self._counts = vocabulary, counts
        self._background, self._sizes = background, sizes
        self._ids = {word: index for index, word in enumerate(vocabulary)}
        beta, gamma = self.options.beta, self.options.gamma
        totals, rest = counts.sum(0), background.sum()
        topical = (totals.sum() + gamma) / (totals.sum() + rest + 2 * gamma)
        self._per_count = topical / (totals + len(vocabulary) * beta)
        self._if_background = (1 - topical) * (background + beta) / (rest + len(vocabulary) * beta)
        self._log_prior = np.log(sizes + self._alpha)

        # The vocabulary is in order of frequency, so the common words are its first.
        common = min(self.options.common, len(vocabulary) // 20)
        lists = []
        for column in counts[common:].T:
            present = np.flatnonzero(column)
            lists.append(
                common + present[np.argsort(-column[present], kind="stable")[: self.count]]
            )
        listed = np.unique(np.concatenate(lists))
        self.words = ["", *(vocabulary[index] for index in listed)]
        self.vectors = np.zeros((len(self.words), self.width), np.float32)
        self.vectors[1:] = counts[listed] / counts[listed].sum(1, keepdims=True)  # Eq. 7
        self._lists = np.zeros((self.width + 1, self.count), np.int32)  # the last is for no topic
        for topic, indices in enumerate(lists):
            self._lists[topic, : len(indices)] = 1 + np.searchsorted(listed, indices)

    def infer(self, contexts: Sequence[Sequence[str]]) -> Inferred:
        """The likeliest topic under the fitted estimates, with each word's switch summed out."""
        recent = [context[-self.options.turns :] for context in contexts]
        texts = {text: row for row, text in enumerate(dict.fromkeys(chain.from_iterable(recent)))}
        known = self._ids
        turns = Ragged.of([[known[w] for w in _words(text) if w in known] for text in texts])
        distinct, places = np.unique(turns.values, return_inverse=True)
        in_topic = (self._counts[distinct] + self.options.beta) * self._per_count
        evidence = np.log(in_topic + self._if_background[distinct, None])

        by_turn = np.zeros((len(texts) + 1, self.width))  # the last row stands for no turn
        for position in range(turns.lengths.max(initial=0)):
            rows = np.flatnonzero(turns.lengths > position)
            by_turn[rows] += evidence[places[turns.starts[rows] + position]]
        total = np.zeros((len(recent), self.width))
        for back in range(1, self.options.turns + 1):
            total += by_turn[[texts[each[-back]] if back <= len(each) else -1 for each in recent]]
        best = np.where(self._sizes > 0, total + self._log_prior, -np.inf).argmax(1)
        topics = np.where(total.any(1), best, -1)
        return Inferred(topics, self._lists[topics])

    def describe(self) -> list[Topic]:
        shares = self._sizes / self._sizes.sum()
        return [
            Topic(topic, float(shares[topic]), [self.words[i] for i in self._lists[topic] if i])
            for topic in np.argsort(-shares, kind="stable").tolist()
        ]

    def save(self) -> dict[str, bytes]:
        places = np.flatnonzero(self._counts)
        arrays = {
            "places": places.astype(np.uint32),
            "counts": self._counts.ravel()[places],
            "background": self._background,
            "sizes": self._sizes,
        }
        return {
            "words.json": json.dumps(self._vocabulary, ensure_ascii=False).encode(),
            "counts.safetensors": safetensors.numpy.save(arrays),
        }

    def load(self, files: Mapping[str, bytes]) -> None:
        vocabulary = json.loads(files["words.json"])
        arrays = safetensors.numpy.load(files["counts.safetensors"])
        counts = np.zeros((len(vocabulary), self.width), np.int32)
        counts.flat[arrays["places"]] = arrays["counts"]
        self.tokens = int(arrays["counts"].sum() + arrays["background"].sum())
        self._estimate(vocabulary, counts, arrays["background"], arrays["sizes"])


def _documents(conversations: Sequence[Sequence[str]], limit: int) -> tuple[list[str], Ragged]:
    """The vocabulary, commonest first, and every post joined to its response."""
    ids: dict[str, int] = defaultdict(count().__next__)
    flat, sizes = array("i"), array("q")
    for text in chain.from_iterable(conversations):
        words = _words(text)
        flat.extend(map(ids.__getitem__, words))
        sizes.append(len(words))
    tokens = np.array(flat, np.int32)
    counts = np.bincount(tokens, minlength=1)
    kept = np.argsort(-counts, kind="stable")[: min(limit, (counts > 1).sum())]
    if not len(kept):
        raise UserError("No word comes twice in this corpus, so it has no topics to find.")
    renumber = np.full(len(counts), -1, np.int32)
    renumber[kept] = np.arange(len(kept))
    tokens = renumber[tokens]

    # Turns lie end to end, so a document is the stretch from a turn's start to the next one's end.
    edges = np.concatenate([[0], np.cumsum(tokens >= 0)])[np.concatenate([[0], np.cumsum(sizes)])]
    turn_counts = np.array([len(turns) for turns in conversations])
    posts = spans(np.cumsum(turn_counts) - turn_counts, turn_counts - 1)
    starts, lengths = edges[posts], edges[posts + 2] - edges[posts]
    names = list(ids)
    documents = Ragged(tokens[tokens >= 0][spans(starts, lengths)], lengths[lengths > 0])
    return [names[index] for index in kept], documents
