"""Checks for decoders."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from chinwag.core.batch import Batch
from chinwag.core.components import Decoder, Memories, Prediction, Tensors, per_row, select, unroll
from chinwag.core.testing.rig import EMBEDDING, embed
from chinwag.core.testing.trial import TWINS, Trial, concatenated, same, shaped


def check_decoder(cls: type[Decoder], /, **options: Any) -> None:
    """Raise `ConformanceError` unless a decoder keeps its contract."""
    trial = _DecoderTrial(cls, options)
    trial.run(trial.stepping, trial.causality, trial.reordering)


def _named(prediction: Prediction) -> Tensors:
    boost = {} if prediction.boost is None else {"boost": prediction.boost.scores}
    return {"features": prediction.features, **boost}


def _stepped(module: Any, batch: Batch, memories: Memories) -> Tensors:
    inputs = embed(batch.target_tokens)
    return _named(unroll(module.step, inputs, batch.targets, *module.start(memories)))


def _beams(module: Any, batch: Batch, memories: Memories) -> tuple[Tensors, Tensors]:
    """The memory, and a state in which each request has three beams that have read two tokens."""
    memory, state = module.start(memories)
    count = batch.replies.total
    state = select(state, torch.arange(count).repeat_interleave(3))
    for _ in range(2):
        _, state = module.step(torch.randn(3 * count, EMBEDDING), state, memory)
    return memory, state


class _DecoderTrial(Trial):
    kind = "decoder"

    def outputs(self, module: Any, batch: Batch, memories: Memories) -> Tensors:
        return _named(module(embed(batch.target_tokens), batch.targets, memories))

    def everything(self, module: Any, batch: Batch, memories: Memories) -> list[Tensor]:
        way = self.outputs if module.training else _stepped
        return list(way(module, batch, memories).values())

    def weights(self, module: Any, batch: Batch, memories: Memories) -> list[tuple[Tensor, Tensor]]:
        memory, state = module.start(memories)
        prediction, _ = module.step(torch.randn(batch.replies.total, EMBEDDING), state, memory)
        return [(each, memories.sequence(name)[1]) for name, each in prediction.attention.items()]

    def interleaving(self) -> None:
        """Keep nothing on `self` between calls: `start` returns what a request needs as memory,
        and `step` returns what changes as state."""

        def steps(module: Any, twin: int) -> Iterator[Tensors]:
            batch, memories = self.inputs(TWINS[twin])
            memory, state = module.start(memories)
            for inputs in embed(batch.tokens[:6].view(3, -1)):
                prediction, state = module.step(inputs, state, memory)
                yield _named(prediction)

        separate, module = concatenated(list(steps(self.build(), 0))), self.build()
        list(steps(module, 1))
        mixed = [own for own, _ in zip(steps(module, 0), steps(module, 1), strict=True)]
        same(separate, concatenated(mixed), "when another conversation came in between")

    def widths(self) -> None:
        """Size layers from `wiring`, and set `self.width` to the width of the features. Every
        tensor of the memory and of the state has the batch on axis 0."""
        module, (batch, memories) = self.build(), self.inputs()
        count = batch.replies.total
        memory, first = module.start(memories)
        prediction, state = module.step(torch.randn(count, EMBEDDING), first, memory)
        for name, tensor in [*memory.items(), *first.items(), *state.items()]:
            shaped(f"{name!r}, in the memory or the state,", tensor, count, *tensor.shape[1:])
        shaped("What `step` predicts", prediction.features, count, module.width)
        features = self.outputs(module, batch, memories)["features"]
        shaped("What `forward` predicts", features, batch.targets.total, module.width)

    def stepping(self) -> None:
        """`forward` must compute just what `step` does. Remove it to get one that is right."""
        module, given = self.build(), self.inputs()
        same(_stepped(module, *given), self.outputs(module, *given), "between `step` and `forward`")

    def causality(self) -> None:
        """In `forward`, mask each position's later tokens, and run recurrences one way only."""
        module, (batch, memories) = self.build(), self.inputs()
        inputs, early = embed(batch.target_tokens), batch.targets.position < 2
        altered = torch.where(early[:, None], inputs, torch.randn_like(inputs))
        before, after = (
            select(_named(module(each, batch.targets, memories)), early.nonzero()[:, 0])
            for each in (inputs, altered)
        )
        same(before, after, "with later tokens")

    def reordering(self) -> None:
        """Return all that changes as state, and never write to the memory. It has a row for each
        request, shared by that request's consecutive beams: `per_row` repeats it for them."""
        module, (batch, memories) = self.build(), self.inputs()
        with torch.no_grad():
            untouched = {name: each.clone() for name, each in module.start(memories)[0].items()}
            memory, state = _beams(module, batch, memories)
            same(untouched, memory, "in the read-only memory")
            count = 3 * batch.replies.total
            inputs, every = torch.randn(count, EMBEDDING), torch.arange(count)
            own = {name: per_row(each, count) for name, each in memory.items()}
            expected = _named(module.step(inputs, select(state, every), own)[0])
            # As in search: the first request is done, and the others keep two beams each.
            rows = every.view(-1, 3)[1:, [2, 0]].flatten()
            kept = select(memory, torch.arange(1, count // 3))
            found = _named(module.step(inputs[rows], select(state, rows), kept)[0])
        same(select(expected, rows), found, "when search reordered the beams")
