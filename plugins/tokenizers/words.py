"""A vocabulary of whole words, as in both papers."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from pydantic import Field

from chinwag.core import BaseOptions
from chinwag.core.cleaning import MASKS
from chinwag.core.tokenizer import MASK, RESERVED, UNKNOWN, Tokenizer
from chinwag.core.words import spaced, split_words
from chinwag.plugins.tokenizers.casing import Casing


class Words(Tokenizer):
    """The commonest words, in lower case; Chinese is segmented by jieba."""

    class Options(BaseOptions):
        size: int = Field(20_000, gt=RESERVED)
        """The most ids, reserved ones included."""
        min_count: int = Field(2, ge=1)
        """Rarer words are unknown."""

    def fit(self, texts: Sequence[str]) -> None:
        counts = Counter(chain.from_iterable(map(split_words, texts)))
        for mask in MASKS:
            del counts[mask]
        commonest = counts.most_common(self.options.size - RESERVED)
        self._index([word for word, count in commonest if count >= self.options.min_count])
        self.adapt(texts)

    def adapt(self, texts: Sequence[str]) -> None:
        self._casing = Casing.learn(texts)

    def _index(self, words: list[str]) -> None:
        self._words = words
        self._ids = {word: index for index, word in enumerate(words, RESERVED)}
        self._ids |= dict.fromkeys(MASKS, MASK)

    def __len__(self) -> int:
        return RESERVED + len(self._words)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        find = self._ids.get
        return [[find(word, UNKNOWN) for word in split_words(text)] for text in texts]

    def decode(self, ids: Sequence[int]) -> str:
        words = [self._words[index - RESERVED] for index in ids if index >= RESERVED]
        return self._casing.restore("".join(spaced(words)))

    def pieces(self, text: str) -> list[str]:
        return spaced(split_words(text))

    def save(self) -> dict[str, bytes]:
        words = json.dumps(self._words, ensure_ascii=False).encode()
        return {"words.json": words, "casing.json": self._casing.to_json()}

    def load(self, files: Mapping[str, bytes]) -> None:
        self._index(json.loads(files["words.json"]))
        self._casing = Casing.from_json(files["casing.json"])
