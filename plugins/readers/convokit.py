"""A ConvoKit corpus folder. Its `utterances.jsonl` holds all that is needed, in any order."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from chinwag.core.reader import Chat, Message, Reader, Source
from chinwag.plugins.readers.jsonfile import get, has_keys, records, text_of


class ConvoKitReader(Reader):
    rank = 2

    def recognises(self, source: Source) -> bool:
        return has_keys(source, "reply[-_]to", "conversation_id|root", "text")

    def companions(self, source: Source) -> tuple[str, ...]:
        return "conversations.json", "corpus.json", "index.json", "speakers.json", "users.json"

    def read(self, source: Source) -> Iterator[Chat]:
        conversations: dict[str, list[Message]] = defaultdict(list)
        for record in records(source):
            if (id := get(record, "id")) is None:
                raise source.error('expected an utterance, with "id", "text" and "reply-to".')
            parent = get(record, "reply-to", "reply_to")
            conversations[str(get(record, "conversation_id", "root"))].append(
                Message(
                    text_of(source, get(record, "text")),
                    _speaker(get(record, "speaker", "user")),
                    id=str(id),
                    reply_to=None if parent in (None, "") else str(parent),
                )
            )
        for messages in conversations.values():
            ordered = _parents_first(messages)
            source.skip("utterances whose replies form a loop", len(messages) - len(ordered))
            yield Chat(ordered, group=True)


def _speaker(value: Any) -> str:
    return "" if value is None else str(get(value, "id") or value)


def _parents_first(messages: list[Message]) -> list[Message]:
    ids = {message.id for message in messages}
    replies: dict[str | None, list[Message]] = defaultdict(list)
    for message in reversed(messages):
        replies[message.reply_to if message.reply_to in ids else None].append(message)
    ordered, waiting = [], replies.pop(None, [])
    while waiting:
        ordered.append(waiting.pop())
        waiting += replies.pop(ordered[-1].id, [])
    return ordered
