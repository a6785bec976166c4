"""VHCRA's Gaussian latent variables: one for the conversation, and one for each reply."""

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from chinwag.core import BaseOptions
from chinwag.core.batch import Batch
from chinwag.core.components import Encoded, Encoder, Memories, Memory, Port
from chinwag.core.nn import RNN, CellName, to_device
from chinwag.core.wiring import Wiring

_MIN_DEVIATION = 1e-4


class Gaussian(nn.Module):
    """An MLP that gives a mean and, through a softplus, a standard deviation."""

    def __init__(self, inputs: int, hidden: int, size: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs, hidden)
        self.out = nn.Linear(hidden, 2 * size)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        mean, raw = self.out(self.hidden(x).tanh()).to(self.out.weight.dtype).chunk(2, 1)
        return mean, F.softplus(raw) + _MIN_DEVIATION


def _kl(shift: Tensor, ratio: Tensor) -> Tensor:
    """KL(q || p), from q's mean and deviation in the units of p."""
    return ((shift.square() + ratio.square() - 1) / 2 - ratio.log()).sum()


class GlobalLatent(Encoder):
    """Provides `global` (Eq. 2 to 5). When replying, it is the mean given the history alone."""

    reads_replies = True

    class Options(BaseOptions):
        size: int = Field(100, ge=1)
        """Dimensions of the latent variable."""
        cell: CellName = "gru"
        """The recurrent cell."""
        hidden: int | None = Field(None, ge=1)
        """Its width; `model.hidden` if not given."""

    def __init__(self, options: Options, wiring: Wiring) -> None:
        super().__init__(options, wiring)
        hidden, turns = options.hidden or wiring.hidden, wiring.port("whole_turns", "turns").width
        self.rnn = RNN(options.cell, turns, hidden, both_ways=True)
        self.posterior = Gaussian(self.rnn.width, hidden, options.size)
        self.provides = {"global": Port("vector", options.size)}

    def forward(self, batch: Batch, memories: Memories) -> Encoded:
        states = self.rnn(memories["whole_turns"].values, batch.conversations)
        mean, deviation = self.posterior(self.rnn.final(states, batch.conversations))
        if batch.noise is not None:
            return Encoded({"global": Memory(mean.index_select(0, batch.replies.owner))})
        z = mean + deviation * torch.randn_like(mean)
        return Encoded(
            {"global": Memory(z.index_select(0, batch.replies.owner))},
            losses={"kl_global": _kl(mean, deviation)},
            latents={"global": mean.detach()},
        )


class LocalLatent(Encoder):
    """Provides `local` (Eq. 11): from its posterior in training, from its prior when replying."""

    reads_replies = True

    class Options(BaseOptions):
        size: int = Field(100, ge=1)
        """Dimensions of the latent variable."""
        given: tuple[str, ...] = Field(("context",), min_length=1)
        """The vectors that feed the prior and, with the reply's encoding, the posterior."""
        hidden: int | None = Field(None, ge=1)
        """Its width; `model.hidden` if not given."""

    def __init__(self, options: Options, wiring: Wiring) -> None:
        super().__init__(options, wiring)
        hidden, given = options.hidden or wiring.hidden, wiring.width(options.given)
        reply = wiring.port("whole_turns", "turns").width
        self.prior = Gaussian(given, hidden, options.size)
        self.posterior = Gaussian(given + reply, hidden, options.size)
        self.provides = {"local": Port("vector", options.size)}

    def forward(self, batch: Batch, memories: Memories) -> Encoded:
        given = memories.joined(self.options.given)
        prior_mean, prior_deviation = self.prior(given)
        if batch.noise is not None:
            noise = to_device(batch.noise(*prior_mean.shape), batch.device).to(prior_mean.dtype)
            return Encoded({"local": Memory(prior_mean + prior_deviation * noise)})
        reply = memories["whole_turns"].values.index_select(0, batch.previous_turn + 1)
        mean, deviation = self.posterior(torch.cat([given, reply], 1))
        shift = mean - prior_mean
        return Encoded(
            {"local": Memory(mean + deviation * torch.randn_like(mean))},
            losses={"kl_local": _kl(shift / prior_deviation, deviation / prior_deviation)},
            latents={"local": shift.detach()},
        )
