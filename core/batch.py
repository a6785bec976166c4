"""What encoders are told about a batch of conversations."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from chinwag.core.examples import Examples
from chinwag.core.nn import Layout, to_device

Noise = Callable[[int, int], np.ndarray]
"""Given rows and a width, the noise for a latent variable's prior."""


class Batch:
    """C conversations, holding U turns of M tokens in all, and N replies to predict.

    Without `noise`, the replies are known and among the turns, and latent variables come from
    their posteriors. With it, only histories are known.
    """

    def __init__(
        self, examples: Examples, device: torch.device, noise: Noise | None = None
    ) -> None:
        self.examples = examples
        self.device = device
        self.noise = noise
        self.tokens = self.tensor(examples.turns.values)
        """`[M]`: the turns' ids."""
        self.turns = Layout(examples.turns.lengths, device)
        """The M tokens as U turns."""
        self.conversations = Layout(examples.turn_counts, device)
        """The U turns as C conversations."""
        self.replies = Layout(examples.reply_counts, device)
        """The N replies as C conversations."""
        self.target_tokens = self.tensor(examples.replies.values)
        """The ids to predict, for losses only."""
        self.targets = Layout(examples.replies.lengths, device)
        """The target tokens as N replies."""
        self._first = np.repeat(examples.first_turns, examples.reply_counts)
        self._own = self._first + examples.positions

    def tensor(self, indices: np.ndarray) -> Tensor:
        return to_device(indices.astype(np.int64, copy=False), self.device)

    @cached_property
    def previous_turn(self) -> Tensor:
        """`[N]`: the turn that each reply answers."""
        return self.tensor(self._own - 1)

    @cached_property
    def topic_words(self) -> Tensor:
        """`[N, count]`: topic words for each reply's history, 0 where there is none."""
        return self.tensor(self.examples.topic_words)

    def earlier_tokens(self, reach: int | None = None) -> tuple[Tensor, Tensor]:
        """The tokens of the `reach` turns before each reply, or of all its earlier turns.

        Returns their rows `[N, L]` and a mask. Padding repeats an earlier token's row.
        """
        first = self._first if reach is None else np.maximum(self._first, self._own - reach)
        start = self.turns.starts[first]
        stop = (self.turns.starts + self.turns.lengths)[self._own - 1, None]
        rows = start[:, None] + np.arange((stop[:, 0] - start).max())
        return self.tensor(np.minimum(rows, stop - 1)), to_device(rows < stop, self.device)
