"""Splitting text into lower-case words, and joining words into text. Chinese needs no setup."""

import functools
import logging
import re
import warnings
from collections.abc import Iterable
from typing import Any

from chinwag.core.cleaning import MASKS
from chinwag.core.paths import cache_dir

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_WIDE = f"{HAN}\u3001-\u30ff\uff01-\uff60"
"""Scripts and punctuation that are written without spaces."""
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0eff\u200c"
"""Accents and vowel signs, which `\\w` leaves out."""
LETTERS = f"(?:[^\\W_{HAN}]|[{_MARKS}])+"

_HAS_HAN = re.compile(f"[{HAN}]")
_WIDE_GAP = re.compile(f"(?<=[{_WIDE}]) | (?=[{_WIDE}])")
_LOOSE = re.compile(r" (?=[,.!?;:]+(?:[ \"]|$)|(?:n't|'(?:s|re|ve|ll|d|m))\b)")
_CLITIC = re.compile(r"(?<=[a-z])(?=(?:n't|'(?:s|re|ve|ll|d|m))\b)")
_TOKEN = re.compile(
    "|".join(
        [
            *MASKS,
            f"[{HAN}]+",
            r"\d+(?:[.,:]\d+)+",
            f"{LETTERS}(?:['-]{LETTERS})*",
            r"'(?:s|re|ve|ll|d|m)\b",
            r"\.{2,3}|--|[:;]-?[()](?!\w)|[\U0001f1e6-\U0001f1ff]{2}",
            r"\S(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d\S)*",
        ]
    )
)
_OPENS = frozenset("([{“¿¡$£€#@/")
_CLOSES = frozenset([*")]}”%/,.!?;:…", "..", "..."])
_APOSTROPHES = str.maketrans("’‘", "''")


def tidy(text: str) -> str:
    """`text` with no space before punctuation, and none within Chinese."""
    text = _LOOSE.sub("", " ".join(text.split()))
    return text if text.isascii() else _WIDE_GAP.sub("", text)


def normalise(text: str) -> str:
    """The one spelling that models see, however the text was cased, spaced or segmented."""
    return tidy(text.lower() if text.isascii() else text.lower().translate(_APOSTROPHES))


def split_words(text: str) -> list[str]:
    text = normalise(text)
    tokens = _TOKEN.findall(_CLITIC.sub(" ", text) if "'" in text else text)
    if text.isascii() or not _HAS_HAN.search(text):
        return tokens
    return [
        word for each in tokens for word in (_segment(each) if _HAS_HAN.match(each) else [each])
    ]


def spaced(words: Iterable[str]) -> list[str]:
    """Each word with the space that precedes it in natural text, if any."""
    pieces: list[str] = []
    previous, tight, quotes = "", True, set[str]()
    for word in words:
        closes_quote = word in quotes
        tight = tight or closes_quote or word in _CLOSES
        pieces.append(word if tight or " " not in tidy(f"{previous} {word}") else f" {word}")
        if word == '"':
            quotes ^= {word}
        previous, tight = word, word in _OPENS or word in quotes
    return pieces


@functools.lru_cache(maxsize=1 << 18)
def _segment(run: str) -> tuple[str, ...]:
    return tuple(_jieba().cut(run))


@functools.cache
def _jieba() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its old escapes and its use of pkg_resources
        import jieba

    jieba.setLogLevel(logging.CRITICAL)
    segmenter = jieba.Tokenizer()
    segmenter.tmp_dir = str(cache_dir())  # by default, one file in the temp folder for all users
    segmenter.initialize()
    return segmenter
