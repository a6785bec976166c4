"""What the JSON formats share: a file's records, each with its line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from chinwag.core.reader import Source

_DECODER = json.JSONDecoder(strict=False)  # a tab typed inside a string is just a tab
_SPACE = re.compile(r"\s*")
_LIST_OF_RECORDS = re.compile(r"\[\s*(?=[\[{])")


def has_keys(source: Source, *patterns: str) -> bool:
    """Whether the file is JSON, and its start has a key that matches each pattern."""
    return bool(re.search(r'^[ \t]*(?:\[\s*){0,2}\{\s*"', source.head, re.MULTILINE)) and all(
        re.search(rf'"(?:{pattern})"\s*:', source.head, re.IGNORECASE) for pattern in patterns
    )


def get(record: Any, *names: str) -> Any:
    """The value under the first of these keys that the record has, in any letter case."""
    if not isinstance(record, dict):
        return None
    if names[0] not in record:
        record = {key.lower(): value for key, value in record.items()}
    for name in names:
        if name in record:
            return record[name]
    return None


def text_of(source: Source, value: Any) -> str:
    """A turn's text. A tool may have written "42" as a number, or an empty turn as null."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, list | dict | bool):
        raise source.error(f"a turn must be a string, not {json.dumps(value)[:40]}.")
    return str(value)


def records(source: Source) -> Iterator[Any]:
    """The records of JSON Lines, of one JSON array, or of documents that follow each other."""
    first, _, rest = source.head.strip().partition("\n")
    if rest:
        by_line = first.rstrip().endswith("]" if first[0] == "[" else "}")
    else:
        by_line = ".jsonl" in source.name and not _LIST_OF_RECORDS.match(first)
    if not by_line:
        yield from _documents(source, source.text())
        return
    for line in source.lines():
        if line := line.strip():
            record, end = _decode(source, line, 0, source.line)
            if line[end:].strip(", "):
                raise source.error("there is more after the JSON value. Keep to one a line.")
            yield record


def _documents(source: Source, text: str) -> Iterator[Any]:
    position, counted, in_list, source.line = 0, 0, False, 1
    while (position := _skip_space(text, position)) < len(text):
        if not in_list and (opening := _LIST_OF_RECORDS.match(text, position)):
            in_list, position = True, opening.end()
        elif in_list and text[position] == "]":
            in_list, position = False, position + 1
        elif text[position] == ",":
            position += 1
        else:
            source.line += text.count("\n", counted, position)
            counted = position
            record, position = _decode(source, text, position, 1)
            yield record
    if in_list:
        raise source.error("the file ends before its list does. It may have been cut short.")


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _decode(source: Source, text: str, position: int, first_line: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        problem = f"this is not valid JSON ({error.msg.removesuffix(' at')}, column {error.colno})."
        raise source.error(f"{problem} Mend or remove it.", first_line + error.lineno - 1) from None
    except RecursionError:
        raise source.error("the JSON is nested too deeply: the limit is about 900.") from None
    except ValueError:
        raise source.error("a number has too many digits. Put it in quotes.") from None
