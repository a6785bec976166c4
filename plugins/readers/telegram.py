"""Telegram Desktop's `result.json`: one chat, or a whole account."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from chinwag.core.reader import Chat, Message, Reader, Source
from chinwag.plugins.readers.jsonfile import get, has_keys, records, text_of

_NOT_CONVERSATIONS = {
    "saved_messages": "Saved Messages chats",
    "replies": "Replies chats",
    "verification_codes": "chats of login codes",
    "private_channel": "channels",
    "public_channel": "channels",
}
_TELEGRAM_ITSELF = "777000"  # sends login codes


class TelegramReader(Reader):
    rank = 1

    def recognises(self, source: Source) -> bool:
        # An account's contacts may fill the whole head, before its first chat.
        return has_keys(source, "personal_information|left_chats|frequent_contacts") or any(
            has_keys(source, *keys)
            for keys in [
                ("chats|contacts", "list"),
                ("messages", "from_id|actor_id|date_unixtime"),
                ("messages", "from", "date", "text"),
            ]
        )

    def companions(self, source: Source) -> list[str]:
        """The documents that were sent in the chats."""
        return re.findall(r'"file"\s*:\s*"([^"]+)"', source.text())

    def read(self, source: Source) -> Iterator[Chat]:
        for export in records(source):
            lists = [get(get(export, key), "list") for key in ("chats", "left_chats")]
            chats = [chat for each in lists if isinstance(each, list) for chat in each]
            for chat in chats or [export]:
                entries, kind = get(chat, "messages"), str(get(chat, "type"))
                if not isinstance(entries, list):
                    raise source.error("found no messages. Export again, with chats ticked.", 0)
                if kind in _NOT_CONVERSATIONS:
                    source.skip(_NOT_CONVERSATIONS[kind])
                elif _id(get(chat, "id")) == _TELEGRAM_ITSELF:
                    source.skip(_NOT_CONVERSATIONS["verification_codes"])
                else:
                    name, id = str(get(chat, "name") or ""), _id(get(chat, "id")) or ""
                    yield Chat(list(_messages(entries, source)), name, id, "group" in kind)


def _messages(entries: list[Any], source: Source) -> Iterator[Message]:
    topics: dict[str | None, str | None] = {}  # the forum topic of each message, by id
    for entry in entries:
        if not isinstance(entry, dict):
            raise source.error(f"a message must be an object, not {str(entry)[:40]!r}.", 0)
        id, reply_to = _id(get(entry, "id")), _id(get(entry, "reply_to_message_id"))
        if "reply_to_peer_id" in entry:
            reply_to = "a message of another chat"
        topic = id if entry.get("action") == "topic_created" else topics.get(reply_to)
        if id is not None:
            topics[id] = topic
        speaker_id, text = _id(get(entry, "from_id")) or "", _text(get(entry, "text"), source)
        if get(entry, "type") == "service":
            source.skip("service messages")
        elif speaker_id.removeprefix("user") == _TELEGRAM_ITSELF:
            source.skip("messages from Telegram itself")
        elif "forwarded_from" in entry:
            source.skip("forwarded messages")
        elif not text.strip():
            source.skip("media without a caption")
        else:
            # Every message in a topic "replies" to the notice that opened it.
            link = None if reply_to == topic else reply_to
            name = str(get(entry, "from") or "")
            yield Message(text, name, speaker_id, _time(entry, source), id, link, topic)


def _id(value: Any) -> str | None:
    return None if value is None else str(value)


def _text(value: Any, source: Source) -> str:
    parts = value if isinstance(value, list) else [value]
    return "".join(text_of(source, get(p, "text") if isinstance(p, dict) else p) for p in parts)


def _time(entry: dict[str, Any], source: Source) -> float | None:
    unix, local = get(entry, "date_unixtime"), get(entry, "date")
    try:
        if unix is not None:
            return float(unix)
        return datetime.fromisoformat(local).replace(tzinfo=UTC).timestamp() if local else None
    except (TypeError, ValueError, OverflowError):
        problem = f"message {entry.get('id')} has the date {unix or local!r}, not Telegram's own."
        raise source.error(f"{problem} Export the chat again.", 0) from None
