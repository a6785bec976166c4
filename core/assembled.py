"""The responder for a model assembled from a recipe."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import torch

from chinwag.core.batch import Batch
from chinwag.core.bundle import Bundle
from chinwag.core.cleaning import clean
from chinwag.core.codec import Dialogue
from chinwag.core.components import Memories, Tensors
from chinwag.core.decoding import Decoding
from chinwag.core.nn.packed import exact
from chinwag.core.responder import History, Reply
from chinwag.core.search import Hypothesis, search
from chinwag.core.tokenizer import END


class AssembledResponder:
    def __init__(self, bundle: Bundle, name: str) -> None:
        self.name = name
        self.decoding = bundle.recipe.decoding
        self.bundle = bundle

    @torch.inference_mode()
    def reply(
        self, histories: Sequence[History], decoding: Decoding, seeds: Sequence[int]
    ) -> list[list[Reply]]:
        model, codec = self.bundle.model, self.bundle.codec
        generators = [np.random.default_rng(seed) for seed in seeds]
        dialogues = [self._dialogue(history, [""]) for history in histories]

        def noise(rows: int, width: int) -> np.ndarray:
            return np.stack([generator.standard_normal(width) for generator in generators])

        batch = Batch(codec.encode(dialogues), model.device, noise)
        memories, encoded = model.encode(batch)
        memory, state = model.decoder.start(memories)
        found = search(model.step, memory, state, decoding, generators, model.device)

        words = [label for dialogue in dialogues for label in codec.labels(dialogue.turns)]
        vocabulary = codec.topics.words if codec.topics else []
        once, steps = _arrays(encoded.attention), [_arrays(step) for step in found.attention]
        labels = _labels(memories, [*once, *steps[0]], words, vocabulary)

        def explained(request: int, hypothesis: Hypothesis) -> Reply:
            tokens, topic = hypothesis.tokens, int(batch.examples.topics[request])
            weights = {name: rows[request] for name, rows in once.items()}
            for name in steps[0]:
                path = [step[name][row] for step, row in zip(steps, hypothesis.rows, strict=False)]
                weights[name] = sum(path) / len(path)
            return Reply(
                codec.target.decode([token for token in tokens if token != END]),
                hypothesis.log_prob,
                len(tokens),
                complete=tokens[-1] == END,
                topic=None if topic < 0 else topic,
                topic_words=[vocabulary[i] for i in batch.examples.topic_words[request] if i],
                attention={
                    name: [(text, weights[name].item(place)) for place, text in rows[request]]
                    for name, rows in labels.items()
                },
            )

        return [
            [explained(request, hypothesis) for hypothesis in hypotheses]
            for request, hypotheses in enumerate(found.hypotheses)
        ]

    @torch.inference_mode()
    @exact()
    def score(
        self, histories: Sequence[History], replies: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        model, codec = self.bundle.model, self.bundle.codec
        pairs = zip(histories, replies, strict=True)
        dialogues = [self._dialogue(history, texts) for history, texts in pairs if texts]
        if not dialogues:
            return [[] for _ in replies]
        examples = codec.encode(dialogues, cut_replies=False)
        batch = Batch(examples, model.device, lambda rows, width: np.zeros((rows, width)))
        scores = iter((-batch.targets.sum(model(batch).per_token)).tolist())
        return [list(islice(scores, len(texts))) for texts in replies]

    def _dialogue(self, history: History, replies: Sequence[str]) -> Dialogue:
        recent = history[1 - self.bundle.recipe.data.turns :]
        turns = [clean(turn) for turn in recent] or [""]
        return Dialogue(turns, [(len(turns), clean(reply)) for reply in replies])


def _arrays(tensors: Tensors) -> dict[str, np.ndarray]:
    return {name: tensor.float().cpu().numpy() for name, tensor in tensors.items()}


def _labels(
    memories: Memories, names: Sequence[str], words: Sequence[str], topic_words: Sequence[str]
) -> dict[str, list[list[tuple[int, str]]]]:
    """The place and text of each item in the named sequences, for those that have texts."""
    labels = {}
    for name in names:
        _, mask, rows, topic_ids = memories[name]
        ids, texts = (topic_ids, [f" {w}" for w in topic_words]) if rows is None else (rows, words)
        if ids is not None and mask is not None:
            places = ids.masked_fill(~mask, -1).tolist()
            labels[name] = [
                [(at, texts[i]) for at, i in enumerate(row) if i >= 0] for row in places
            ]
    return labels
