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

Step = Callable[[Tensor, Tensors, Tensors], tuple[Tensor, Tensors, Tensors]]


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
    sampling = decoding.strategy == "sample"
    size = {"greedy": 1, "beam": decoding.beam_size, "sample": decoding.samples}[decoding.strategy]
    found = Found([[] for _ in generators], [])
    live = {request: [Hypothesis()] for request in range(len(generators))}
    width = 1
    for length in range(decoding.max_tokens + 1):
        # Every request gets `width` rows. Spare rows repeat its last hypothesis, and are ignored.
        rows = [beam[min(slot, len(beam) - 1)] for beam in live.values() for slot in range(width)]
        if length:
            state = select(state, _indices([each.rows[-1] for each in rows], device))
        last = _indices([each.tokens[-1] if length else START for each in rows], device)
        log_probs, state, attention = step(last, state, memory)
        found.attention.append(attention)
        _forbid(log_probs, rows, length, decoding)
        count = (decoding.top_k or log_probs.shape[1]) if sampling else size
        best = log_probs.topk(min(count, log_probs.shape[1]))
        gains, tokens = best.values.double().cpu().numpy(), best.indices.cpu().numpy()
        cumulative = _nucleus(gains, decoding) if sampling else gains

        survivors = {}
        for index, (request, beam) in enumerate(live.items()):
            first, wanted = index * width, size - len(found.hypotheses[request])
            if sampling:
                parents = first + np.arange(wanted) % len(beam)
                draws = generators[request].random(wanted) * cumulative[parents, -1]
                choices = (cumulative[parents] < draws[:, None]).sum(1)
            else:
                so_far = np.array([each.log_prob for each in beam])
                totals = gains[first : first + len(beam)] + so_far[:, None]
                ranked = np.argsort(-totals, axis=None, kind="stable")[:wanted]
                parents, choices = first + ranked // totals.shape[1], ranked % totals.shape[1]
            going = []
            for row, token, gain in zip(
                parents.tolist(),
                tokens[parents, choices].tolist(),
                gains[parents, choices].tolist(),
                strict=True,
            ):
                old = rows[row]
                new = Hypothesis((*old.tokens, token), old.log_prob + gain, (*old.rows, row))
                if not math.isfinite(gain):
                    continue
                if token == END:
                    found.hypotheses[request].append(new)
                elif length < decoding.max_tokens:
                    going.append(new)
                else:
                    found.hypotheses[request].append(old)
            if going:
                survivors[request] = going
        if not survivors:
            break
        if len(survivors) < len(live):
            kept = [index for index, request in enumerate(live) if request in survivors]
            memory = select(memory, _indices(kept, device))
        live, width = survivors, max(map(len, survivors.values()))
    return found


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
