"""Cosine attention, as a plugin in one file: `chinwag --plugin cosine.py ...`."""

import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from chinwag.core import hookimpl
from chinwag.core.components import Attention, Memories
from chinwag.core.wiring import Wiring


class Cosine(Attention):
    """score = sharpness · cos(W query, item)."""

    class Options(Attention.Options):
        sharpness: float = Field(5.0, gt=0)
        """The higher, the fewer items get the weight."""

    def __init__(self, options: Options, wiring: Wiring, query_width: int) -> None:
        super().__init__(options, wiring, query_width)
        self.query = nn.Linear(query_width, self.width)

    def keys(self, values: Tensor, memories: Memories) -> Tensor:
        return F.normalize(values, dim=2)

    def score(self, queries: Tensor, keys: Tensor) -> Tensor:
        return self.options.sharpness * F.normalize(self.query(queries), dim=2) @ keys.mT


@hookimpl
def register_attention() -> dict[str, type[Attention]]:
    return {"cosine": Cosine}
