"""Twitter-LDA's collapsed Gibbs sampler (Zhao et al. 2011). Every conditional is exact."""

import numpy as np
from numba import njit

from chinwag.core.examples import Ragged

_RESCALE = 16
"""Factors between rescalings. Each lies within 1e±10, so sixteen fit a float64."""


class Sampler:
    """A topic for each document, and for each word a switch: background or that topic."""

    def __init__(
        self,
        documents: Ragged,
        vocabulary: int,
        topics: int,
        priors: tuple[float, float, float],
        seed: int,
    ) -> None:
        """Word ids are in order of frequency. `priors` are alpha, beta and gamma."""
        self.documents = documents
        self.priors = priors
        self.random = np.random.default_rng(seed)
        words = documents.values
        self.topics = self.random.integers(topics, size=len(documents.lengths), dtype=np.int32)
        # From a random start, the background takes hundreds of sweeps to claim the function words.
        self.topical = words >= min(100, vocabulary // 20)
        self.counts = np.zeros((vocabulary, topics), np.int32)
        """How often each word is assigned to each topic: word-major, so a word is one run."""
        assigned = np.repeat(self.topics, documents.lengths)
        np.add.at(self.counts, (words[self.topical], assigned[self.topical]), 1)
        self.background = np.bincount(words[~self.topical], minlength=vocabulary)
        self.sizes = np.bincount(self.topics, minlength=topics)
        """Documents in each topic."""
        self._totals = self.counts.sum(0, dtype=np.float64)

    def sweep(self) -> None:
        state = self.topics, self.topical, self.counts, self._totals, self.background, self.sizes
        _sweep(self.documents.values, self.documents.lengths, *state, *self.priors, self.random)


@njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
def _sweep(
    words: np.ndarray,
    lengths: np.ndarray,
    topics: np.ndarray,
    topical: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
    background: np.ndarray,
    sizes: np.ndarray,
    alpha: float,
    beta: float,
    gamma: float,
    random: np.random.Generator,
) -> None:
    vocabulary, width = counts.shape
    smoothing = vocabulary * beta
    in_topics, in_background = totals.sum(), float(background.sum())
    above, below = np.empty(width), np.empty(width)
    repeats = np.zeros(vocabulary, np.int32)
    held = np.empty(lengths.max(), np.int32)
    stop = 0
    for document in range(len(lengths)):
        start, stop = stop, stop + lengths[document]
        topic = topics[document]
        n = 0
        for i in range(start, stop):
            held[n] = words[i]
            n += topical[i]
        for j in range(n):
            counts[held[j], topic] -= 1
        totals[topic] -= n
        sizes[topic] -= 1

        # p(topic) ∝ (size + α) ∏ⱼ (count of word j + β + its earlier repeats) / (total + Vβ + j).
        # The two products are kept apart, since dividing is what costs.
        for k in range(width):
            above[k] = sizes[k] + alpha
            below[k] = 1.0
        for j in range(n):
            row = counts[held[j]]
            extra, grown = beta + repeats[held[j]], smoothing + j
            repeats[held[j]] += 1
            for k in range(width):
                above[k] *= row[k] + extra
                below[k] *= totals[k] + grown
            if j % _RESCALE == _RESCALE - 1:
                scale = 1.0 / _divide(above, below)
                for k in range(width):
                    above[k] *= scale
                    below[k] = 1.0
        left = random.random() * _divide(above, below)
        topic = 0
        while topic < width - 1 and left >= above[topic]:
            left -= above[topic]
            topic += 1

        topics[document] = topic
        sizes[topic] += 1
        for j in range(n):
            counts[held[j], topic] += 1
            repeats[held[j]] = 0
        total = totals[topic] + n

        for i in range(start, stop):
            word, was = words[i], np.int32(topical[i])
            here, there = counts[word, topic] - was, background[word] - (1 - was)
            total, in_topics, in_background = total - was, in_topics - was, in_background - 1 + was
            # Each side is multiplied by the other's denominator.
            yes = (in_topics + gamma) * (here + beta) * (in_background + smoothing)
            no = (in_background + gamma) * (there + beta) * (total + smoothing)
            now = np.int32(random.random() * (yes + no) < yes)
            topical[i] = now
            counts[word, topic], background[word] = here + now, there + 1 - now
            total, in_topics, in_background = total + now, in_topics + now, in_background + 1 - now
        totals[topic] = total


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _divide(above: np.ndarray, below: np.ndarray) -> float:
    """`above /= below`, and the sum of that."""
    total = 0.0
    for k in range(len(above)):
        above[k] /= below[k]
        total += above[k]
    return total
