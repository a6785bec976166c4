"""The order in which examples are learnt."""

import numpy as np

from chinwag.core.examples import Examples
from chinwag.core.recipe import TrainOptions
from chinwag.trainers.prepare import Data

_POOL = 4096
"""Examples are sorted only within runs of this many, so that batches differ between epochs."""


def plan_epoch(data: Data, options: TrainOptions, seed: int, epoch: int) -> list[np.ndarray]:
    """Each step's examples. The same arguments always give the same plan."""
    random = np.random.default_rng([seed, epoch])
    copies = (data.weights + random.random(len(data.weights))).astype(np.int64)
    copies[0] += not copies.any()
    order = random.permutation(np.repeat(np.arange(len(copies)), copies))
    examples = data.train
    if len(examples.positions) == len(examples):
        # Attention pads each history to the batch's longest, so pairs go with others of their size.
        histories = np.add.reduceat(examples.turns.lengths, examples.first_turns)
        order = order[np.lexsort((histories[order], np.arange(len(order)) // _POOL))]
    if options.batch_size:
        batches = np.split(order, range(options.batch_size, len(order), options.batch_size))
    else:
        batches = by_tokens(examples, order, options.batch_tokens)
    return [batches[index] for index in random.permutation(len(batches))]


def by_tokens(examples: Examples, order: np.ndarray, tokens: int) -> list[np.ndarray]:
    """`order` in even batches, each of about `tokens` target tokens."""
    sizes = examples.sizes[order]
    before, total = np.cumsum(sizes) - sizes, sizes.sum()
    batch = before * max(round(total / tokens), 1) // total
    return np.split(order, np.flatnonzero(np.diff(batch)) + 1)
