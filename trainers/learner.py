"""One optimisation step, on one process or several."""

import ctypes
import platform
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn

from chinwag.core.batch import Batch
from chinwag.core.devices import has_bfloat16
from chinwag.core.examples import Examples
from chinwag.core.model import Model
from chinwag.core.recipe import TrainOptions
from chinwag.trainers.ranks import Ranks
from chinwag.trainers.state import Checkpoint, State

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


class Learner:
    def __init__(
        self, model: Model, options: TrainOptions, checkpoint: Checkpoint, ranks: Ranks
    ) -> None:
        _keep_freed_memory()
        model.load_state_dict(checkpoint.weights)
        self.model, self.options, self.ranks = model.to(ranks.device), options, ranks
        self.bfloat16 = options.precision == "bfloat16" or (
            options.precision == "auto" and has_bfloat16(ranks.device)
        )
        self._shared = nn.parallel.DistributedDataParallel(model) if ranks.count > 1 else None
        self._optimiser = _optimiser(model, options)
        groups = self._optimiser.state_dict()["param_groups"]
        self._optimiser.load_state_dict({"state": checkpoint.optimiser, "param_groups": groups})

    def checkpoint(self, state: State) -> Checkpoint:
        return Checkpoint(state, self.model.state_dict(), self._optimiser.state_dict()["state"])

    def step(self, examples: Examples, rows: np.ndarray, state: State) -> dict[str, Tensor]:
        """Learn from `rows`, this rank taking its share, and never wait for the device.

        Returns sums over tokens that add up across ranks: each loss, and the gradient's norm.
        """
        options, ranks = self.options, self.ranks
        self.model.train()
        torch.manual_seed((state.seed * 1_000_003 + state.step) * ranks.count + ranks.rank)
        self._optimiser.zero_grad()
        tokens = int(examples.sizes[rows].sum())
        share = rows[ranks.rank :: ranks.count]
        parts = np.array_split(share, max(min(options.accumulate, len(share)), 1))
        sums: dict[str, Tensor] = {}
        for index, part in enumerate(parts, 1):
            # A rank with no share must still join in averaging the gradients.
            batch = Batch(examples.take(part if len(part) else rows[:1]), ranks.device)
            counts = float(len(part) > 0)
            more = self._shared is not None and index < len(parts)
            with self._shared.no_sync() if self._shared and more else nullcontext():
                with torch.autocast(ranks.device.type, torch.bfloat16, enabled=self.bfloat16):
                    losses = (self._shared or self.model)(batch)
                named = {"reconstruction": losses.reconstruction, **losses.extra}
                loss = self._objective(named, batch.targets.total, state)
                (loss * (counts * ranks.count / tokens)).backward()
            for name, value in {"loss": loss, **named}.items():
                sums[name] = sums.get(name, 0) + counts * value.detach()
        norm = nn.utils.clip_grad_norm_(self.model.parameters(), options.clip)
        for group in self._optimiser.param_groups:
            group["lr"] = state.learning_rate(options)
        self._optimiser.step()
        return sums | {"gradient_norm": norm * (tokens / ranks.count)}

    def _objective(self, losses: dict[str, Tensor], tokens: int, state: State) -> Tensor:
        terms = []
        for name, loss in losses.items():
            if floor := self.options.kl_floor.get(name):
                loss = loss.clamp(min=floor * tokens)
            terms.append(state.loss_weight(name, self.options) * loss)
        return torch.stack(terms).sum()


def _optimiser(model: Model, options: TrainOptions) -> torch.optim.Optimizer:
    parameters = list(model.parameters())
    groups = [
        {"params": [p for p in parameters if p.ndim > 1], "weight_decay": options.weight_decay},
        {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if options.optimiser == "adadelta":
        return torch.optim.Adadelta(groups, rho=0.95)
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


def _keep_freed_memory() -> None:
    """glibc gives large blocks back to the kernel, and every step would fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
