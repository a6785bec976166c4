"""Weights packed for replying on a CPU, where a product has few rows and waits for memory.

`pack` needs nothing from a component: whatever calls `F.linear`, as `nn.Linear` does, gains.
"""

import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

PACK_FROM = 1 << 18
"""A smaller matrix gains less than the call costs."""
INT8_FROM = 1_800_000
"""A larger matrix is rounded to 8 bits, unless `exact`. No built-in small recipe has one."""

_FEW_ROWS = 16
"""With more, float32 gains nothing, and oneDNN would keep a kernel for every count of rows."""
_LEVELS = 63
"""Inputs get 7 bits, because without VNNI the processor adds pairs of products in 16."""
_exact = ContextVar("exact", default=False)

Product = Callable[[Tensor, Tensor | None], Tensor]


@contextmanager
def exact() -> Iterator[None]:
    """Within this, packed weights are never rounded."""
    token = _exact.set(True)
    try:
        yield
    finally:
        _exact.reset(token)


def pack(model: nn.Module) -> None:
    """Prepare a model whose weights will not change again. Each is packed at its first use."""
    if not torch.backends.mkldnn.is_available() or platform.machine() not in ("x86_64", "AMD64"):
        return
    for module in model.modules():
        for name, weight in list(module.named_parameters(recurse=False)):
            if weight.is_cpu and weight.ndim == 2 and weight.numel() >= PACK_FROM:
                setattr(module, name, Packed(weight.data, requires_grad=False))


class Packed(nn.Parameter):
    """An ordinary parameter to every function but `F.linear`."""

    _product: Product | None = None
    rounded = False

    def __init__(self, data: Tensor, requires_grad: bool) -> None:
        self.rounded = data.numel() >= INT8_FROM

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with torch._C.DisableTorchFunctionSubclass():
            if func is F.linear and not kwargs and torch.is_inference_mode_enabled():
                x, weight, *bias = args
                if isinstance(weight, cls) and x.is_cpu and not (weight.rounded and _exact.get()):
                    if weight._product is None:
                        weight._product = (_int8 if weight.rounded else _float32)(weight.data)
                    return weight._product(x, bias[0] if bias else None)
            return func(*args, **(kwargs or {}))


def _float32(weight: Tensor) -> Product:
    blocked = torch.ops.mkldnn._reorder_linear_weight(weight, 16)
    linear = torch.ops.mkldnn._linear_pointwise.default

    def product(x: Tensor, bias: Tensor | None) -> Tensor:
        if x.numel() > _FEW_ROWS * x.shape[-1]:
            return F.linear(x, weight, bias)
        return linear(x, blocked, bias, "none", [], "")

    return product


def _int8(weight: Tensor) -> Product:
    """Each row of the weight and of the input has its own scale, so rows stay independent."""
    scales = weight.abs().amax(1).clamp(min=1e-20) / 127
    rounded = (weight / scales[:, None]).round_()
    offset = -(_LEVELS + 1) * rounded.sum(1) * scales  # undoes the shift that makes inputs unsigned
    blocked = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
    zeros, linear = torch.zeros_like(scales, dtype=torch.long), torch.ops.onednn.qlinear_pointwise

    def product(x: Tensor, bias: Tensor | None) -> Tensor:
        step = x.abs().amax(-1, keepdim=True).clamp_(min=1e-20).div_(_LEVELS)
        levels = (x / step).add_(_LEVELS + 1.5).to(torch.uint8)
        y = linear(levels, 1.0, 0, blocked, scales, zeros, offset, 1.0, 0, x.dtype, "none", [], "")
        return y.mul_(step) if bias is None else torch.addcmul(bias, y, step, out=y)

    return product
