"""A model's loss on held-out examples."""

import math
from collections import Counter, defaultdict

import numpy as np
import torch

from chinwag.core.batch import Batch
from chinwag.core.examples import Examples
from chinwag.core.model import Model
from chinwag.core.tokenizer import UNKNOWN
from chinwag.trainers.batches import by_tokens

_ACTIVE_VARIANCE = 0.01
_COLLAPSED_KL = 0.005
_BATCH_TOKENS = 2000


@torch.no_grad()
def evaluate(model: Model, examples: Examples, limit: int) -> dict[str, float]:
    """Nats for each target token, over the first `limit` tokens or so, in full precision.

    `nll` is the reconstruction loss and every KL term: an upper bound, if there are any.
    `active_*` counts the dimensions of a latent variable that vary with what it encodes.
    """
    model.eval()
    torch.manual_seed(0)
    order = np.arange(len(examples))[: np.searchsorted(np.cumsum(examples.sizes), limit) + 1]
    sums: Counter[str] = Counter()
    shifts = defaultdict(list)
    for rows in by_tokens(examples, order, _BATCH_TOKENS):
        batch = Batch(examples.take(rows), model.device)
        losses = model(batch)
        named = {"reconstruction": losses.reconstruction, **losses.extra}
        sums.update({name: value.item() for name, value in named.items()})
        sums["unknown"] += int((batch.examples.replies.values == UNKNOWN).sum())
        for name, shift in losses.latents.items():
            shifts[name].append(shift)
    tokens = int(examples.sizes[order].sum())
    means = {name: total / tokens for name, total in sums.items()}
    nll = means["reconstruction"] + sum(means[name] for name in means if name.startswith("kl_"))
    active = {
        f"active_{name}": int((torch.cat(parts).var(0, correction=0) > _ACTIVE_VARIANCE).sum())
        for name, parts in shifts.items()
    }
    return {"nll": nll, "perplexity": math.exp(min(nll, 50)), **means, **active, "tokens": tokens}


def describe(scores: dict[str, float]) -> str:
    latents = [name.removeprefix("active_") for name in scores if name.startswith("active_")]
    relation = "at most " if latents else ""
    parts = [f"loss {relation}{scores['nll']:.3f} (perplexity {scores['perplexity']:.1f})"]
    for name in latents:
        active, kl = scores[f"active_{name}"], scores.get(f"kl_{name}", 0)
        verdict = "" if active and kl >= _COLLAPSED_KL else ": collapsed"
        parts.append(f"{name} KL {kl:.3f} ({active} active units{verdict})")
    return ", ".join(parts)
