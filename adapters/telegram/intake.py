"""Decides what each update is owed, and commits that before Telegram hears that it arrived."""

import logging
import re
from collections.abc import Sequence
from typing import Any

from telegram import Chat, Message, MessageEntity, User

from chinwag.adapters.telegram.guests import Guests
from chinwag.adapters.telegram.inbox import FLOOD_LIMIT, Inbox
from chinwag.adapters.telegram.options import TelegramOptions
from chinwag.core import commands
from chinwag.core.store import Store

_STRANGER = "This bot is private. Ask its owner for a new invite link. Your user id is {}."
_FLOOD = f"More than {FLOOD_LIMIT} messages were waiting, so I skipped some. Please slow down."
_TEXT_ONLY = "Sorry, I can only read text."
_ADDRESSED_COMMAND = re.compile(r"(/\w+)@(\w+)", re.ASCII)

log = logging.getLogger(__name__)


class Intake:
    def __init__(self, store: Store, options: TelegramOptions, me: User) -> None:
        self._store = store
        self._options = options
        self._me = me
        self._inbox = Inbox(store)
        self._guests = Guests(store)

    def accept(self, updates: Sequence[dict[str, Any]]) -> list[int]:
        """Commit `updates`, and return the chats that may have something new to answer."""
        chats = []
        with self._store.transaction(durable=True):
            for update in updates:
                # Edits and channel posts come under other keys, and are passed over.
                if "message" not in update or not self._inbox.is_new(update["update_id"]):
                    continue
                try:
                    message = Message.de_json(update["message"])
                    chat = self._inbox.first_id(message.chat.id)
                    text = self._text_for_me(message)
                except (AttributeError, LookupError, TypeError, ValueError) as error:
                    # One update that cannot be read must not hold up those behind it.
                    log.warning("Skipped update %s: %s", update["update_id"], type(error).__name__)
                    continue
                self._file(message, chat, text)
                chats.append(chat)
        return chats

    def _file(self, message: Message, chat: int, text: str | None) -> None:
        if message.migrate_to_chat_id or message.migrate_from_chat_id:
            old = message.migrate_from_chat_id or message.chat.id
            self._inbox.migrate(old, message.migrate_to_chat_id or message.chat.id)
            return
        private = message.chat.type == Chat.PRIVATE
        if not (private or self._speaks_in(chat)) or text is None:
            return
        name, code = commands.parse(text) or ("", "")
        if private and not self._admits(message.chat, code if name == "start" else ""):
            if self._inbox.first_time(chat, "stranger"):
                log.info("Turned away user %d.", chat)
                self._inbox.add(chat, answer=_STRANGER.format(chat))
            return
        album = message.media_group_id
        if album and not self._inbox.first_time(chat, f"album {album}") and not text:
            return
        topic = message.message_thread_id if message.is_topic_message else None
        quote = None if private else message.message_id
        # Anonymous admins and channels share one user id.
        sender = (message.sender_chat or message.from_user or message.chat).id
        if self._inbox.is_flooded(chat, sender):
            if self._inbox.first_time(chat, "flood"):
                self._inbox.add(chat, topic, answer=_FLOOD)
        elif not text:
            self._inbox.add(chat, topic, sender, quote, answer=_TEXT_ONLY)
        else:
            self._inbox.add(chat, topic, sender, quote, text="/start" if name == "start" else text)

    def _admits(self, user: Chat, code: str) -> bool:
        if self._options.public or user.id in self._options.users or user.id in self._guests:
            return True
        if code and self._guests.redeem(code, user.id, user.full_name or ""):
            log.info("Admitted user %d by invite link.", user.id)
            return True
        return False

    def _speaks_in(self, group: int) -> bool:
        address = self._inbox.address(group)
        if self._options.public or {group, address} & set(self._options.groups):
            return True
        if self._inbox.first_time(address, "unlisted"):
            log.warning("Silent in group %d. To speak there, add it to telegram.groups.", address)
        return False

    def _text_for_me(self, message: Message) -> str | None:
        """What was said to the bot: "" for a sticker or the like, None if nothing was."""
        from_bot = message.from_user and message.from_user.is_bot and not message.sender_chat
        if from_bot or message.is_automatic_forward:
            return None
        text = message.text or message.caption or ""
        if not text and not message.effective_attachment:
            return None
        if command := _ADDRESSED_COMMAND.match(text):
            return command[1] + text[command.end() :] if self._is_me(command[2]) else None
        if message.chat.type == Chat.PRIVATE:
            return text.strip()
        if (rest := self._without_mentions(message, text)) != text:
            return rest.strip(" \n,:，：") or "/help"
        if parsed := commands.parse(text):  # with no @name, it may be another bot's command
            return text if parsed[0] in commands.COMMANDS else None
        quoted = message.reply_to_message
        # In a forum, a message that replies to nothing replies to its topic's creation.
        if quoted and quoted.from_user == self._me and not quoted.forum_topic_created:
            return text.strip()
        return None

    def _without_mentions(self, message: Message, text: str) -> str:
        units = text.encode("utf-16-le", "replace")  # what entities' offsets count
        entities = message.entities or message.caption_entities
        mentioned = False
        for entity in sorted(entities, key=lambda each: -each.offset):
            start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
            name = units[start:end].decode("utf-16-le", "replace").removeprefix("@")
            by_name = entity.type == MessageEntity.MENTION and self._is_me(name)
            if by_name or entity.user == self._me:
                mentioned = True
                before, after = units[:start], units[end:]
                units = before + (after.removeprefix(b" \0") if before[-2:] == b" \0" else after)
        return units.decode("utf-16-le", "replace") if mentioned else text

    def _is_me(self, username: str) -> bool:
        return username.lower() == (self._me.username or "").lower()
