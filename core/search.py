"""One search for every decoder: greedy, beam or sampling, for many requests at once."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from chinwag.core.components import Tensors, select
from chinwag.core.decoding import Decoding
from chinwag.core.nn import to_device
from chinwag.core.tokenizer import END, NEVER_SAID, START

Step = Callable[[Tensor, Tensors, Tensors, Tensor | None], tuple[Tensor, Tensors, Tensors]]
"""As `Model.step`."""


class Hypothesis(NamedTuple):
    tokens: tuple[int, ...] = ()
    """END is the last if the reply is complete."""
    log_prob: float = 0.0
    rows: tuple[int, ...] = ()
    """The decoder's row that chose each token."""


class Found(NamedTuple):
    hypotheses: list[list[Hypothesis]]
    """For each request."""
    attention: list[Tensors]
    """For each step, the weights of all its rows."""


def search(
    step: Step,
    memory: Tensors,
    state: Tensors,
    decoding: Decoding,
    generators: Sequence[np.random.Generator],
    device: torch.device,
) -> Found:
    """`memory` and `state` have a row for each request, and `generators` an entry.

    A hypothesis that ends leaves the beam, which narrows, and a finished request leaves the batch.
    """
    size = {"greedy": 1, "beam": decoding.beam_size, "sample": decoding.samples}[decoding.strategy]
    sampling = decoding.strategy == "sample"
    found = Found([[] for _ in generators], [])
    live = {request: [Hypothesis()] for request in range(len(generators))}
    for length in range(decoding.max_tokens + 1):
        # A decoder needs as many rows for each request. The spare ones get no prediction.
        beams, width = list(live.values()), max(map(len, live.values()))
        padded = [beam[min(slot, len(beam) - 1)] for beam in beams for slot in range(width)]
        rows = [i * width + slot for i, beam in enumerate(beams) for slot in range(len(beam))]
        if length:
            state = select(state, _indices([each.rows[-1] for each in padded], device))
        last = _indices([each.tokens[-1] if length else START for each in padded], device)
        wanted_rows = _indices(rows, device) if len(rows) < len(padded) else None
        log_probs, state, attention = step(last, state, memory, wanted_rows)
        found.attention.append(attention)

        _forbid(log_probs, [padded[row] for row in rows], length, decoding)
        count = (decoding.top_k or log_probs.shape[1]) if sampling else size
        best = log_probs.topk(min(count, log_probs.shape[1]))
        gains, tokens = best.values.cpu().numpy().astype(float), best.indices.cpu().numpy()
        weights = _nucleus(gains, decoding) if sampling else gains

        survivors, first = {}, 0
        for request, beam in live.items():
            ended, own = found.hypotheses[request], weights[first : first + len(beam)]
            if sampling:
                chosen = _draw(own, size - len(ended), generators[request])
            else:
                chosen = _best(own, size - len(ended), beam)
            going = []
            for parent, column in zip(*(each.tolist() for each in chosen), strict=True):
                old, place = beam[parent], first + parent
                token, gain = tokens.item(place, column), gains.item(place, column)
                if not math.isfinite(gain):
                    continue
                new = Hypothesis(
                    (*old.tokens, token), old.log_prob + gain, (*old.rows, rows[place])
                )
                if token == END:
                    ended.append(new)
                elif length < decoding.max_tokens:
                    going.append(new)
                else:
                    ended.append(old)
            if going:
                survivors[request] = going
            first += len(beam)
        if not survivors:
            break
        if len(survivors) < len(live):
            kept = [index for index, request in enumerate(live) if request in survivors]
            memory = select(memory, _indices(kept, device))
        live = survivors
    return found


def _best(gains: np.ndarray, count: int, beam: Sequence[Hypothesis]) -> Sequence[np.ndarray]:
    """The rows and columns of the likeliest continuations."""
    totals = gains + np.array([[each.log_prob] for each in beam])
    return np.divmod(np.argsort(-totals, axis=None, kind="stable")[:count], gains.shape[1])


def _draw(running: np.ndarray, count: int, generator: np.random.Generator) -> Sequence[np.ndarray]:
    """The rows and columns of one draw from each row, or of `count` from the only one."""
    rows = np.arange(count) % len(running)
    return rows, (running[rows] < generator.random((count, 1)) * running[rows, -1:]).sum(1)


def _indices(values: Sequence[int], device: torch.device) -> Tensor:
    return to_device(np.array(values, np.int64), device)


def _forbid(log_probs: Tensor, rows: Sequence[Hypothesis], length: int, decoding: Decoding) -> None:
    """Rule out reserved tokens, an early end and repeated n-grams."""
    vocabulary, n = log_probs.shape[1], decoding.no_repeat_ngram
    always = (*NEVER_SAID, END) if length < decoding.min_tokens else NEVER_SAID
    places = [row * vocabulary + token for row in range(len(rows)) for token in always]
    if 0 < n <= length:
        for row, (tokens, *_) in enumerate(rows):
            prefix = tokens[length - n + 1 :]
            if not prefix or tokens.count(prefix[-1]) > 1:
                places += [
                    row * vocabulary + tokens[end]
                    for end in range(n - 1, length)
                    if tokens[end - n + 1 : end] == prefix
                ]
    log_probs.view(-1).index_fill_(0, _indices(places, log_probs.device), -math.inf)


def _nucleus(gains: np.ndarray, decoding: Decoding) -> np.ndarray:
    """Running sums of each row's sampling weights, given its best log-probabilities in order."""
    top = np.maximum(gains[:, :1], -1e30)
    weights = np.exp((gains - top) / decoding.temperature)
    running = weights.cumsum(1)
    return (weights * (running - weights < decoding.top_p * running[:, -1:])).cumsum(1)
