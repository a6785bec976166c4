"""How far a run has come, and what that means for its schedule."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from chinwag.core.recipe import TrainOptions

_WARM_STEPS, _WARM_SHARE, _DECAY_SHARE = 60, 0.05, 0.6


@dataclass
class State:
    """With the weights and the optimiser, all that resuming needs.

    There is no random state to keep: data order and noise are functions of the seed and the step.
    """

    seed: int = 0
    pretrained: bool = False
    steps: int = 0
    """The budget in steps, or 0 to go by the recipe's epochs."""
    minutes: float = 0
    """The budget in time, or 0."""
    step: int = 0
    epoch: int = 0
    batch: int = 0
    """Batches done in this epoch."""
    epochs: float = 0
    tokens: int = 0
    seconds: float = 0
    """In training steps."""
    elapsed: float = 0
    """In the loop, with validation and saving."""
    validated: float = 0
    """The progress at the last validation."""
    best: float | None = None
    best_step: int = 0
    stale: int = 0
    """Validations since the best."""
    metrics_size: int = 0

    def progress(self, options: TrainOptions) -> float:
        """From 0 to 1, by whichever budget is running out first."""
        work = self.step / self.steps if self.steps else self.epochs / options.epochs
        return min(1.0, max(work, self.elapsed / (60 * self.minutes) if self.minutes else 0))

    def learning_rate(self, options: TrainOptions) -> float:
        if options.schedule == "constant":
            return options.learning_rate
        progress = self.progress(options)
        warm = max((self.step + 1) / _WARM_STEPS, progress / _WARM_SHARE)
        return options.learning_rate * min(1, warm, (1 - progress) / _DECAY_SHARE)

    def loss_weight(self, name: str, options: TrainOptions) -> float:
        weight = options.loss_weights.get(name, 1.0)
        if name.startswith("kl_") and options.kl_anneal:
            weight *= min(1, self.progress(options) / options.kl_anneal)
        return weight


class Checkpoint(NamedTuple):
    state: State
    weights: dict[str, Tensor]
    optimiser: dict[int, dict[str, Tensor]]
