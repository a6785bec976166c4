"""Chats with an assistant: OpenAI's `messages`, and ShareGPT."""

from collections.abc import Iterator
from typing import Any, ClassVar

from chinwag.core.reader import Dialogue, Message, Reader, Source
from chinwag.plugins.readers.jsonfile import get, has_keys, records, text_of

_NOT_TURNS = {"system", "developer", "tool", "function", "function_call", "observation"}


class OpenAIReader(Reader):
    rank = 2
    keys: ClassVar = ("role", "content")

    def recognises(self, source: Source) -> bool:
        return has_keys(source, *self.keys)

    def read(self, source: Source) -> Iterator[Dialogue]:
        bare: list[Any] = []  # the file may be just one list of messages
        for record in records(source):
            if get(record, self.keys[0]) is not None:
                bare.append(record)
            elif isinstance(record, list):
                yield self._dialogue(record, source)
            else:
                entries = get(record, "messages", "conversations", "conversation")
                yield self._dialogue(entries, source)
        if bare:
            yield self._dialogue(bare, source)

    def _dialogue(self, entries: Any, source: Source) -> Dialogue:
        who, what = self.keys
        if not isinstance(entries, list) or not all(get(entry, who) for entry in entries):
            raise source.error(f'expected a list of messages, each with "{who}" and "{what}".')
        messages = []
        for entry in entries:
            role, content = str(get(entry, who)).strip().lower(), get(entry, what)
            if role in _NOT_TURNS:
                source.skip("system and tool messages")
                continue
            parts = content if isinstance(content, list) else [content]
            texts = [text_of(source, get(p, "text") if isinstance(p, dict) else p) for p in parts]
            messages.append(Message(" ".join(texts), role, learn=entry.get("weight") != 0))
        return Dialogue(messages)


class ShareGPTReader(OpenAIReader):
    keys: ClassVar = ("from", "value")
