"""Subwords with byte fallback, so that no text is unknown."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from pydantic import Field
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from chinwag.core import BaseOptions
from chinwag.core.cleaning import MASKS
from chinwag.core.tokenizer import END, PAD, RESERVED, START, UNKNOWN, Tokenizer
from chinwag.core.words import normalise, tidy
from chinwag.plugins.tokenizers.casing import Casing

_MASK = "<mask>"
_ANY_MASK = re.compile("|".join(MASKS))
_INNER_APOSTROPHE = re.compile(r"(?<=[a-z])'(?=[a-z])")
_SALTILLO = "\ua78c"
"""A Latin letter that stands in for it: SentencePiece would cut "don't" in three."""
_SAMPLE = 500_000
_BYTES = 256


def _prepared(text: str) -> str:
    return _ANY_MASK.sub(_MASK, _INNER_APOSTROPHE.sub(_SALTILLO, normalise(text)))


class Subwords(Tokenizer):
    """Lower-case byte-pair pieces, by SentencePiece."""

    class Options(BaseOptions):
        size: int = Field(6000, ge=300)
        """The most ids, with the reserved ones and one for each byte."""

    def fit(self, texts: Sequence[str]) -> None:
        sample = [_prepared(text)[:1000] for text in texts[:: len(texts) // _SAMPLE + 1]]
        counts = Counter("".join(sample))
        # SentencePiece fails if the characters alone overfill the vocabulary, as Chinese can.
        room = (self.options.size - RESERVED - _BYTES) * 3 // 4
        rare = {ord(each): " " for each, _ in counts.most_common()[room:]}
        # A small corpus would otherwise fill the vocabulary with pieces that it uses only once.
        size = min(self.options.size, RESERVED + _BYTES + len(counts) + 100 + counts.total() // 100)
        written = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=(text.translate(rare) if rare else text for text in sample),
            model_writer=written,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            byte_fallback=True,
            character_coverage=0.9998,
            normalization_rule_name="identity",
            pad_id=PAD,
            unk_id=UNKNOWN,
            bos_id=START,
            eos_id=END,
            user_defined_symbols=[_MASK],
            num_threads=1,
            minloglevel=2,
        )
        self._pieces = SentencePieceProcessor(model_proto=written.getvalue())
        self.adapt(texts)

    def adapt(self, texts: Sequence[str]) -> None:
        self._casing = Casing.learn(texts)

    def __len__(self) -> int:
        return len(self._pieces)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [self._pieces.encode(_prepared(text)) for text in texts]

    def decode(self, ids: Sequence[int]) -> str:
        text = self._pieces.decode([index for index in ids if index >= RESERVED])
        return self._casing.restore(tidy(text.replace(_SALTILLO, "'")))

    def pieces(self, text: str) -> list[str]:
        # A character that was spelt in bytes goes with the last of them.
        decode = codecs.getincrementaldecoder("utf-8")().decode
        pieces = []
        for index in self._pieces.encode(_prepared(text)):
            piece = self._pieces.id_to_piece(index)
            is_byte = self._pieces.is_byte(index)
            piece = decode(bytes.fromhex(piece[3:5])) if is_byte else piece
            pieces.append(piece.replace("▁", " ").replace(_SALTILLO, "'").replace(_MASK, "…"))
        return [pieces[0].lstrip(), *pieces[1:]] if pieces else []

    def save(self) -> dict[str, bytes]:
        model = self._pieces.serialized_model_proto()
        return {"pieces.model": model, "casing.json": self._casing.to_json()}

    def load(self, files: Mapping[str, bytes]) -> None:
        self._pieces = SentencePieceProcessor(model_proto=files["pieces.model"])
        self._casing = Casing.from_json(files["casing.json"])
