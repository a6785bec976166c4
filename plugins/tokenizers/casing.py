"""Models work in lower case. This puts back the capitals that their corpus used."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field

from chinwag.core.words import LETTERS

_WORD = re.compile(LETTERS)
_STOP = re.compile(r"(?:(?<!\.)\.|[!?])[\"”)]* +[\"“(]*$")
_TITLES = frozenset(["mr", "mrs", "ms", "dr", "st", "vs"])
_SAMPLE = 200_000
_MIN_COUNT = 3


def _words(text: str) -> Iterator[tuple[re.Match[str], str | None]]:
    """Each word, and what leads up to it: the word before and the gap, or None at a start."""
    before, end = "", 0
    for match in _WORD.finditer(text):
        gap = text[end : match.start()]
        if before:
            starts = gap != " " and before not in _TITLES and bool(_STOP.search(gap))
        else:
            starts = not any(map(str.isalnum, gap))
        yield match, None if starts else f"{before}{gap}"
        before, end = match[0].lower(), match.end()


@dataclass(frozen=True)
class Casing:
    sentences: bool = False
    """Whether sentences start with a capital."""
    forms: dict[str, str] = field(default_factory=dict)
    """Words, and pairs in which the second differs from its usual form, as in "star Wars"."""

    @classmethod
    def learn(cls, texts: Sequence[str]) -> "Casing":
        texts = texts[:: len(texts) // _SAMPLE + 1]
        capitalised = [text for text in texts if text[:1].isupper()]
        sentences = len(capitalised) > sum(text[:1].islower() for text in texts)
        pairs = Counter(
            (lead, match[0])
            for text in (capitalised if sentences else texts)
            for match, lead in _words(text)
            if lead is not None
        )
        words: Counter[str] = Counter()
        for (_, word), count in pairs.items():
            words[word] += count
        forms: dict[str, str] = {}
        for word, count in words.most_common():
            if count >= _MIN_COUNT:
                forms.setdefault(word.lower(), word)
        exceptions: dict[str, str] = {}
        for (lead, word), count in pairs.most_common():
            if count >= _MIN_COUNT:
                exceptions.setdefault(lead + word.lower(), word)
        usual = {key: word for key, word in forms.items() if word != key}
        unusual = {key: word for key, word in exceptions.items() if word != forms[word.lower()]}
        return cls(sentences, usual | unusual)

    def restore(self, text: str) -> str:
        parts, end = [], 0
        for match, lead in _words(text):
            word = self.forms.get(match[0], match[0])
            if lead is not None:
                word = self.forms.get(lead + match[0], word)
            elif self.sentences and word.islower():
                word = word.capitalize()
            parts += [text[end : match.start()], word]
            end = match.end()
        return "".join(parts) + text[end:]

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), ensure_ascii=False).encode()

    @classmethod
    def from_json(cls, data: bytes) -> "Casing":
        return cls(**json.loads(data))
