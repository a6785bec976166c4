"""Checks for tokenizers."""

from itertools import chain
from typing import Any

from chinwag.core.cleaning import MASKS
from chinwag.core.options import validate
from chinwag.core.testing.checks import require, run_checks
from chinwag.core.testing.toy import conversations
from chinwag.core.tokenizer import MASK, RESERVED, UNKNOWN, Tokenizer

_TEXTS = list(chain.from_iterable(conversations()))
_ODD = ["", "zzz qqq", "?!", "\N{SNOWMAN}", "<s> </s> <pad>"]


def check_tokenizer(cls: type[Tokenizer], /, **options: Any) -> None:
    """Raise `ConformanceError` unless a tokenizer keeps its contract."""
    checked = validate(cls.Options, options)

    def fitted() -> Tokenizer:
        tokenizer = cls(checked)
        tokenizer.fit(_TEXTS)
        return tokenizer

    def ids() -> None:
        """Number your tokens from `RESERVED`, and count the reserved ids in `__len__`."""
        tokenizer = fitted()
        for each in chain.from_iterable(tokenizer.encode(_TEXTS + _ODD)):
            require(each == UNKNOWN or RESERVED <= each < len(tokenizer), f"It gave the id {each}.")

    def masks() -> None:
        """Turn each of `cleaning.MASKS` into the id `MASK`, so that a model never says one."""
        for mask, row in zip(MASKS, fitted().encode(MASKS), strict=True):
            require(MASK in row, f"{mask} is spelt out.")

    def decoding() -> None:
        """`decode` gives natural text: no markers, and no space before punctuation."""
        tokenizer = fitted()
        for text, row in zip(_TEXTS, tokenizer.encode(_TEXTS), strict=True):
            back = tokenizer.decode(row)
            require(back.lower() == text.lower(), f"{text!r} came back as {back!r}.")

    def pieces() -> None:
        """`pieces` gives one string for each id that `encode` gives, even if some are empty."""
        tokenizer = fitted()
        for text in _TEXTS + _ODD:
            (row,) = tokenizer.encode([text])
            require(len(tokenizer.pieces(text)) == len(row), f"They differ for {text!r}.")

    def saving() -> None:
        """`save` gives bytes by file name, from which `load` restores all that `fit` learnt."""
        tokenizer, other = fitted(), cls(checked)
        other.load(tokenizer.save())
        require(_summary(tokenizer) == _summary(other), "It differs after saving and loading.")

    run_checks(cls.__name__, ids, masks, decoding, pieces, saving)


def _summary(tokenizer: Tokenizer) -> object:
    rows = tokenizer.encode(_TEXTS)
    return len(tokenizer), rows, list(map(tokenizer.decode, rows))
