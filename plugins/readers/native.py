"""chinwag's own format, which `chinwag data --dump` writes: `{"turns": [...]}` on each line."""

import sys
from collections.abc import Iterator

from chinwag.core.reader import Dialogue, Message, Reader, Source
from chinwag.plugins.readers.jsonfile import get, has_keys, records, text_of


class NativeReader(Reader):
    rank = 3

    def recognises(self, source: Source) -> bool:
        return has_keys(source, "turns")

    def read(self, source: Source) -> Iterator[Dialogue]:
        for record in records(source):
            turns, learn, topic = get(record, "turns"), None, None
            if not isinstance(turns, list):
                raise source.error('expected a conversation, as in {"turns": ["Hi", "Hello"]}.')
            if len(record) > 1:
                learn, topic = get(record, "learn"), get(record, "topic")
                topic = None if topic is None else sys.intern(str(topic))
            texts = [text_of(source, turn) for turn in turns]
            if learn is None:
                yield Dialogue(texts, topic)
            elif (
                isinstance(learn, list)
                and len(learn) == len(texts)
                and all(flag in (True, False) for flag in learn)
            ):
                flagged = zip(texts, learn, strict=True)
                yield Dialogue([Message(text, learn=flag) for text, flag in flagged], topic)
            else:
                raise source.error('"learn" must list true or false for each turn.')
