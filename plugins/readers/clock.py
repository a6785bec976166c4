"""Times as any locale writes them. Only the distance between neighbours is ever used."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from itertools import pairwise
from typing import NamedTuple

from chinwag.core.reader import Source

DATE = r"(\d{1,4}) ?[./年년-] ?(\d{1,2}) ?[./月월-] ?(\d{1,4})"
TIME = r"(\d{1,2})(?:[:.٫]| ?h ?)(\d\d)(?:[:.٫](\d\d))?"
_DATE, _TIME = re.compile(rf"(?<![\d:]){DATE}"), re.compile(TIME)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED_MONTH = re.compile(
    rf"(?:(\d\d?)[a-z]*[ .-]*)?({'|'.join(_MONTHS)})[a-z]*"
    r"(?(1)|[ .-]*(\d\d?)[a-z]*)[., -]+(\d{2,4})"
)
_MORNING = re.compile("am|vorm|morgens|上午|凌晨|清晨|早上|午前|오전|ص")
_EVENING = re.compile("pm|nachm|abends|下午|傍晚|晚上|午後|오후|م")
_ORDERS = ((2, 1, 0), (2, 0, 1), (0, 1, 2))  # where the year, the month and the day are


class Stamp(NamedTuple):
    line: int
    text: str


class _Reading(NamedTuple):
    date: tuple[int, ...]
    hour: int
    seconds: int
    marker: str


def seconds(stamps: Sequence[Stamp], source: Source) -> list[float]:
    """The times of one file, whose order of day and month is the one that fits all of them.

    Where two orders fit, the log's own order decides: time does not run backwards.
    """
    if all(re.fullmatch(r"\d{9,13}([.,]\d+)?", stamp.text) for stamp in stamps):
        numbers = [float(stamp.text.replace(",", ".")) for stamp in stamps]
        return [number / 1000 if number > 1e11 else number for number in numbers]
    # A spreadsheet counts in days.
    if all(re.fullmatch(r"\d{5}([.,]\d+)?", stamp.text) for stamp in stamps):
        return [float(stamp.text.replace(",", ".")) * 86400 for stamp in stamps]
    readings = [_parse(stamp, source) for stamp in stamps]
    dates = {reading.date for reading in readings}
    calendars = [{each: _day(each, order) for each in dates} for order in _ORDERS]
    fitting = [days for days in calendars if all(days.values())]
    if not fitting:
        days = max(calendars, key=lambda days: sum(map(bool, days.values())))
        odd = next(s for s, reading in zip(stamps, readings, strict=True) if not days[reading.date])
        raise source.error(f"{odd.text!r} does not fit the file's other dates. Mend it.", odd.line)

    shifts = _half_days(readings)

    def times(days: dict[tuple[int, ...], int]) -> list[float]:
        return [
            days[day] * 86400 + (hour % 12 + shifts[mark] if mark in shifts else hour) * 3600 + rest
            for day, hour, rest, mark in readings
        ]

    return min(map(times, fitting), key=_disorder)


def _parse(stamp: Stamp, source: Source) -> _Reading:
    text = stamp.text[:80].lower()
    if re.fullmatch(r"\d{4}-\d\d-\d\d[t ][\d:.]+(z|[+-][\d:]+)", text):
        try:
            year, month, day, hour, minute, second, *_ = datetime.fromisoformat(
                stamp.text
            ).utctimetuple()
            return _Reading((year, month, day), hour, minute * 60 + second, "")
        except (ValueError, OverflowError):
            pass  # the general form finds the fault
    if found := _NAMED_MONTH.search(text):
        year = int(found[4])
        numbers = (
            year + 2000 * (year < 100),
            _MONTHS.index(found[2]) + 1,
            int(found[1] or found[3]),
        )
    elif found := _DATE.search(text):
        numbers = (int(found[1]), int(found[2]), int(found[3]))
    rest = text.replace(found[0], " ", 1) if found else text
    time = _TIME.search(rest) if found or ":" in text else None
    if not (found or time):
        problem = f"{stamp.text[:80]!r} is not a date or a time. Write it as 2024-01-31 21:05."
        raise source.error(problem, stamp.line)
    hour, minute, second = map(int, time.groups("0")) if time else (0, 0, 0)
    marker = re.sub(r"[\s\d.,،:/+-]", "", rest)
    return _Reading(numbers if found else (2000, 1, 1), hour, minute * 60 + second, marker)


def _day(numbers: tuple[int, ...], order: tuple[int, int, int]) -> int:
    """The day's number, or 0. Other calendars have other month lengths, so any may have 31."""
    year, month, day = (numbers[index] for index in order)
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return 0
    return date(year if year >= 100 else year + 2000, month, 1).toordinal() + day


def _half_days(readings: Sequence[_Reading]) -> dict[str, int]:
    """0 or 12 hours for each of the file's words for a.m. and p.m. Empty on a 24-hour clock."""
    markers = sorted({reading.marker for reading in readings} - {"", "t"})
    if any(reading.hour > 12 for reading in readings if reading.marker in markers):
        return {}
    known = {each for each in markers if _EVENING.search(each) or _MORNING.search(each)}
    shifts = {each: 12 * bool(_EVENING.search(each)) for each in markers}
    same_day = [(a, b) for a, b in pairwise(readings) if a.date == b.date and a.marker != b.marker]

    def backward_steps(trial: dict[str, int]) -> int:
        def hour(reading: _Reading) -> int:
            return reading.hour % 12 + trial.get(reading.marker, 0)

        return sum((hour(a), a.seconds) > (hour(b), b.seconds) for a, b in same_day)

    for word in [each for each in markers if each not in known][:12]:
        shifts = min(shifts, shifts | {word: 12}, key=backward_steps)
    return shifts


def _disorder(times: Sequence[float]) -> tuple[int, float]:
    steps = [after - before for before, after in pairwise(times)]
    return sum(step < 0 for step in steps), sum(map(abs, steps))
