"""Each check of a network's parts can fail: here is a plugin with just that fault."""

import pytest
import torch
from torch import nn

from chinwag.core import UserError
from chinwag.core.components import (
    Attention,
    Decoder,
    Encoded,
    Encoder,
    Memory,
    Port,
    Prediction,
    per_row,
)
from chinwag.core.testing import ConformanceError, check_attention, check_decoder, check_encoder


class Faulty:
    """Sound, unless a subclass names a fault. Some faults are the same in every kind."""

    fault = None

    def layers(self, inputs, outputs):
        self.layer = nn.Linear(inputs, outputs)
        self.spare = nn.Linear(1, 1) if self.fault == "unused layer" else None
        self.register_buffer("mix", torch.randn(outputs), self.fault != "unsaved buffer")

    def through(self, x):
        x = self.layer(x) * self.mix
        if self.fault == "made on the CPU":
            return x + torch.ones(x.shape[-1])
        if self.fault == "needs values":
            return x * (1 + 0 * x.sum().item())
        return x - x.mean(0) if self.fault == "batch statistics" else x


class Scorer(Faulty, Attention):
    def __init__(self, options, wiring, query_width):
        super().__init__(options, wiring, query_width)
        self.layers(self.width if self.fault == "wrong width" else query_width, self.width)

    def keys(self, values, memories):
        self.kept = values
        return values * values.sum(1, keepdim=True) if self.fault == "sums padding" else values

    def score(self, queries, keys):
        if self.fault == "mixes beams":
            queries = queries.cumsum(1)
        return self.through(queries) @ (self.kept if self.fault == "keeps keys" else keys).mT

    def forward(self, queries, memory, prefix=""):
        attended, weights = super().forward(queries, memory, prefix)
        if self.fault == "divides by zero":
            attended = attended / weights.sum(1, keepdim=True)
        return attended, weights.softmax(1) if self.fault == "no mask" else weights


class Mean(Faulty, Encoder):
    def __init__(self, options, wiring):
        super().__init__(options, wiring)
        self.layers(wiring.port("words", "sequence").width, wiring.hidden)
        self.provides = {"mean": Port("vector", wiring.hidden + (self.fault == "wrong width"))}
        self.last = 0

    def forward(self, batch, memories):
        words, mask = memories.sequence("words")
        total = (words if self.fault == "sums padding" else words * mask[:, :, None]).sum(1)
        count = mask.sum(1, keepdim=True).clamp(min=self.fault != "divides by zero")
        mean = self.through(total / count)
        if self.fault == "reads the target":
            mean = mean * batch.targets.sum(batch.target_tokens)[:, None]
        if self.fault == "reads later turns":
            whole = batch.conversations.sum(batch.turns.sum(batch.tokens))
            mean = mean * whole[batch.replies.owner, None]
        if self.fault == "keeps state":
            mean, self.last = mean + self.last, mean.detach().sum()
        weights = (mask | (self.fault == "no mask")).float()
        return Encoded({"mean": Memory(mean)}, attention={"words": weights})


class Adder(Faulty, Decoder):
    def __init__(self, options, wiring):
        super().__init__(options, wiring)
        self.first = nn.Linear(wiring.width(["summary"]), wiring.embedding)
        self.layers(wiring.embedding, wiring.hidden)
        self.width = wiring.hidden + (self.fault == "wrong width")

    def start(self, memories):
        self.kept = first = self.first(memories["summary"].values)
        total = torch.zeros_like(first)
        return {"first": first}, {"total": total[None] if self.fault == "layers first" else total}

    def step(self, inputs, state, memory):
        first = (
            self.kept[: len(memory["first"])] if self.fault == "keeps memory" else memory["first"]
        )
        if self.fault == "writes to memory":
            first.data *= 0.9
        tiled = self.fault == "tiles memory"
        first = first.repeat(len(inputs) // len(first), 1) if tiled else per_row(first, len(inputs))
        total = state["total"] + inputs
        return Prediction(self.through(total + first)), {"total": total}

    def forward(self, inputs, layout, memories):
        if self.fault == "sees ahead":
            inputs = inputs + layout.sum(inputs)[layout.owner]
        return super().forward(inputs * (1 + (self.fault == "forward differs")), layout, memories)


CHECK = {Scorer: check_attention, Mean: check_encoder, Adder: check_decoder}
IN_EVERY_KIND = {
    "wrong width": "widths",
    "batch statistics": "neighbours",
    "unused layer": "gradients",
    "made on the CPU": "device",
    "unsaved buffer": "saving",
}
FAULTS = [
    *((base, *pair) for base in CHECK for pair in IN_EVERY_KIND.items()),
    *((base, "sums padding", "padding") for base in (Scorer, Mean)),
    *((base, "no mask", "masking") for base in (Scorer, Mean)),
    *((base, "divides by zero", "finite") for base in (Scorer, Mean)),
    (Scorer, "keeps keys", "interleaving"),
    (Scorer, "mixes beams", "reordering"),
    (Mean, "keeps state", "interleaving"),
    (Mean, "reads the target", "causality"),
    (Mean, "reads later turns", "causality"),
    (Adder, "layers first", "widths"),
    (Adder, "keeps memory", "interleaving"),
    (Adder, "writes to memory", "reordering"),
    (Adder, "tiles memory", "reordering"),
    (Adder, "sees ahead", "causality"),
    (Adder, "forward differs", "stepping"),
]


def check(base, fault):
    CHECK[base](type("Broken", (base,), {"fault": fault}))


@pytest.mark.parametrize("base", CHECK)
def test_with_no_fault_it_passes_and_leaves_the_random_stream_alone(base):
    before = torch.get_rng_state()
    check(base, None)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(("base", "fault", "name"), FAULTS)
def test_a_fault_fails_its_check_with_advice(base, fault, name):
    with pytest.raises(ConformanceError, match="Broken breaks") as caught:
        check(base, fault)
    problem, fix = caught.value.failures[name].split("\n  Fix: ")
    assert problem and fix
    assert name == "widths" or "Error in" not in problem  # it was seen, and did not merely crash


def test_a_device_check_that_cannot_finish_says_so():
    with pytest.warns(UserWarning, match="ended early: `item`"):
        check(Mean, "needs values")


def test_a_misspelt_option_is_the_callers_mistake():
    with pytest.raises(UserError, match="Did you mean 'over'"):
        check_attention(Scorer, overr="words")
