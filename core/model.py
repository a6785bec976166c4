"""The one network class: it assembles whatever a recipe names."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from chinwag.core.batch import Batch
from chinwag.core.components import Decoder, Encoded, Memories, Memory, Prediction, Tensors
from chinwag.core.nn import Boost, token_losses
from chinwag.core.recipe import Recipe
from chinwag.core.registry import Registry
from chinwag.core.tokenizer import START, UNKNOWN
from chinwag.core.wiring import Tables, Wiring


class Losses(NamedTuple):
    reconstruction: Tensor
    """The negative log-likelihood of the target tokens, summed."""
    per_token: Tensor
    """`[target tokens]`, with no gradient."""
    extra: Tensors
    latents: Tensors


class Model(nn.Module):
    """Embeddings, the recipe's encoders in order, its decoder, and the output layer."""

    def __init__(self, recipe: Recipe, tables: Tables, registry: Registry) -> None:
        super().__init__()
        self.options = options = recipe.model
        wiring = Wiring(recipe, tables, registry)
        self.encoders = nn.ModuleList()
        for name, part in recipe.encoders.items():
            encoder = wiring.build("encoder", part, f"encoders.{name}")
            wiring.ports |= encoder.provides
            self.encoders.append(encoder)
        self.reads_replies = any(encoder.reads_replies for encoder in self.encoders)
        self.decoder: Decoder = wiring.build("decoder", recipe.decoder, "decoder")
        wiring.check_all_used()

        def table(rows: int, width: int) -> nn.Parameter:
            bound = (3 / width) ** 0.5
            return nn.Parameter(torch.empty(rows, width).uniform_(-bound, bound))

        width, separate = self.decoder.width, recipe.data.separate_vocabularies
        self.embedding = table(tables.target_size, options.embedding)
        self.source_embedding = table(tables.source_size, options.embedding) if separate else None
        self.output = None if options.tie else table(tables.target_size, width)
        self.bias = nn.Parameter(torch.zeros(tables.target_size))
        fits = not options.tie or width == options.embedding
        self.project = nn.Identity() if fits else nn.Linear(width, options.embedding)
        self.dropout = nn.Dropout(options.dropout)

    @property
    def device(self) -> torch.device:
        return self.bias.device

    def encode(self, batch: Batch) -> tuple[Memories, Encoded]:
        """The memories that a decoder may read, and all else that the encoders reported."""
        table = self.embedding if self.source_embedding is None else self.source_embedding
        memories = Memories(tokens=Memory(self._embed(batch.tokens, table)))
        whole, safe = Encoded(), Memories()
        for encoder in self.encoders:
            encoded = encoder(batch, memories)
            memories.update(encoded.memories)
            for name, port in encoder.provides.items():  # type: ignore[union-attr,operator]
                if port.kind in ("vector", "sequence"):
                    safe[name] = memories[name]
            whole.losses |= encoded.losses
            whole.latents |= encoded.latents
            whole.attention |= encoded.attention
        return safe, whole

    def forward(self, batch: Batch) -> Losses:
        memories, encoded = self.encode(batch)
        previous = batch.target_tokens.roll(1)
        if self.training and self.options.word_drop:
            dropped = torch.rand(len(previous), device=self.device) < self.options.word_drop
            previous = previous.masked_fill(dropped, UNKNOWN)
        inputs = self._embed(previous.index_fill(0, batch.targets.first, START), self.embedding)
        prediction = self.decoder(inputs, batch.targets, memories)
        features, weight = self._output(prediction)
        losses = token_losses(features, weight, self.bias, batch.target_tokens, prediction.boost)
        return Losses(*losses, encoded.losses, encoded.latents)

    def step(
        self, tokens: Tensor, state: Tensors, memory: Tensors, rows: Tensor | None = None
    ) -> tuple[Tensor, Tensors, Tensors]:
        """After `tokens` `[R]`: log-probabilities `[R, V]`, the next state, attention weights.

        With `rows`, the log-probabilities are of those rows only.
        """
        prediction, state = self.decoder.step(self._embed(tokens, self.embedding), state, memory)
        if rows is not None:
            boost = prediction.boost and Boost(*(part[rows] for part in prediction.boost))
            prediction = Prediction(prediction.features[rows], boost, prediction.attention)
        logits = F.linear(*self._output(prediction), self.bias)
        if prediction.boost is not None:
            logits = prediction.boost.apply(logits)
        return logits.log_softmax(1), state, prediction.attention

    def _embed(self, tokens: Tensor, table: Tensor) -> Tensor:
        # Tables are kept at the scale of an output layer, and read out at unit variance.
        return self.dropout(F.embedding(tokens, table) * self.options.embedding**0.5)

    def _output(self, prediction: Prediction) -> tuple[Tensor, Tensor]:
        weight = self.embedding if self.output is None else self.output
        return self.project(self.dropout(prediction.features)), weight
