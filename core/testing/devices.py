"""Finds tensors left on the CPU, with no GPU: torch's "meta" device plays the part of one."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from chinwag.core.testing.checks import require

META = torch.device("meta")
_MAY_MIX = {
    *("to", "copy_", "type_as"),
    *("gru", "lstm", "rnn_relu", "rnn_tanh", "_pack_padded_sequence", "_pad_packed_sequence"),
}
"""On a GPU too, these take data or lengths from the CPU."""
_NO_AUTOCAST: dict[str, Any] = {
    "autocast": lambda *_, **__: nullcontext(),
    "is_autocast_enabled": lambda *_: False,
}
"""torch's own refuse to be asked about the meta device."""


class _NeedsValues(Exception):
    """A meta tensor has a shape, and nothing else."""


def _tensors(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _tensors(each)


class _OneDevice(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        given = list(_tensors([args, list(kwargs.values())]))
        moved = any(each.is_meta for each in given)
        left = [each for each in given if not each.is_meta and each.ndim]
        if moved and left:
            allowed = (
                args[0].is_meta if name in ("__getitem__", "__setitem__") else name in _MAY_MIX
            )
            require(allowed, f"`{name}` got a tensor {list(left[0].shape)} that stayed on the CPU.")
        try:
            return func(*args, **kwargs)
        except (RuntimeError, TypeError) as error:
            if not moved:
                raise
            raise _NeedsValues(name) from error


def on_one_device(work: Callable[[], object]) -> None:
    """Fail if `work` mixes devices, or gives back a tensor that is on the CPU."""
    try:
        with _OneDevice(), patch.multiple(torch, **_NO_AUTOCAST):
            results = work()
    except _NeedsValues as stop:
        message = f"The device check ended early: `{stop}` cannot run without a tensor's values."
        warnings.warn(message, stacklevel=2)
    else:
        require(all(each.is_meta for each in _tensors(results)), "A result is on the CPU.")
