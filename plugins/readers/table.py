"""CSV and TSV: a pair on each row, or a message on each row."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from chinwag.core.cleaning import clean
from chinwag.core.reader import Chat, Dialogue, Message, Reader, Source
from chinwag.plugins.readers.clock import Stamp, seconds

# The names of each column, the likeliest first, without case, spaces or punctuation.
_NAMES = {
    "prompt": "prompt post question input context query request source user human q frage pregunta "
    "pergunta вопрос 问题 問題 问 message text utterance",
    "reply": "response reply answer output completion target assistant bot a antwort respuesta "
    "resposta réponse ответ 回答 回复 答案 答",
    "text": "text message utterance content body line msg 内容 消息",
    "speaker": "speaker author sender from role username user name character who speakerid userid "
    "senderid authorid sendername speakername 说话人",
    "conversation": "conversation conversationid convid conv dialogue dialogueid dialog dialogid "
    "chat chatid thread threadid session sessionid 对话",
    "time": "timestamp datetime time sentat createdat 时间",
    "date": "date 日期",
    "turn": "turn turnid turnindex turnnumber utteranceidx utteranceid",
    "topic": "topic category",
}
_SEPARATORS = "\t,;|"
_TITLE_ROWS = 20


@dataclass(frozen=True)
class _Layout:
    separator: str
    columns: dict[str, int]
    header: list[str]
    """Empty in a file of bare pairs."""
    start: int = 0
    """The lines before the first row of data."""

    @property
    def width(self) -> int:
        return len(self.header) or 2


class TableReader(Reader):
    rank = 7

    def recognises(self, source: Source) -> bool:
        if source.name.lower().endswith((".csv", ".tsv")) or _find_header(source):
            return True
        lines = [line for line in source.head.split("\n")[:50] if line.strip()]
        return sum(line.strip().count("\t") == 1 for line in lines) > 0.8 * len(lines)

    def read(self, source: Source) -> Iterator[Dialogue | Chat]:
        layout = _find_header(source) or _bare_pairs(source)
        rows = _rows(source, layout)
        if "reply" in layout.columns:
            for _, row in rows:
                yield Dialogue([row["prompt"], row["reply"]], row.get("topic") or None)
        elif "conversation" in layout.columns:
            yield from _conversations(rows)
        else:
            yield _log(rows, source)


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    try:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)
    except csv.Error:
        return  # reading it in earnest will say where


def _label(cell: str) -> str:
    return re.sub(r"[\W_]", "", clean(cell, mask=False).lower())


def _columns(header: list[str]) -> dict[str, int]:
    labels = [_label(cell) for cell in header]
    found = {}
    for column, names in _NAMES.items():
        if places := [labels.index(name) for name in names.split() if name in labels]:
            found[column] = places[0]
    if {"prompt", "reply"} <= found.keys():
        return found
    found.pop("reply", None)
    return found if "text" in found and found.keys() & {"speaker", "conversation"} else {}


def _find_header(source: Source) -> _Layout | None:
    for number, line in enumerate(source.head.split("\n")[:_TITLE_ROWS], 1):
        for separator in _SEPARATORS:
            header = next(_split([line], separator), [])
            if len(header) > 1 and (columns := _columns(header)):
                return _Layout(separator, columns, [cell.strip() for cell in header], number)
    return None


def _width(row: list[str]) -> int:
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)


def _are_pairs(rows: list[list[str]]) -> bool:
    """False if the first row is a header of another kind, or the first column is names or ids."""
    names = set(" ".join(_NAMES.values()).split()) | {"id"}
    if any(re.fullmatch(r"[\w ]+", cell) and _label(cell) in names for cell in rows[0][:2]):
        return False
    firsts = {row[0].strip() for row in rows}
    takes_turns = len(firsts) == 2 and sum(a[0] != b[0] for a, b in pairwise(rows)) > 2
    return not (takes_turns or all(map(str.isdigit, firsts)))


def _bare_pairs(source: Source) -> _Layout:
    lines = source.head.split("\n")[:200]
    start = int(bool(re.fullmatch(r"sep=.", lines[0].strip(), re.IGNORECASE)))

    lines = [line for line in lines[start:] if line.strip()]

    def share(rows: list[list[str]]) -> float:
        widths = [width for width in map(_width, rows) if width]
        return widths.count(2) / max(1, len(widths))

    # Prose is full of commas, so any other separator that fits as well is the real one.
    ways = [("\t", [line.split("\t") for line in lines])]
    has_tabs = sum("\t" in line for line in lines) * 2 > len(lines)
    ways += [(each, list(_split(lines, each))) for each in ("\t" if has_tabs else "\t;|,")]
    separator, rows = max(ways, key=lambda way: share(way[1]))
    if share(rows) < 0.5 or not _are_pairs([row for row in rows if _width(row) == 2]):
        raise source.error(
            "cannot tell what the columns are. Name them in the first row: prompt and response, or "
            "conversation, speaker and text.",
            start + 1,
        )
    return _Layout(separator, {"prompt": 0, "reply": 1}, [], start)


def _cells(source: Source, layout: _Layout, literal: bool) -> Iterator[tuple[int, list[str]]]:
    lines = (f"{line.rstrip(' ')}\n" for line in islice(source.lines(), layout.start, None))
    reader = csv.reader(
        lines,
        delimiter=layout.separator,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line = layout.start + 1
    try:
        for cells in reader:
            yield line, cells
            line = source.line + 1
    except csv.Error as error:
        advice = 'Put the cell in quotes, and double each " inside it.'
        raise source.error(f"this row cannot be read ({error}). {advice}", line) from None


def _quotes_are_text(source: Source, layout: _Layout) -> bool:
    """Spreadsheets quote the cells of a TSV file as in CSV. Scripts just join them with tabs."""
    if layout.separator != "\t":
        return False
    try:
        return any(
            len(cells) < layout.width and "\t" in "".join(cells)
            for _, cells in _cells(source, layout, literal=False)
        )
    except ValueError:
        return True


def _rows(source: Source, layout: _Layout) -> Iterator[tuple[int, dict[str, str]]]:
    above = source.head.split("\n")[: max(0, layout.start - 1)]
    source.skip("lines above the header", sum(bool(_label(line)) for line in above))
    width = layout.width
    for line, cells in _cells(source, layout, _quotes_are_text(source, layout)):
        if _width(cells) > width:
            raise source.error(
                f"this row has {_width(cells)} cells, not {width}. Put quotes around text that "
                f"has {layout.separator!r} in it.",
                line,
            )
        cells = [cell.strip() for cell in cells]
        if any(cells) and cells != layout.header:
            cells += [""] * (width - len(cells))
            yield line, {name: cells[place] for name, place in layout.columns.items()}


def _message(row: dict[str, str]) -> Message:
    speaker = clean(row.get("speaker", ""), mask=False)
    return Message(row["text"], speaker, speaker.casefold())


def _conversations(rows: Iterable[tuple[int, dict[str, str]]]) -> Iterator[Dialogue]:
    groups: dict[str, list[dict[str, str]]] = defaultdict(list)
    key = ""
    for _, row in rows:
        key = row["conversation"].casefold() or key  # a merged cell is filled on its first row
        groups[key].append(row)
    for group in groups.values():
        if all(re.fullmatch(r"\d{1,9}", row.get("turn", "")) for row in group):
            group.sort(key=lambda row: int(row["turn"]))
        yield Dialogue([_message(row) for row in group], group[0].get("topic") or None)


def _log(rows: Iterable[tuple[int, dict[str, str]]], source: Source) -> Chat:
    messages: list[Message] = []
    stamps: dict[int, Stamp] = {}
    for line, row in rows:
        if when := clean(f"{row.get('date', '')} {row.get('time', '')}", mask=False):
            stamps[len(messages)] = Stamp(line, when)
        messages.append(_message(row))
    times = seconds(list(stamps.values()), source)
    for index, time in zip(stamps, times, strict=True):
        messages[index] = replace(messages[index], time=time)
    if times and times == sorted(times, reverse=True) and times[0] > times[-1]:
        messages.reverse()  # newest first
    return Chat(messages)
