"""Vetoes that keep a conversation going: no loops, no echoes and no marks meant for machines."""

import re
from collections.abc import Sequence

from chinwag.core import hookimpl

_NOT_TEXT = re.compile(
    r"<[a-z]+>|[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffd]"
    r"|\buser ?[12]\b|[\[(][^\[\]()]{0,25}\bname[\])]",  # left by corpora written from templates
    re.IGNORECASE,
)
_NOT_LETTERS = re.compile(r"[\W_]+")


@hookimpl
def veto_reply(history: Sequence[str], text: str) -> str | None:
    if _NOT_TEXT.search(text):
        return "it holds a placeholder or a broken character"
    gist = _gist(text)
    # "Hi!" is a fine answer to an opening "Hi".
    greeting = len(history) == 1 and len(gist) <= 5
    if not greeting and gist in map(_gist, history):
        return "it repeats an earlier turn"
    return None


def _gist(text: str) -> str:
    return _NOT_LETTERS.sub("", text).casefold() or text
