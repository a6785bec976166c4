"""Sequences of different lengths, stored end to end with no padding."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """`array` as a tensor, without waiting for the device."""
    tensor = torch.from_numpy(np.ascontiguousarray(array))
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


class Layout:
    """Where `count` non-empty sequences lie in a flat tensor `[total, ...]`.

    Every index is worked out on the host, so using one never waits for the device.
    """

    def __init__(self, lengths: np.ndarray, device: torch.device) -> None:
        self.lengths = lengths
        self.device = device
        self.starts = np.cumsum(lengths) - lengths
        self.count = len(lengths)
        self.total = int(lengths.sum())
        self.longest = int(lengths.max())
        self._owner = np.repeat(np.arange(self.count), lengths)
        self._position = np.arange(self.total) - self.starts[self._owner]
        self._order = np.argsort(-lengths, kind="stable")

    @cached_property
    def owner(self) -> Tensor:
        """`[total]`: the sequence that each item is in."""
        return to_device(self._owner, self.device)

    @cached_property
    def position(self) -> Tensor:
        """`[total]`: each item's place in its sequence."""
        return to_device(self._position, self.device)

    @cached_property
    def first(self) -> Tensor:
        """`[count]`: the row of each sequence's first item."""
        return to_device(self.starts, self.device)

    @cached_property
    def last(self) -> Tensor:
        """`[count]`: the row of each sequence's last item."""
        return to_device(self.starts + self.lengths - 1, self.device)

    @cached_property
    def mask(self) -> Tensor:
        """`[count, longest]`: True where a padded tensor holds an item."""
        return to_device(np.arange(self.longest) < self.lengths[:, None], self.device)

    @cached_property
    def _slots(self) -> Tensor:
        return to_device(self._owner * self.longest + self._position, self.device)

    def pad(self, flat: Tensor) -> Tensor:
        """`[total, ...]` to `[count, longest, ...]`, padded with zeros."""
        padded = flat.new_zeros(self.count * self.longest, *flat.shape[1:])
        return padded.index_copy_(0, self._slots, flat).unflatten(0, (self.count, self.longest))

    def unpad(self, padded: Tensor) -> Tensor:
        """`[count, longest, ...]` to `[total, ...]`."""
        return padded.flatten(0, 1).index_select(0, self._slots)

    def sum(self, flat: Tensor) -> Tensor:
        """`[total, ...]` to `[count, ...]`."""
        return flat.new_zeros(self.count, *flat.shape[1:]).index_add_(0, self.owner, flat)

    # A loop over time takes the sequences longest first, so those still running are a prefix.

    @cached_property
    def order(self) -> Tensor:
        """`[count]`: the sequences, longest first."""
        return to_device(self._order, self.device)

    @cached_property
    def sizes(self) -> list[int]:
        """How many sequences are running at each step."""
        return (self.count - np.cumsum(np.bincount(self.lengths))[:-1]).tolist()

    def to_steps(self, flat: Tensor, reverse: bool = False) -> Tensor:
        """`flat` in the order of a loop over time: all first items, then all second items..."""
        return flat.index_select(0, (self._backward if reverse else self._forward)[0])

    def from_steps(self, steps: Tensor, reverse: bool = False) -> Tensor:
        """Undo `to_steps`."""
        return steps.index_select(0, (self._backward if reverse else self._forward)[1])

    @cached_property
    def _forward(self) -> tuple[Tensor, Tensor]:
        return self._permutation(self._position)

    @cached_property
    def _backward(self) -> tuple[Tensor, Tensor]:
        return self._permutation(self.lengths[self._owner] - 1 - self._position)

    def _permutation(self, step: np.ndarray) -> tuple[Tensor, Tensor]:
        places = (np.cumsum(self.sizes) - self.sizes)[step] + np.argsort(self._order)[self._owner]
        return to_device(np.argsort(places), self.device), to_device(places, self.device)
