"""The account of a corpus that is shown before anything is trained on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from chinwag.core.cleaning import clean
from chinwag.core.text import printable

if TYPE_CHECKING:
    from chinwag.core.corpus import Conversation

_FILES, _SAMPLES, _SAMPLE_TURNS, _SAMPLE_WIDTH = 8, 3, 4, 90


def some(items: Iterable[str], limit: int = 8) -> str:
    """The first few items, and how many more there are."""
    every = list(items)
    more = f" and {len(every) - limit:,} more" if len(every) > limit else ""
    return ", ".join(every[:limit]) + more


@dataclass
class Report:
    files: list[tuple[str, str, int]] = field(default_factory=list)
    """Each file's path, format and number of conversations."""
    passed_over: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    masked: Counter[str] = field(default_factory=Counter)
    chats: Counter[str] = field(default_factory=Counter)
    speakers: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Messages, by name and id."""
    notes: list[str] = field(default_factory=list)

    def names(self) -> Counter[str]:
        names = Counter[str]()
        for (name, id), count in self.speakers.items():
            names[clean(name or id, mask=False)] += count
        return names

    def render(self, conversations: Sequence[Conversation]) -> str:
        lines = [*self.reading(), *_counts(conversations)]
        for title, counts in ("Chats", self.chats), ("Speakers", self.names()):
            if len(counts) > 1:
                each = (f"{name} ({count:,})" for name, count in counts.most_common())
                lines.append(f"{title} (messages): {some(each)}")
        return printable("\n".join([*lines, *self.losses(), *_samples(conversations)]))

    def reading(self) -> Iterator[str]:
        for path, format, count in self.files[:_FILES]:
            yield f"Read {path} as {format}: {_count(count, 'conversation')}"
        if rest := self.files[_FILES:]:
            formats = some(sorted({format for _, format, _ in rest}))
            yield f"Read {_count(len(rest), 'more file')} as {formats}"

    def losses(self) -> Iterator[str]:
        if self.passed_over:
            yield f"Passed over, as not conversations: {some(self.passed_over)}"
        for what, count in self.skipped.most_common():
            yield f"Skipped {what}: {count:,}"
        if masked := +self.masked:
            yield "Masked: " + ", ".join(f"{n:,} {mask}" for mask, n in masked.most_common())
        yield from self.notes


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _spread(values: Counter[int]) -> str:
    seen, total = 0, values.total()
    for median in sorted(values):
        if (seen := seen + values[median]) * 2 >= total:
            return f"median {median:,}, at most {max(values):,}"
    return "none"


def _counts(conversations: Sequence[Conversation]) -> Iterator[str]:
    lengths = Counter(len(turn) for each in conversations for turn in each.turns)
    replies = sum(sum(c.learn[1:]) if c.learn else len(c.turns) - 1 for c in conversations)
    yield (
        f"In all: {_count(len(conversations), 'conversation')}, {lengths.total():,} turns, "
        f"{replies:,} to learn as replies"
    )
    yield f"Turns in a conversation: {_spread(Counter(len(c.turns) for c in conversations))}"
    yield f"Characters in a turn: {_spread(lengths)}"


def _samples(conversations: Sequence[Conversation]) -> Iterator[str]:
    count = min(_SAMPLES, len(conversations))
    for number in range(count):
        turns = conversations[number * len(conversations) // count].turns
        yield f"Sample {number + 1}:"
        for index, turn in enumerate(turns[:_SAMPLE_TURNS]):
            shown = turn if len(turn) <= _SAMPLE_WIDTH else turn[: _SAMPLE_WIDTH - 1] + "…"
            yield f"  {'AB'[index % 2]}: {shown}"
