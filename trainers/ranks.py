"""The processes that train together: one, or as many as torchrun started."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from chinwag.core import UserError
from chinwag.core.devices import choose_device

T = TypeVar("T")


@dataclass(frozen=True)
class Ranks:
    rank: int
    count: int
    device: torch.device

    @property
    def leads(self) -> bool:
        """Only the leader reads the corpus, validates, prints and writes."""
        return self.rank == 0

    def from_leader(self, make: Callable[[], T]) -> T:
        """The leader's result on every rank. If the leader meets a UserError, all of them stop."""
        if self.count == 1:
            return make()
        box: list[Any] = [None]
        if self.leads:
            try:
                box = [make()]
            except UserError as error:
                box = [error]
        dist.broadcast_object_list(box, device=torch.device("cpu"))
        if isinstance(box[0], UserError):
            raise box[0] if self.leads else SystemExit(2)
        return box[0]

    def greatest(self, *values: float) -> list[float]:
        """Each value's maximum over the ranks. It goes between hosts, and waits for no GPU."""
        if self.count == 1:
            return list(values)
        tensor = torch.tensor(values, dtype=torch.float64, device="cpu")
        dist.all_reduce(tensor, dist.ReduceOp.MAX)
        return tensor.tolist()

    def total(self, tensor: Tensor) -> Tensor:
        if self.count > 1:
            dist.all_reduce(tensor)
        return tensor


@contextmanager
def join_ranks(device_name: str) -> Iterator[Ranks]:
    device, count = choose_device(device_name), int(os.environ.get("WORLD_SIZE", 1))
    if device.type == "cuda":
        if count > 1:
            device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device.index or 0)
    if count == 1:
        yield Ranks(0, 1, device)
        return
    # The others wait while the leader prepares a corpus that may be large.
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
    dist.init_process_group(backend, timeout=timedelta(hours=2))
    try:
        yield Ranks(dist.get_rank(), count, device)
    finally:
        dist.destroy_process_group()
