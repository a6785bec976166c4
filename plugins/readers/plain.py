"""Plain text: a turn on each line, and a blank line between conversations."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import PurePath

from chinwag.core.cleaning import clean
from chinwag.core.reader import Dialogue, Message, Reader, Source

_LABEL = re.compile(r"\s*([^\W\d][\w .'’-]{0,29}?) ?(?::(?!//)|：)\s*")
_STRUCTURED = re.compile(r'\s*(?:[\[{]\s*["\[{]|<(?:[!?]|html)|%PDF|\{\\rtf)', re.IGNORECASE)
_TIMED = re.compile(r"\W*\d[\d./ ,-]{0,20}\d[:.]\d\d")


class PlainReader(Reader):
    rank = 9

    def recognises(self, source: Source) -> bool:
        """Any text would do, so this turns away what is plainly something else."""
        lines = _first_lines(source)
        return (
            PurePath(source.name).suffix.lower() in ("", ".txt", ".text")
            and not _STRUCTURED.match(source.head)
            and sum(map(str.isalpha, source.head)) * 2 > sum(map(str.isdigit, source.head))
            and sum(bool(_TIMED.match(line)) for line in lines) <= len(lines) / 2
        )

    def read(self, source: Source) -> Iterator[Dialogue]:
        labelled = _is_labelled(_first_lines(source))
        for filled, block in groupby((clean(line, mask=False) for line in source.lines()), bool):
            if filled:
                lines = list(block)
                yield _script(lines, source) if labelled else Dialogue(lines)


def _first_lines(source: Source) -> list[str]:
    return [clean(line, mask=False) for line in source.head.split("\n") if line.strip()][:200]


def _is_labelled(lines: list[str]) -> bool:
    """Whether lines start with the speaker's name, as in `Ann: hi`."""
    names = Counter(label[1].casefold() for line in lines if (label := _LABEL.match(line)))
    recurring = sum(count for count in names.values() if count > 1)
    return len(names) > 1 and (names.total() >= 0.8 * len(lines) or recurring > len(lines) / 2)


def _script(lines: list[str], source: Source) -> Dialogue:
    messages: list[Message] = []
    if not any(map(_LABEL.match, lines)):
        return Dialogue(lines)
    for line in lines:
        if label := _LABEL.match(line):
            messages.append(Message(line[label.end() :], label[1], label[1].casefold()))
        elif messages:
            messages.append(replace(messages[-1], text=line))
        else:
            source.skip("title lines")
    return Dialogue(messages)
