"""From text to examples. Training and replying both come through here, so they cannot differ."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from chinwag.core.examples import Examples, Ragged
from chinwag.core.recipe import DataOptions
from chinwag.core.tokenizer import END, Tokenizer
from chinwag.core.topics import Inferred, TopicProvider

_CHUNK = 10_000


class Dialogue(NamedTuple):
    turns: Sequence[str]
    """Everything before the last reply."""
    replies: Sequence[tuple[int, str]]
    """Each reply, after the number of turns that precede it."""


@dataclass(frozen=True)
class Codec:
    options: DataOptions
    source: Tokenizer
    target: Tokenizer
    """The same object as `source`, unless the recipe has separate vocabularies."""
    topics: TopicProvider | None

    def encode(
        self, dialogues: Iterable[Dialogue], show_reply: bool = False, cut_replies: bool = True
    ) -> Examples:
        """`show_reply` adds each dialogue's last reply to its turns, for posteriors to read."""
        stream = iter(dialogues)
        chunks = iter(lambda: list(islice(stream, _CHUNK)), [])
        return Examples.join([self._encode(chunk, show_reply, cut_replies) for chunk in chunks])

    def labels(self, turns: Sequence[str]) -> list[str]:
        """The text of each token that the encoders get for `turns`."""
        rows = [[*self.source.pieces(turn), "\n"][-self.options.max_tokens :] for turn in turns]
        return list(chain.from_iterable(rows))

    def _encode(self, dialogues: list[Dialogue], show_reply: bool, cut_replies: bool) -> Examples:
        said = [text for dialogue in dialogues for _, text in dialogue.replies]
        heard = [text for dialogue in dialogues for text in dialogue.turns]
        if self.source is self.target:
            source = target = _ids(self.source, heard + said)
        else:
            source = _ids(self.source, heard + said if show_reply else heard)
            target = _ids(self.target, said)

        limit, join = self.options.max_tokens, self.options.join
        turns, turn_counts = [], []
        for dialogue in dialogues:
            # What a long turn asks of the next speaker is mostly at its end.
            rows = [source[text][-limit:] for text in dialogue.turns]
            if join:
                rows = [list(chain.from_iterable(rows))]
            if show_reply:
                rows.append(source[dialogue.replies[-1][1]][-limit:])
            turns += rows
            turn_counts.append(len(rows))

        contexts = [each.turns[:position] for each in dialogues for position, _ in each.replies]
        none = Inferred(np.full(len(said), -1), np.zeros((len(said), 0), np.int32))
        return Examples(
            Ragged.of(turns),
            np.array(turn_counts),
            Ragged.of([target[text][: limit if cut_replies else None] for text in said]),
            np.array([len(dialogue.replies) for dialogue in dialogues]),
            np.array([1 if join else len(context) for context in contexts]),
            *(none if self.topics is None else self.topics.infer(contexts)),
        )


def _ids(tokenizer: Tokenizer, texts: list[str]) -> dict[str, list[int]]:
    distinct = list(dict.fromkeys(texts))
    encoded = zip(distinct, tokenizer.encode(distinct), strict=True)
    return {text: [*ids, END] for text, ids in encoded}
