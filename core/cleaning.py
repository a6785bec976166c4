"""The one form that all text takes, in a corpus and in a chat."""

import re
import unicodedata
from itertools import groupby, islice

from chinwag.core.masking import MASKS, mask_private

__all__ = ["MASKS", "clean"]

# Colour codes, controls that are not whitespace, direction marks, soft hyphens, zero-width spaces,
# byte-order marks and lone surrogates. The joiners U+200C and U+200D are text.
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]{0,32}m|"
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060"
    "\u2066-\u2069\ud800-\udfff\ufeff]"
)
_MAX_MARKS = 30
_MAYBE_MARKS = re.compile(rf"[^\w\s]{{{_MAX_MARKS + 1},}}")


def clean(text: str, mask: bool = True) -> str:
    """`text` on one line, in NFC, with nothing invisible and with its private details masked."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", text)
    text = " ".join(text.split())
    if not unicodedata.is_normalized("NFC", text):
        text = unicodedata.normalize("NFC", _MAYBE_MARKS.sub(_fewer_marks, text))
    return mask_private(text) if mask else text


def _fewer_marks(run: re.Match[str]) -> str:
    """Normalising a pile of accents takes quadratic time, and no language has such piles."""
    groups = groupby(run[0], lambda character: unicodedata.category(character)[0] == "M")
    return "".join("".join(islice(group, _MAX_MARKS if marks else None)) for marks, group in groups)
