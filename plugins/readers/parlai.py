"""ParlAI's two text formats: `text:` and `labels:` fields, and numbered lines."""

import re
from collections.abc import Iterator

from chinwag.core.reader import Dialogue, Reader, Source

_PERSONA = re.compile(r"\s*(your|partner's) persona:", re.IGNORECASE)
_NUMBERED = re.compile(r"\s*(\d{1,9})\s(.*)")


def _stray_line(started: bool, source: Source, expected: str) -> None:
    if started:
        raise source.error(f"expected {expected}.")
    source.skip("title lines")


def _turns(text: str, labels: str, source: Source) -> list[str]:
    """The prompt without its personas, and the first of the accepted answers."""
    lines = text.split("\\n")
    spoken = [line for line in lines if not _PERSONA.match(line)]
    source.skip("persona lines", len(lines) - len(spoken))
    answer, *others = labels.split("|")
    source.skip("further labels", len(others))
    turns = [re.sub(r"\\[nt]", " ", turn).strip() for turn in (" ".join(spoken), answer)]
    return [turn.replace("__PIPE__", "|") for turn in turns if turn not in ("", "__SILENCE__")]


class ParlAIReader(Reader):
    rank = 5

    def recognises(self, source: Source) -> bool:
        field = r"^(?=(?:.*\t)? *text:)(?:.*\t)? *(?:eval_)?labels:"
        return bool(re.search(field, source.head, re.MULTILINE | re.IGNORECASE))

    def read(self, source: Source) -> Iterator[Dialogue]:
        turns: list[str] = []
        started = False
        for line in filter(str.strip, source.lines()):
            parts = (part.partition(":") for part in line.split("\t"))
            fields = {key.strip().lower(): value for key, _, value in parts}
            labels = fields.get("labels") or fields.get("eval_labels", "")
            if "text" not in fields and not labels:
                _stray_line(started, source, "text: and labels: with a tab between them")
                continue
            started = True
            turns += _turns(fields.get("text", ""), labels, source)
            if fields.get("episode_done", "").strip().lower() not in ("", "false", "0"):
                yield Dialogue(turns)
                turns = []
        if turns:
            yield Dialogue(turns)


class FbDialogReader(Reader):
    """PersonaChat and ConvAI2: `NUMBER text<tab>label`. A conversation starts at 1."""

    rank = 5

    def recognises(self, source: Source) -> bool:
        lines = [line for line in source.head.split("\n") if line.strip()][:30]
        numbered = [line for line in lines if re.match(r"\s*\d+ +[^\t]", line)]
        return (
            len(numbered) > len(lines) / 2
            and numbered[0].split()[0] == "1"
            and any("\t" in line.strip() for line in numbered)
        )

    def read(self, source: Source) -> Iterator[Dialogue]:
        turns: list[str] = []
        last = -1
        for line in filter(str.strip, source.lines()):
            if not (numbered := _NUMBERED.match(line)):
                _stray_line(last >= 0, source, "a line number, a space and the text")
                continue
            if int(numbered[1]) <= last:
                yield Dialogue(turns)
                turns = []
            last = int(numbered[1])
            text, labels, *_ = f"{numbered[2]}\t".split("\t")
            turns += _turns(text, labels, source)
        yield Dialogue(turns)
