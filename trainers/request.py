"""What the user asked `chinwag train` for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from chinwag.core import UserError
from chinwag.core.corpus_flags import ReadOptions


@dataclass(frozen=True)
class Request:
    data: Sequence[Path]
    out: Path
    reading: ReadOptions
    weights: Sequence[float] | None
    recipe: str | None
    size: str | None
    changes: Sequence[str]
    start: str | None
    resume: bool
    overwrite: bool
    minutes: float | None
    steps: int | None
    device: str
    seed: int | None
    tensorboard: bool

    def __post_init__(self) -> None:
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise UserError(f"--minutes is a number above 0, not {self.minutes:g}.")
        if self.resume and self.overwrite:
            raise UserError("Give --resume or --overwrite, not both.")
        if self.start and (self.recipe or self.size):
            raise UserError("--from takes its model's recipe, so leave out --recipe and --size.")


def parse_weights(text: str | None, count: int) -> list[float] | None:
    if text is None:
        return None
    try:
        weights = [float(part) for part in text.split(",")]
    except ValueError:
        weights = []
    if len(weights) != count or not all(0 < weight <= 100 for weight in weights):
        raise UserError(
            f"--weights takes one number above 0 and up to 100 for each DATA ({count} here), "
            f"parted by commas, not {text!r}."
        )
    return weights
