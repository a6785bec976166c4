"""Checks for encoders."""

from typing import Any

from torch import Tensor

from chinwag.core.batch import Batch
from chinwag.core.components import Encoder, Memories, Tensors
from chinwag.core.testing.checks import require
from chinwag.core.testing.rig import Talk, batch_of
from chinwag.core.testing.trial import TALKS, TWINS, Trial, same, shaped


def check_encoder(cls: type[Encoder], /, **options: Any) -> None:
    """Raise `ConformanceError` unless an encoder keeps its contract."""
    trial = _EncoderTrial(cls, options)
    trial.run(trial.causality)


class _EncoderTrial(Trial):
    kind = "encoder"

    def outputs(self, module: Any, batch: Batch, memories: Memories) -> Tensors:
        made = module(batch, memories).memories
        return {
            name: each.values if each.mask is None else each.values[each.mask]
            for name, each in made.items()
        }

    def everything(self, module: Any, batch: Batch, memories: Memories) -> list[Tensor]:
        encoded = module(batch, memories)
        return [*(each.values for each in encoded.memories.values()), *encoded.losses.values()]

    def weights(self, module: Any, batch: Batch, memories: Memories) -> list[tuple[Tensor, Tensor]]:
        encoded = module(batch, memories)
        known = Memories(memories | encoded.memories)
        return [(each, known.sequence(name)[1]) for name, each in encoded.attention.items()]

    def widths(self) -> None:
        """Size layers from `wiring`, and give each memory as `self.provides` declares it: tokens
        `[M, W]`, turns `[U, W]`, a vector `[N, W]`, or a sequence `[N, L, W]` and its mask."""
        module = self.build()
        for replying in (True, False):
            batch = batch_of(TALKS, replying=replying)
            encoded = module.train(not replying)(batch, self.rig.memories(batch))
            given, declared = sorted(encoded.memories), sorted(module.provides)
            require(given == declared, f"It declares {declared}, and gives {given}.")
            count = batch.replies.total
            rows = {"tokens": batch.turns.total, "turns": batch.turns.count, "vector": count}
            for name, port in module.provides.items():
                values, mask = encoded.memories[name][:2]
                if port.kind == "sequence":
                    require(mask is not None, f"The sequence {name!r} has no mask.")
                    length = port.length or values.shape[1]
                    shaped(repr(name), values, count, length, port.width)
                    shaped(f"The mask of {name!r}", mask, count, length)
                else:
                    shaped(repr(name), values, rows[port.kind], port.width)
            for name, loss in encoded.losses.items():
                shaped(f"The loss {name!r}", loss)

    def causality(self) -> None:
        """A batch holds the turns to be predicted. Reach a reply's history through
        `batch.previous_turn` or `batch.earlier_tokens`, and keep `batch.target_tokens` for losses.
        Only a posterior, which sets `reads_replies`, may look further."""
        module, ([one], [other]) = self.build(), TWINS
        # When replying, even a posterior has nothing but the history.
        turns = [one.turns[:1]] * 2 if module.reads_replies else [one.turns, other.turns]
        first, second = (
            self.results(module, [Talk([one.turns[0], *later[1:]], each.replies[:1])])
            for later, each in zip(turns, (one, other), strict=True)
        )
        seen = [
            name for name, port in module.provides.items() if port.kind in ("vector", "sequence")
        ]
        same({name: first[name] for name in seen}, second, "with the reply and the turns after it")
