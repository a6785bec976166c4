"""The checks that encoders, attention modules and decoders all have to pass."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import safetensors.torch
import torch
from torch import Tensor

from chinwag.core.batch import Batch
from chinwag.core.components import Memories, Tensors
from chinwag.core.testing.checks import Check, require, run_checks
from chinwag.core.testing.devices import META, on_one_device
from chinwag.core.testing.rig import Rig, Talk, batch_of, sample, talk
from chinwag.core.tokenizer import END, UNKNOWN

TALKS = [sample(0, 3, 2), sample(1, 6, 1, 4, 5), sample(2, 2, 7, 3)]
TWINS = [sample(3, 4, 3, 5)], [sample(4, 4, 3, 5)]
"""Batches of one shape, so that a tensor kept from one would fit the other."""


def same(expected: Mapping[str, Tensor], found: Mapping[str, Tensor], when: str) -> None:
    for name, tensor in expected.items():
        other = found[name]
        close = tensor.shape == other.shape and torch.allclose(tensor, other, 1e-3, 1e-4, True)
        require(close, f"{name!r} changed {when}.")


def shaped(name: str, tensor: Tensor, *shape: int) -> None:
    require(tensor.shape == shape, f"{name} has the shape {list(tensor.shape)}, not {list(shape)}.")


def concatenated(parts: Sequence[Tensors]) -> Tensors:
    return {name: torch.cat([part[name] for part in parts]) for name in parts[0]}


class Trial(ABC):
    """A check's docstring is the advice that its failure gives."""

    kind: ClassVar[str]
    arguments: ClassVar[tuple[int, ...]] = ()

    def __init__(self, cls: type, options: Mapping[str, Any]) -> None:
        self.part = {**options, "use": cls.__name__}
        self.rig = Rig(self.kind, cls)

    def run(self, *more: Check) -> None:
        with torch.random.fork_rng(devices=[]):
            self.build()  # bad options are the caller's mistake, and not a failed check
            run_checks(
                self.part["use"],
                self.widths,
                self.padding,
                self.neighbours,
                self.masking,
                *more,
                self.interleaving,
                self.finite,
                self.gradients,
                self.device,
                self.saving,
            )

    def build(self, seed: int = 0) -> Any:
        torch.manual_seed(seed)
        module = self.rig.build(self.kind, self.part, self.kind, *self.arguments)
        for parameter in module.parameters():  # a layer that starts at zero would hide faults
            parameter.data += 0.2 * torch.randn_like(parameter)
        return module.eval()

    @abstractmethod
    def outputs(self, module: Any, batch: Batch, memories: Memories) -> Tensors:
        """Results with no padding in them, and whose rows follow the conversations' order."""

    @abstractmethod
    def weights(self, module: Any, batch: Batch, memories: Memories) -> list[tuple[Tensor, Tensor]]:
        """Each set of attention weights that the module reports, with its mask."""

    @abstractmethod
    def widths(self) -> None: ...

    def everything(self, module: Any, batch: Batch, memories: Memories) -> list[Tensor]:
        """All that training uses, got without looking at any tensor's values."""
        return list(self.outputs(module, batch, memories).values())

    def inputs(self, talks: Sequence[Talk] = TALKS, **how: Any) -> tuple[Batch, Memories]:
        batch = batch_of(talks)
        return batch, self.rig.memories(batch, **how)

    def results(self, module: Any, talks: Sequence[Talk] = TALKS, **how: Any) -> Tensors:
        with torch.no_grad():
            return self.outputs(module, *self.inputs(talks, **how))

    def interleaved(self, module: Any) -> Tensors:
        """The first twin's results, with work on the second done in between."""
        self.results(module, TWINS[1])
        return self.results(module, TWINS[0])

    def padding(self) -> None:
        """Apply a sequence's mask before any sum, mean, maximum or softmax over its items."""
        plain, filled = self.results(self.build()), self.results(self.build(), padding=9.0)
        same(plain, filled, "with the values of masked items")

    def neighbours(self) -> None:
        """Treat each conversation alone: take no statistic across the batch, count no padding, and
        undo any sorting."""
        alone = concatenated([self.results(self.build(), [each]) for each in TALKS])
        same(alone, self.results(self.build()), "when other conversations shared the batch")

    def masking(self) -> None:
        """Set masked scores to the dtype's lowest value before the softmax, and multiply the
        weights by the mask after it."""
        for hide in (False, True):
            for weights, mask in self.weights(self.build(), *self.inputs(hide=hide)):
                shaped("A set of attention weights", weights, *mask.shape)
                require(not weights[~mask].any(), "A masked item got attention.")

    def interleaving(self) -> None:
        """Keep nothing on `self` between calls: return it as memory or state. Draw random numbers
        only while `self.training`, or take them from `batch.noise`."""
        separate, module = self.results(self.build(), TWINS[0]), self.build()
        torch.manual_seed(1)
        same(separate, self.interleaved(module), "when another conversation came in between")

    def finite(self) -> None:
        """Guard each division, logarithm and softmax: a turn may be one token, and a sequence may
        be masked throughout."""
        cases: dict[str, tuple[list[Talk], bool]] = {
            "turns of one token": ([talk([END], [END])], False),
            "unknown words only": ([talk([UNKNOWN] * 3 + [END], [UNKNOWN, END])], False),
            "a sequence that is masked throughout": (TALKS, True),
        }
        for case, (talks, hide) in cases.items():
            for name, tensor in self.results(self.build(), talks, hide=hide).items():
                require(tensor.isfinite().all(), f"{name!r} is not finite for {case}.")

    def gradients(self) -> None:
        """Make a layer only if the options use it, and do not detach what it gives. Training on
        several processes stops at a parameter with no gradient."""
        module, batch = self.build().train(), batch_of(TALKS, replying=False)
        results = self.everything(module, batch, self.rig.memories(batch))
        loss = sum((each * torch.randn_like(each)).sum() for each in results)
        if isinstance(loss, Tensor) and loss.requires_grad:
            loss.backward()
        bad = [
            name
            for name, each in module.named_parameters()
            if each.requires_grad and (each.grad is None or not each.grad.isfinite().all())
        ]
        require(not bad, f"No finite gradient reached {', '.join(bad)}.")

    def device(self) -> None:
        """Make tensors with `device=x.device` or `x.new_zeros`, keep constants with
        `register_buffer`, and keep layers in an `nn.ModuleList`."""
        module = self.build().to(META)
        for training in (True, False):
            batch = batch_of(TALKS[:1], META, replying=not training)
            given = module.train(training), batch, self.rig.memories(batch)
            on_one_device(lambda given=given: self.everything(*given))  # type: ignore[misc]

    def saving(self) -> None:
        """Put all that is random or learnt in a parameter or a persistent buffer, and keep layers
        in an `nn.ModuleList`."""
        module, other = self.build(), self.build(seed=1)
        weights = {name: each.clone() for name, each in module.state_dict().items()}
        other.load_state_dict(safetensors.torch.load(safetensors.torch.save(weights)))
        same(self.results(module), self.results(other), "after saving and loading")
