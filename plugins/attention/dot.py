"""Dot-product attention (Luong et al. 2015), as in VHCRA's Eq. 8."""

import torch
from torch import Tensor, nn

from chinwag.core.components import Attention
from chinwag.core.nn import LoopLinear
from chinwag.core.wiring import Wiring


class Dot(Attention):
    """score = query · item. A query of another width is first projected to the items'."""

    class Options(Attention.Options):
        project: bool = False
        """Project the query even if the widths agree: Luong's "general" score."""
        scale: bool = False
        """Divide by the root of the width. Otherwise a fast learning rate makes weights 0 or 1."""

    def __init__(self, options: Options, wiring: Wiring, query_width: int) -> None:
        super().__init__(options, wiring, query_width)
        plain = query_width == self.width and not options.project
        self.query = nn.Identity() if plain else LoopLinear(query_width, self.width)

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        scores = torch.bmm(self.query(queries), keys.transpose(1, 2))
        return scores * self.width**-0.5 if self.options.scale else scores
