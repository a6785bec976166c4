"""WhatsApp's "Export chat", from Android or iOS, in any locale. It has no specification."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from chinwag.core.cleaning import clean
from chinwag.core.reader import Chat, Message, Reader, Source
from chinwag.plugins.readers.clock import DATE, TIME, Stamp, seconds
from chinwag.plugins.readers.whatsapp_notices import typed_text

_WORDS = r"[^\d\[\]:]{0,16}?"  # "p. m.", "下午", "klo", commas
_STAMP = rf"{DATE}{_WORDS}{TIME}{_WORDS}|{_WORDS}{TIME}{_WORDS}{DATE}"
_HEADER = re.compile(rf"\s*(?:\[(?P<ios>{_STAMP})\]|(?=\d)(?P<android>{_STAMP}) [-–] ?)")
_MARKS = "\u200e\u200f"
_PLAIN = dict.fromkeys(map(ord, _MARKS + "\u061c")) | dict.fromkeys((0xA0, 0x202F), " ")
_SENDER = re.compile(r"\s*([^:：]{1,80}?)\s?[:：] ?")
_FILE_NAME = re.compile(r"(?:: |<[^<>:]*: )[\u200e\u200f]?(?=([^:<>\n]{1,255}?\.\w{2,5})(?: |>))")


@dataclass
class _Entry:
    stamp: Stamp
    ios: bool
    marked: bool
    """A direction mark comes before the header, as iOS does for media."""
    lines: list[str]


def _header(line: str) -> re.Match[str] | None:
    return _HEADER.match(line[:90].translate(_PLAIN))


class WhatsAppReader(Reader):
    rank = 1

    def recognises(self, source: Source) -> bool:
        lines = [line for line in source.head.split("\n") if line.strip()]
        return any(map(_header, lines[:5]))

    def companions(self, source: Source) -> Iterator[str]:
        """The documents that were sent in the chat."""
        for entry in _entries(source):
            yield from _FILE_NAME.findall(entry.lines[0])

    def read(self, source: Source) -> Iterator[Chat]:
        entries = list(_entries(source))
        if not entries:
            raise source.error("no line starts as in '31/01/2024, 21:05 - Ann: hi'.", 0)
        source.skip("lines above the first message", entries[0].stamp.line - 1)
        times = seconds([entry.stamp for entry in entries], source)
        messages = []
        for entry, time in zip(entries, times, strict=True):
            sender = _SENDER.match(entry.lines[0])
            # A notice has no sender, but may quote a group's name that has a colon in it.
            if not sender or len(re.findall('["“”„«»]', sender[1])) % 2:
                source.skip("service messages")
                continue
            lines = [entry.lines[0][sender.end() :], *entry.lines[1:]]
            opens = entry.marked or entry is entries[0]
            if text := typed_text(lines, entry.ios, opens, source):
                messages.append(Message(text, clean(sender[1], mask=False), time=time))
        yield Chat(messages)


def _entries(source: Source) -> Iterator[_Entry]:
    """A line without a header continues the message before it."""
    entry = None
    for line in source.lines():
        if header := _header(line):
            if entry:
                yield entry
            end = header.end()
            while len(line[:end].translate(_PLAIN)) < header.end():
                end += 1
            stamp = Stamp(source.line, header["ios"] or header["android"])
            entry = _Entry(stamp, bool(header["ios"]), line[0] in _MARKS, [line[end:]])
        elif entry:
            entry.lines.append(line)
    if entry:
        yield entry
