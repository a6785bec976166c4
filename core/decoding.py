"""The options that turn a model's probabilities into a reply."""

from typing import Literal, Self

from pydantic import Field, model_validator

from chinwag.core.options import BaseOptions


class Decoding(BaseOptions):
    """A model brings its own values. Settings, `/set` and keyword arguments override them."""

    strategy: Literal["greedy", "beam", "sample"] = "sample"
    """How candidates are found."""
    beam_size: int = Field(5, ge=1, le=200)
    """Candidates that beam search finds."""
    samples: int = Field(6, ge=1, le=200)
    """Candidates that sampling draws."""
    temperature: float = Field(0.8, ge=0.01, le=10)
    """Sampling: lower is safer, higher is more surprising."""
    top_k: int = Field(40, ge=0)
    """Sampling: draw from this many of the likeliest tokens; 0 for all."""
    top_p: float = Field(0.9, gt=0, le=1)
    """Sampling: and of those, from the fewest that hold this share of their probability."""
    min_tokens: int = Field(1, ge=1, le=1000)
    """The shortest reply."""
    max_tokens: int = Field(30, ge=1, le=1000)
    """The longest reply."""
    no_repeat_ngram: int = Field(3, ge=0)
    """No run of this many tokens comes twice in a reply; 0 allows any."""
    length_penalty: float = Field(1.0, ge=0, le=5)
    """A candidate's score is divided by its length to this power."""
    reranker: str = "none"
    """A reranker's name, or "none" to rank by likelihood alone."""
    rerank_weight: float = 0.5
    """How much the reranker counts."""
    filters: bool = True
    """Whether plugins may veto candidates."""

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        if self.min_tokens > self.max_tokens:
            raise ValueError(f"min_tokens is above max_tokens ({self.max_tokens})")
        return self
