"""What `/why` tells of a reply, in a form that can be stored and shown without the model."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chinwag.core.responder import Reply

_RUNNERS_UP = 5
_TOPIC_WORDS = 12
_STRONGEST = 5


@dataclass(frozen=True)
class Explanation:
    text: str
    score: float
    topic: int | None
    topic_words: list[str]
    attention: dict[str, list[tuple[str, float]]]
    """As in `Reply`."""
    runners_up: list[tuple[str, float]]
    """Texts and scores, best first."""

    @classmethod
    def of(cls, reply: Reply) -> Explanation:
        return cls(
            reply.text,
            float(reply.score),
            None if reply.topic is None else int(reply.topic),
            list(reply.topic_words[:_TOPIC_WORDS]),
            {
                memory: [(item, round(float(weight), 4)) for item, weight in items]
                for memory, items in reply.attention.items()
            },
            [(each.text, float(each.score)) for each in reply.candidates[:_RUNNERS_UP]],
        )

    def topic_line(self) -> str:
        number = "" if self.topic is None else f"#{self.topic}"
        return ": ".join(filter(None, [number, ", ".join(self.topic_words)]))

    def strongest(self, memory: str) -> str:
        """The items of one memory that drew the most attention, with their shares."""
        shares: dict[str, float] = defaultdict(float)
        for item, weight in self.attention[memory]:
            if item.strip():
                shares[" ".join(item.split())] += weight
        best = sorted(shares, key=lambda item: -shares[item])[:_STRONGEST]
        return " · ".join(f"{item} {shares[item]:.0%}" for item in best)

    def plain(self) -> str:
        lines = [f"Reply: {self.text} ({self.score:.2f})"]
        if topic := self.topic_line():
            lines.append(f"Topic {topic}")
        for memory in self.attention:
            if strongest := self.strongest(memory):
                lines.append(f"Attended {memory}: {strongest}")
        lines.append("Runners-up:" if self.runners_up else "Runners-up: none")
        lines += [f"• {text} ({score:.2f})" for text, score in self.runners_up]
        return "\n".join(lines)
