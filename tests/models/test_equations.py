"""Each paper's equations, written out for one example with loops, against the assembled model."""

import pytest
import torch
import torch.nn.functional as F
from tiny import untrained
from torch.distributions import Normal, kl_divergence

from chinwag.core.batch import Batch
from chinwag.core.codec import Dialogue
from chinwag.core.tokenizer import END, START

TURNS = ["I like cat and dog.", "Well, go on.", "So, pets!", "I like rice."]


class Plain:
    def __init__(self, engine):
        self.bundle = engine.responder.bundle
        self.w = {name: each.double() for name, each in self.bundle.model.state_dict().items()}

    def linear(self, name, *parts):
        return self.w[f"{name}.weight"] @ torch.cat(parts) + self.w.get(f"{name}.bias", 0)

    def ids(self, text, side="target"):
        return [*getattr(self.bundle.codec, side).encode([text])[0], END]

    def embed(self, token, table="embedding"):
        return self.w[table][token] * self.w[table].shape[1] ** 0.5

    def gates(self, name, x, h, suffix=""):
        return (
            self.w[f"{name}.torch.weight_{kind}_l0{suffix}"] @ vector
            + self.w[f"{name}.torch.bias_{kind}_l0{suffix}"]
            for kind, vector in (("ih", x), ("hh", h))
        )

    def lstm(self, name, x, h, c, suffix="", more=0):
        i, f, g, o = (sum(self.gates(name, x, h, suffix)) + more).chunk(4)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        return o.sigmoid() * c.tanh(), c

    def gru(self, name, x, h, c=None, suffix=""):
        (xr, xz, xn), (hr, hz, hn) = (each.chunk(3) for each in self.gates(name, x, h, suffix))
        z = (xz + hz).sigmoid()
        return (1 - z) * (xn + (xr + hr).sigmoid() * hn).tanh() + z * h, None

    def both_ways(self, cell, name, xs):
        """Each position's forward and backward states, and the joined final state."""
        runs = []
        for suffix, sequence in (("", xs), ("_reverse", xs[::-1])):
            h = c = torch.zeros(self.w[f"{name}.torch.weight_hh_l0"].shape[1], dtype=torch.double)
            runs.append([])
            for x in sequence:
                h, c = cell(name, x, h, c, suffix)
                runs[-1].append(h)
        return list(zip(runs[0], runs[1][::-1], strict=True)), torch.cat([r[-1] for r in runs])

    def log_probs(self, features):
        return (self.w["output"] @ features + self.w["bias"]).log_softmax(0)


def weighted(scores, items):
    weights = torch.stack(scores).flatten().softmax(0)
    return sum(weight * item for weight, item in zip(weights, items, strict=True))


def test_taja_follows_equations_3_and_7_to_11():
    engine = untrained("taja", size="paper")
    p, (post, response) = Plain(engine), TURNS[:2]
    provider = p.bundle.codec.topics
    ks = [torch.tensor(provider.vectors[i]).double() for i in provider.infer([[post]]).words[0]]
    assert all(k.sum() == pytest.approx(1) for k in ks)
    xs = [p.embed(token, "source_embedding") for token in p.ids(post, "source")]
    pairs, h_last = p.both_ways(p.lstm, "encoders.0.rnn", xs)
    hs = [torch.cat(pair) for pair in pairs]
    q = p.linear("encoders.2.linear", *ks).tanh()  # Eq. 9

    def eta(name, s, item, given):
        parts = (("query", s), ("item", item), ("given", given))
        return p.linear(f"{name}.out", sum(p.linear(f"{name}.{n}", x) for n, x in parts).tanh())

    s = p.linear("decoder.first", h_last).tanh()
    cell, previous, total = torch.zeros_like(s), START, 0
    for token in p.ids(response):
        c = weighted([eta("decoder.attention.0", s, h, q) for h in hs], hs)  # Eq. 8
        o = weighted([eta("decoder.attention.1", s, k, h_last) for k in ks], ks)  # Eq. 10
        y = p.embed(previous)
        s, cell = p.lstm("decoder.rnn", y, s, cell, more=p.linear("decoder.glimpse", c, o))
        pooled = p.linear("decoder.maxout", s, y).view(2, -1).amax(0)
        total += p.log_probs(p.linear("decoder.out", pooled))[token]  # Eq. 11
        previous = token
    assert engine.score([post], [response]) == pytest.approx([total.item()], abs=1e-4)


def vhcra(p, seen, positions, noise):
    """The reconstruction loss and both KL terms. With no `noise`, as `Engine.score` defines it."""

    def gaussian(name, *parts):
        mean, raw = p.linear(f"{name}.out", p.linear(f"{name}.hidden", *parts).tanh()).chunk(2)
        return Normal(mean, F.softplus(raw) + 1e-4)

    read = [p.both_ways(p.gru, "encoders.0.rnn", [p.embed(i) for i in p.ids(t)]) for t in seen]
    encoded = [final for _, final in read]  # Eq. 1
    q_global = gaussian("encoders.1.posterior", p.both_ways(p.gru, "encoders.1.rnn", encoded)[1])
    z_global = q_global.mean + (noise or 0) * q_global.stddev  # Eq. 2 to 5
    contexts = [p.linear("encoders.2.start", z_global).tanh()]
    for turn in encoded:  # Eq. 6
        contexts.append(p.gru("encoders.2.rnn", torch.cat([turn, z_global]), contexts[-1])[0])
    reconstruction = kl_local = 0
    for t in positions:
        words = [ahead + back for pairs, _ in read[:t] for ahead, back in pairs]
        attended = weighted([contexts[t] @ word for word in words], words)  # Eq. 7 and 8
        attentional = p.linear("encoders.3.combine", attended, contexts[t]).tanh()
        local = prior = gaussian("encoders.4.prior", attentional, z_global)  # Eq. 11
        if noise:
            local = gaussian("encoders.4.posterior", attentional, z_global, encoded[t])
        kl_local += kl_divergence(local, prior).sum()
        z_local = local.mean + (noise or 0) * local.stddev
        h, previous = p.linear("decoder.first", attentional, z_local, z_global).tanh(), START
        for token in p.ids(TURNS[t]):  # Eq. 9
            h, previous = p.gru("decoder.rnn", p.embed(previous), h)[0], token
            reconstruction -= p.log_probs(h)[token]
    return reconstruction, kl_divergence(q_global, Normal(0, 1)).sum(), kl_local


def test_vhcra_trains_on_the_bound_of_equations_1_to_11(monkeypatch):
    p = Plain(untrained("vhcra", size="paper"))
    monkeypatch.setattr(torch, "randn_like", lambda like: torch.full_like(like, 0.7))
    dialogue = Dialogue(TURNS[:-1], list(enumerate(TURNS))[1:])
    model = p.bundle.model
    losses = model(Batch(p.bundle.codec.encode([dialogue], show_reply=True), model.device))
    found = [losses.reconstruction, losses.extra["kl_global"], losses.extra["kl_local"]]
    expected = [each.item() for each in vhcra(p, TURNS, [1, 2, 3], noise=0.7)]
    assert [each.item() for each in found] == pytest.approx(expected, rel=1e-4)


def test_vhcra_scores_with_the_means_given_the_history_alone():
    engine = untrained("vhcra", size="paper")
    expected = -vhcra(Plain(engine), TURNS[:3], [3], noise=None)[0].item()
    assert engine.score(TURNS[:3], [TURNS[3]]) == pytest.approx([expected], abs=1e-4)
