import itertools
import json
import random
from collections import Counter
from math import lgamma

import numpy as np
import pytest
from tiny import run, write_corpus

from chinwag.core.examples import Ragged
from chinwag.plugins.topics.gibbs import Sampler
from chinwag.plugins.topics.twitter_lda import TwitterLDA

PLANTED = [
    [f"{theme}{letter}" for letter in "abcdefghijklmnop"]
    for theme in ("sea", "sky", "hill", "town")
]
BACKGROUND = ["the", "and", "of"]


def planted(count=300):
    rng = random.Random(0)

    def turn(words):
        return " ".join(rng.choice(rng.choice([words, BACKGROUND])) for _ in range(10))

    return [[turn(words), turn(words)] for words in rng.choices(PLANTED, k=count)]


def fitted(**options):
    provider = TwitterLDA(TwitterLDA.Options(**{"topics": 12, "words": 5} | options))
    provider.fit(planted(), 0, lambda *_: None)
    return provider


def log_evidence(counts, prior):
    """Of one sequence of draws with these counts, under a symmetric Dirichlet prior."""
    size = len(counts) * prior
    each = sum(lgamma(count + prior) - lgamma(prior) for count in counts)
    return each + lgamma(size) - lgamma(sum(counts) + size)


def log_joint(documents, topics, switches, width, priors):
    alpha, beta, gamma = priors
    words = [(word, topic) for d, topic in zip(documents, topics, strict=True) for word in d]
    counts = np.zeros((width + 1, 1 + max(map(max, documents))))
    for (word, topic), topical in zip(words, switches, strict=True):
        counts[topic if topical else width, word] += 1
    return (
        log_evidence(np.bincount(topics, minlength=width), alpha)
        + log_evidence([sum(switches), len(switches) - sum(switches)], gamma)
        + sum(log_evidence(row, beta) for row in counts)
    )


def test_the_sampler_visits_each_state_as_often_as_exact_enumeration_says():
    documents, priors = [[0, 0, 1], [1, 2], [0]], (0.5, 0.3, 0.8)
    states = list(itertools.product(*(itertools.product((0, 1), repeat=n) for n in (3, 6))))
    exact = np.exp([log_joint(documents, *state, 2, priors) for state in states])
    sampler, seen = Sampler(Ragged.of(documents), 3, 2, priors, seed=0), Counter()
    for _ in range(100_000):
        sampler.sweep()
        seen[tuple(sampler.topics.tolist()), tuple(sampler.topical.tolist())] += 1
    found = np.array([seen[state] for state in states]) / seen.total()
    assert np.abs(found - exact / exact.sum()).sum() / 2 < 0.035


def test_a_long_documents_topic_is_drawn_from_its_exact_conditional():
    rng = np.random.default_rng(0)
    documents, priors = [rng.integers(6, size=n).tolist() for n in (90, 30, 30, 30)], (1, 2.0, 1)
    draws = Counter()
    for seed in range(3000):
        sampler = Sampler(Ragged.of(documents), 6, 3, priors, seed=1)
        topics, switches = sampler.topics.tolist(), sampler.topical.tolist()
        sampler.random = np.random.default_rng(seed)
        sampler.sweep()
        draws[sampler.topics[0]] += 1
    logs = np.array([log_joint(documents, [k, *topics[1:]], switches, 3, priors) for k in range(3)])
    exact = np.exp(logs - logs.max())
    assert all(switches)  # so the long document is rescaled on the way
    assert [draws[k] / 3000 for k in range(3)] == pytest.approx(exact / exact.sum(), abs=0.03)


def test_planted_topics_are_recovered_and_inferred_for_new_text():
    provider = fitted()
    inferred = provider.infer([[f"The {words[0]} of {words[1]}, zzqx!"] for words in PLANTED])
    assert len(set(inferred.topics)) == len(PLANTED)
    for words, indices in zip(PLANTED, inferred.words, strict=True):
        assert {provider.words[index] for index in indices} <= set(words)


def test_a_topic_vector_is_the_words_share_of_each_topic():
    provider = fitted()
    assert provider.vectors[0].sum() == 0
    assert provider.vectors[1:].sum(1) == pytest.approx(1)
    (topic,), (words,) = provider.infer([[" ".join(PLANTED[0])]])
    assert (provider.vectors[words].argmax(1) == topic).all()


def test_only_the_latest_turns_count_and_unseen_words_give_no_topic():
    sea, sky = " ".join(PLANTED[0]), PLANTED[1][0]
    contexts = [[sky], [sea, "?", sky], [sea, sky], ["zzqx 🦄"], [""], []]
    topics, words = fitted(turns=2).infer(contexts)
    assert topics[0] == topics[1] != topics[2]
    assert topics[3:].tolist() == [-1] * 3 and not words[3:].any()


def test_common_words_stay_out_of_the_lists():
    conversations = [[f"w{i % 40}", f"w{i % 40}"] for i in range(200)] + [["filler"] * 2] * 30
    listed = []
    for common in (0, 100):
        provider = TwitterLDA(TwitterLDA.Options(topics=1, common=common, beta=50, gamma=1e4))
        provider.fit(conversations, 0, lambda *_: None)
        listed.append("filler" in provider.words)
    assert listed == [True, False]


def test_a_saved_provider_infers_the_same():
    provider = fitted()
    loaded = TwitterLDA(provider.options)
    loaded.load(provider.save())
    assert loaded.describe() == provider.describe() and loaded.tokens == provider.tokens
    assert (loaded.infer(planted(20)).words == provider.infer(planted(20)).words).all()


def test_the_command_fits_a_corpus(capsys):
    corpus = write_corpus("planted.jsonl", planted(100))
    assert run("topics", corpus, "--topics", 6, "--sweeps", 20, "--json") == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["tokens"] == 100 * 20 and len(printed["topics"]) == 6
    assert sum(topic["share"] for topic in printed["topics"]) == pytest.approx(1)
    assert run("topics", corpus, "--topics", 0) == 2
    assert run("topics", "--topics", 5) == 2
    assert "give DATA" in capsys.readouterr().err
