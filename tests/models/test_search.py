import itertools
import math
from collections import Counter

import numpy as np
import pytest
import torch

from chinwag.core.decoding import Decoding
from chinwag.core.search import search
from chinwag.core.tokenizer import END, RESERVED, START

WORDS = range(RESERVED, RESERVED + 3)


def chain(requests, seed=0):
    """For each request, log p(next | the last two tokens)."""
    torch.manual_seed(seed)
    return torch.randn(requests, *[WORDS.stop] * 3).log_softmax(-1)


def find(tables, **options):
    def step(tokens, state, memory, rows):
        owners = torch.arange(len(tokens)) // (len(tokens) // len(memory["table"]))
        log_probs = memory["table"][owners, state["before"], tokens]
        return log_probs if rows is None else log_probs[rows], {"before": tokens}, {}

    state = {"before": torch.full((len(tables),), START)}
    generators = [np.random.default_rng(0) for _ in tables]
    decoding = Decoding(**{"no_repeat_ngram": 0} | options)
    return search(step, {"table": tables}, state, decoding, generators, tables.device).hypotheses


def log_prob(table, tokens):
    path = [START, START, *tokens]
    return sum(table[tuple(path[i : i + 3])].item() for i in range(len(tokens)))


@pytest.mark.parametrize("seed", range(5))
def test_a_beam_of_one_is_greedy(seed):
    tables = chain(3, seed)
    for table, (found,) in zip(tables, find(tables, strategy="greedy", max_tokens=6), strict=True):
        path = [START, START]
        while path[-1] != END and len(path) < 9:
            allowed = [*WORDS] if len(path) == 2 else [END, *WORDS]
            path.append(max(allowed, key=lambda token: table[path[-2], path[-1], token]))
        assert list(found.tokens) == (path[2:] if path[-1] == END else path[2:8])
    assert find(tables, strategy="beam", beam_size=1) == find(tables, strategy="greedy")


def test_a_wide_beam_finds_every_reply_with_its_probability():
    tables = chain(2)
    found = find(tables, strategy="beam", beam_size=200, max_tokens=3)
    replies = [(*r, END) for n in (1, 2, 3) for r in itertools.product(WORDS, repeat=n)]
    for table, hypotheses in zip(tables, found, strict=True):
        complete = {each.tokens: each.log_prob for each in hypotheses if each.tokens[-1] == END}
        assert complete == pytest.approx({reply: log_prob(table, reply) for reply in replies})


@pytest.mark.parametrize("strategy", ["beam", "sample"])
@pytest.mark.parametrize("seed", range(5))
def test_requests_in_a_batch_get_what_they_would_alone(strategy, seed):
    tables = chain(6, seed)
    together = find(tables, strategy=strategy, max_tokens=8)
    alone = [find(table[None], strategy=strategy, max_tokens=8)[0] for table in tables]
    assert [[h[:2] for h in each] for each in together] == [[h[:2] for h in each] for each in alone]


@pytest.mark.parametrize("strategy", ["greedy", "beam", "sample"])
@pytest.mark.parametrize("n", [1, 2, 3])
def test_limits_on_length_repeats_and_reserved_tokens_hold(strategy, n):
    found = find(chain(8), strategy=strategy, min_tokens=2, max_tokens=7, no_repeat_ngram=n)
    assert all(found)
    for hypothesis in itertools.chain(*found):
        words = [token for token in hypothesis.tokens if token != END]
        grams = [tuple(words[i : i + n]) for i in range(len(words) - n + 1)]
        assert 2 <= len(words) <= 7
        assert set(words) <= set(WORDS)
        assert len(grams) == len(set(grams))


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({}, [0.6, 0.3, 0.1]),
        ({"temperature": 0.5}, [0.36, 0.09, 0.01]),
        ({"top_k": 2}, [0.6, 0.3, 0]),
        ({"top_p": 0.8}, [0.6, 0.3, 0]),
        ({"top_p": 0.5}, [1, 0, 0]),
    ],
)
def test_sampling_draws_from_the_stated_distribution(options, weights):
    tables = torch.full_like(chain(1), -math.inf)
    tables[..., WORDS] = torch.tensor([0.6, 0.3, 0.1]).log()
    plain = {"temperature": 1, "top_k": 0, "top_p": 1, "samples": 200, "max_tokens": 20}
    (found,) = find(tables, strategy="sample", **plain | options)
    counts = Counter(token for each in found for token in each.tokens)
    shares = [counts[word] / counts.total() for word in WORDS]
    assert shares == pytest.approx([each / sum(weights) for each in weights], abs=0.025)
