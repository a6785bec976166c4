"""Loads a corpus: finds its files, reads them, and makes clean conversations."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from chinwag.core.chatlog import split_chat
from chinwag.core.cleaning import clean
from chinwag.core.corpus_flags import ReadOptions
from chinwag.core.corpus_report import Report, some
from chinwag.core.discovery import Finder
from chinwag.core.errors import UserError
from chinwag.core.masking import MASKS, mask_answer, mask_private
from chinwag.core.reader import Chat, Dialogue, Message
from chinwag.core.registry import Registry

__all__ = ["Conversation", "Corpus", "ReadOptions", "load_corpus"]


@dataclass(frozen=True, slots=True)
class Conversation:
    turns: tuple[str, ...]
    learn: tuple[bool, ...] | None = None
    """False for a turn that is context only. None: every turn after the first is learnt."""
    topic: str | None = None


@dataclass
class Corpus:
    conversations: list[Conversation]
    """Clean, and each with two turns or more."""
    report: Report = field(default_factory=Report)

    def summary(self) -> str:
        """What was read, skipped and masked, with samples. Safe to print."""
        return self.report.render(self.conversations)


def load_corpus(
    paths: Sequence[Path],
    registry: Registry,
    options: ReadOptions = ReadOptions(),  # noqa: B008
) -> Corpus:
    """Reads files, folders and zip archives. A UserError if one is faulty or none is of use."""
    with ExitStack() as archives:
        finder = Finder(registry, options.format, options.encoding, archives)
        report = Report(skipped=finder.skipped, passed_over=finder.passed_over, notes=finder.notes)
        builder = _Builder(options, report)
        for file in finder.find(paths):
            before, spoken = len(builder.conversations), report.speakers.total()
            for item in file.reader.read(file.source):
                builder.add(item)
            made = len(builder.conversations) - before
            if options.speaker is not None and report.speakers.total() == spoken:
                report.notes.append(f"{file.source.path} names no speakers: all of it is learnt.")
            report.files.append((str(file.source.path), file.format, made))
    builder.check_choices()
    if not builder.conversations:
        problem = f"Found no conversation of two turns or more in {some(map(str, paths))}."
        if builder.has_cut:
            report.notes.append(
                f"A silence of {options.gap:g} minutes ends one. Try a longer --gap."
            )
        raise UserError("\n".join([problem, *report.reading(), *report.losses()]))
    return Corpus(builder.conversations, report)


def _key(name: str) -> str:
    """Names are compared as people type them. WhatsApp puts "~" before a stranger's."""
    return clean(name, mask=False).lstrip("~ ").casefold()


class _Builder:
    """Turns what readers yield into conversations, and counts what it leaves out."""

    def __init__(self, options: ReadOptions, report: Report) -> None:
        self.conversations: list[Conversation] = []
        self.has_cut = False
        self._options = options
        self._report = report
        self._chats = {_key(name): name for name in options.chats}
        self._chats_found: set[str] = set()
        self._is_chosen: dict[tuple[str, str], bool] = {}

    def add(self, item: Dialogue | Chat) -> None:
        if isinstance(item, Dialogue):
            if all(isinstance(turn, str) for turn in item.turns):
                turns = [self._clean(str(turn)) for turn in item.turns]
                self._keep([turn for turn in turns if turn], None, item.topic)
            else:
                messages = (Message(t) if isinstance(t, str) else t for t in item.turns)
                self._join(self._messages(messages), item.topic)
        elif self._is_wanted(item):
            chat = replace(item, messages=self._messages(item.messages))
            conversations = split_chat(chat, self._options.gap * 60)
            self.has_cut |= len(conversations) > 1
            for conversation in conversations:
                self._join(conversation, None)

    def _is_wanted(self, chat: Chat) -> bool:
        if not (chat.name or chat.id):
            return True
        self._report.chats[chat.name or chat.id] += len(chat.messages)
        found = self._chats.keys() & {_key(chat.name), chat.id}
        self._chats_found |= found
        if self._chats and not found:
            self._report.skipped["chats that --chat did not name"] += 1
            return False
        return True

    def _clean(self, text: str) -> str:
        if not (text := clean(text, mask=False)):
            self._report.skipped["empty turns"] += 1
        return self._counted(text, mask_private(text)) if self._options.mask else text

    def _counted(self, text: str, masked: str) -> str:
        if masked is not text:
            self._report.masked.update({m: masked.count(m) - text.count(m) for m in MASKS})
        return masked

    def _messages(self, messages: Iterable[Message]) -> list[Message]:
        kept = []
        for message in messages:
            if text := self._clean(message.text):
                kept.append(message if text == message.text else replace(message, text=text))
                if message.author:
                    self._report.speakers[message.speaker, message.speaker_id] += 1
        return kept

    def _join(self, messages: list[Message], topic: str | None) -> None:
        turns, learn = [], []
        for _, run in groupby(enumerate(messages), lambda item: item[1].author or item[0]):
            parts = [message for _, message in run]
            text = " ".join(part.text for part in parts)
            if self._options.mask and len(parts) > 1:  # "the code is", then "481516"
                text = self._counted(text, mask_private(text))
            turns.append(text)
            learn.append(any(part.learn for part in parts) and self._is_speaker(parts[0]))
        self._keep(turns, learn, topic)

    def _is_speaker(self, message: Message) -> bool:
        if self._options.speaker is None or not message.author:
            return True
        who = message.speaker, message.speaker_id
        if who not in self._is_chosen:
            self._is_chosen[who] = _key(self._options.speaker) in map(_key, filter(None, who))
        return self._is_chosen[who]

    def _keep(self, turns: list[str], learn: list[bool] | None, topic: str | None) -> None:
        if len(turns) < 2:
            self._report.skipped["conversations of fewer than two turns"] += 1
            return
        if learn and not any(learn[1:]):
            self._report.skipped["conversations with no reply to learn"] += 1
            return
        if self._options.mask:
            for index in range(1, len(turns)):
                answer = turns[index]
                turns[index] = self._counted(answer, mask_answer(turns[index - 1], answer))
        flags = (False, *learn[1:]) if learn and not all(learn[1:]) else None
        self.conversations.append(Conversation(tuple(turns), flags, topic))

    def check_choices(self) -> None:
        """Refuses a --chat or a --speaker that names nothing, or a name that two people have."""
        for key, name in self._chats.items():
            if key not in self._chats_found:
                raise _unknown("chat", name, self._report.chats)
        if (speaker := self._options.speaker) is None:
            return
        chosen = [who for who, is_chosen in self._is_chosen.items() if is_chosen]
        if not chosen:
            raise _unknown("speaker", speaker, self._report.names())
        if len(ids := sorted({id for _, id in chosen if id})) > 1:
            raise UserError(
                f"{len(ids)} people are called {speaker!r}. Give --speaker an id: {some(ids, 20)}."
            )


def _unknown(kind: str, name: str, known: Counter[str]) -> UserError:
    if not known:
        return UserError(f"This data names no {kind}s, so leave out --{kind}.")
    names = some((repr(each) for each, _ in known.most_common()), 30)
    return UserError(f"No {kind} is called {name!r}. Give --{kind} one of: {names}.")
