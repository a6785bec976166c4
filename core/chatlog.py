"""Cuts a chat log into conversations."""

from dataclasses import replace

from chinwag.core.reader import Chat, Message

CONTEXT = 6
"""How many earlier messages a branch repeats, as context that is not learnt again."""


def split_chat(chat: Chat, gap: float) -> list[list[Message]]:
    """The chat's conversations. A silence of over `gap` seconds ends one.

    A message follows the one that it replies to, or else the last one in its thread. Two people
    quote each other within one exchange, so their links count only after a silence.
    """
    is_group = chat.group or len({message.author for message in chat.messages}) > 2
    conversations: list[list[Message]] = []
    # A message's place is its conversation, and that conversation's length up to and with it.
    by_id: dict[str, tuple[list[Message], int]] = {}
    latest: dict[str | None, tuple[list[Message], int]] = {}
    for message in chat.messages:
        place = latest.get(message.thread)
        if place and _silence(place[0][place[1] - 1], message) > gap:
            place = None
        if message.reply_to is not None and (is_group or not place):
            place = by_id.get(message.reply_to)
        conversation, length = place or ([], 0)
        if not place or length < len(conversation):
            earlier = conversation[max(0, length - CONTEXT) : length]
            conversation = [replace(each, learn=False) for each in earlier]
            conversations.append(conversation)
        conversation.append(message)
        latest[message.thread] = conversation, len(conversation)
        if message.id is not None:
            by_id[message.id] = latest[message.thread]
    return conversations


def _silence(before: Message, after: Message) -> float:
    return 0 if before.time is None or after.time is None else abs(after.time - before.time)
