"""The output layer and its exact softmax loss, a few rows at a time."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from chinwag.core.nn.loop import compute_dtype

_CHUNK = {"cpu": 1 << 21, "cuda": 1 << 27}
"""Logits held at once."""


class Boost(NamedTuple):
    """A second score for a few tokens of each row: p(token) ∝ exp(logit) + exp(score)."""

    tokens: Tensor
    """`[rows, n]`"""
    scores: Tensor
    """`[rows, n]`, finite."""

    def apply(self, logits: Tensor) -> Tensor:
        """`logits` `[rows, vocabulary]` with the second scores folded in."""
        same = self.tokens[:, :, None] == self.tokens[:, None, :]
        pooled = self.scores[:, None, :].masked_fill(~same, -math.inf).logsumexp(2)
        both = torch.logaddexp(logits.gather(1, self.tokens), pooled.to(logits.dtype))
        return logits.scatter(1, self.tokens, both)


def token_losses(
    features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, boost: Boost | None = None
) -> tuple[Tensor, Tensor]:
    """The negative log-likelihood of `targets` under `features @ weight.T + bias`.

    Returns the sum, which has a gradient, and each row's own, which has none. The full matrix of
    logits never exists: each chunk's gradients are made while it is still in the cache.
    """
    every = hit = None
    if boost is not None:
        scores = boost.scores.to(weight.dtype)
        every = scores.logsumexp(1)
        hit = scores.masked_fill(boost.tokens != targets[:, None], -1e30).logsumexp(1)
    dtype = compute_dtype(weight)
    with torch.autocast(weight.device.type, enabled=False):
        return _Loss.apply(
            features.to(dtype), weight, bias, targets, every, hit, torch.is_grad_enabled()
        )


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        features: Tensor,
        weight: Tensor,
        bias: Tensor,
        targets: Tensor,
        every: Tensor | None,
        hit: Tensor | None,
        learning: bool,
    ) -> tuple[Tensor, Tensor]:
        low, low_bias = weight.to(features.dtype), bias.to(features.dtype)
        losses = weight.new_empty(len(features))
        d_every = d_hit = None
        if every is not None:
            d_every, d_hit = torch.empty_like(losses), torch.empty_like(losses)
        if learning:
            d_features = torch.empty_like(features)
            d_weight, d_bias = torch.zeros_like(weight), torch.zeros_like(bias)
        size = max(384, _CHUNK.get(weight.device.type, 0) // len(weight))
        for start in range(0, len(features), size):
            rows = slice(start, start + size)
            x, target = features[rows], targets[rows, None]
            logits = torch.addmm(low_bias, x, low.T).to(weight.dtype)
            own = logits.gather(1, target)[:, 0]
            top = logits.amax(1)
            p = torch.softmax(logits, 1, out=logits)
            normaliser = top - p.amax(1).log()
            above, below = own, normaliser
            if every is not None and hit is not None and d_every is not None and d_hit is not None:
                above, below = own.logaddexp(hit[rows]), normaliser.logaddexp(every[rows])
                d_every[rows], d_hit[rows] = (every[rows] - below).exp(), -(hit[rows] - above).exp()
                p *= (normaliser - below).exp()[:, None]
            losses[rows] = below - above
            if learning:
                p.scatter_add_(1, target, -(own - above).exp()[:, None])
                d_bias += p.sum(0)
                p = p.to(x.dtype)
                torch.mm(p, low, out=d_features[rows])
                if p.dtype == d_weight.dtype:
                    d_weight.addmm_(p.T, x)
                else:
                    d_weight += p.T @ x
        if learning:
            ctx.save_for_backward(d_features, d_weight, d_bias, None, d_every, d_hit, None)
        ctx.mark_non_differentiable(losses)
        return losses.sum(), losses

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return tuple(None if part is None else part * gradients[0] for part in ctx.saved_tensors)
