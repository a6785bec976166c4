"""The Cornell Movie-Dialogs Corpus as published: `movie_lines.txt` and its conversations."""

import re
from collections.abc import Iterator

from chinwag.core.reader import Dialogue, Message, Reader, Source

_SEPARATOR = "+++$+++"
_LINES, _CONVERSATIONS = "movie_lines.txt", "movie_conversations.txt"
_METADATA = ("movie_characters_metadata.txt", "movie_titles_metadata.txt", "raw_script_urls.txt")


class CornellReader(Reader):
    rank = 1

    def recognises(self, source: Source) -> bool:
        return bool(re.search(r"^[ \t]*\w+\s\+\+\+\$\+\+\+\s", source.head, re.MULTILINE))

    def companions(self, source: Source) -> tuple[str, ...]:
        return () if source.name in _METADATA else (_LINES, _CONVERSATIONS, *_METADATA)

    def read(self, source: Source) -> Iterator[Dialogue]:
        is_lines = re.search(r"^[ \t]*L\d+\s\+", source.head, re.MULTILINE)
        name = _CONVERSATIONS if is_lines else _LINES
        if (other := source.beside(name)) is None:
            raise source.error(f"Cornell's corpus also needs {name}, in the same folder.", 0)
        lines, conversations = (source, other) if is_lines else (other, source)
        said = {id: Message(text, name, who) for id, who, _, name, text in _rows(lines, 5)}
        unused = set(said)
        for *_, listed in _rows(conversations, 4):
            ids = re.findall(r"L\d+", listed)
            if missing := [id for id in ids if id not in said]:
                raise conversations.error(f"{missing[0]} is not in {lines.name}. Is it cut short?")
            unused.difference_update(ids)
            yield Dialogue([said[id] for id in ids])
        source.skip("lines that are in no conversation", len(unused))


def _rows(source: Source, width: int) -> Iterator[list[str]]:
    started = False
    for line in source.lines("iso-8859-1"):
        fields = [field.strip() for field in line.split(_SEPARATOR, width - 1)]
        if len(fields) == width:
            started = True
            yield fields
        elif line.strip() and (started or len(fields) > 1):
            raise source.error(f"expected {width} fields, with {_SEPARATOR} between them.")
        elif line.strip():
            source.skip("title lines")
