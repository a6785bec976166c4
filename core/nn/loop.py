"""A linear map for use inside a loop over time."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_Tape = list[tuple[Tensor, Tensor]]
_loop: ContextVar[dict[Tensor, tuple[Tensor, _Tape]] | None] = ContextVar("loop", default=None)


def compute_dtype(weight: Tensor) -> torch.dtype:
    """The precision in which products with `weight` are made just now."""
    kind = weight.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else weight.dtype


@contextmanager
def time_loop() -> Iterator[None]:
    """Put this round a loop over time, for the sake of the `loop_linear` calls in it."""
    token = _loop.set({})
    try:
        yield
    finally:
        _loop.reset(token)


def loop_linear(x: Tensor, weight: Tensor) -> Tensor:
    """`x @ weight.T`, in the weight's precision.

    In a loop, autograd makes a thin product and a weight-sized sum for each step's share of the
    weight's gradient. Inside `time_loop`, this collects the steps and makes one large product.
    """
    loop = _loop.get()
    if loop is None or not (torch.is_grad_enabled() and weight.requires_grad):
        return F.linear(x, weight).to(weight.dtype)
    if weight not in loop:
        tape: _Tape = []
        loop[weight] = _Collect.apply(weight, compute_dtype(weight), tape), tape
    shared, tape = loop[weight]
    return _Step.apply(x.to(shared.dtype), shared, tape).to(weight.dtype)


class LoopLinear(nn.Linear):
    """A linear layer with no bias, for a module that is called at every step."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        return loop_linear(input, self.weight)


class _Collect(torch.autograd.Function):
    """Every step depends on this node, so its backward runs after all of theirs."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, dtype: torch.dtype, tape: _Tape) -> Tensor:
        ctx.tape = tape
        ctx.set_materialize_grads(False)
        return weight.detach().to(dtype)

    @staticmethod
    def backward(ctx: Any, *_: Any) -> tuple[Tensor, None, None]:
        inputs, gradients = (torch.cat(part) for part in zip(*ctx.tape, strict=True))
        ctx.tape.clear()
        return gradients.T @ inputs, None, None


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, tape: _Tape) -> Tensor:
        ctx.tape = tape
        ctx.save_for_backward(x, weight)
        return x @ weight.T

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, None, None]:
        x, weight = ctx.saved_tensors
        ctx.tape.append((x.flatten(0, -2), gradients[0].flatten(0, -2)))
        return gradients[0] @ weight if ctx.needs_input_grad[0] else None, None, None
