"""One file of a corpus as text: unpacked, decoded, and held to the limits."""

import gzip
import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from chinwag.core.errors import UserError

MAX_BYTES = 2**30
"""Of one file, or of the corpus files in one zip archive, once unpacked."""
MAX_LINE = 1_000_000
"""Characters. A JSON document may be on one line of any length."""
_HEAD_BYTES = 2**16
_UNDECODED = re.compile("[\udc80-\udcff]")

Location = Path | zipfile.Path


class Source:
    """What a reader is given. It knows the line being read, so errors can name it."""

    def __init__(
        self, path: Location, encoding: str | None = None, skipped: Counter[str] | None = None
    ) -> None:
        self.path = path
        self.name = path.name.removesuffix(".gz")
        self.encoding = encoding
        """The user's choice, if any."""
        self.skipped = Counter[str]() if skipped is None else skipped
        self.line = 0

    def skip(self, what: str, count: int = 1) -> None:
        """Count what is left out, under a plural noun phrase such as "deleted messages"."""
        if count:
            self.skipped[what] += count

    def error(self, message: str, line: int | None = None) -> UserError:
        """An error at `line`, or else at the line last read. Line 0 is the file as a whole."""
        line = self.line if line is None else line
        return UserError(
            f"{self.path}, line {line}: {message}" if line else f"{self.path}: {message}"
        )

    def beside(self, name: str) -> "Source | None":
        """The file of that name in the same folder, gzipped or not."""
        names = [name, f"{name}.gz"]
        for each in reversed(names) if self.path.name != self.name else names:
            if (path := self.path.parent / each).is_file():  # type: ignore[operator]
                return Source(path, self.encoding, self.skipped)
        return None

    @cached_property
    def head(self) -> str:
        """The start of the text, for telling its format. Bad bytes are U+FFFD here."""
        with self._bytes() as stream:
            start = stream.read(_HEAD_BYTES)
        text = start.decode(self._codec(start, "utf-8"), "replace")
        return re.sub("\r\n?", "\n", text).lstrip("\ufeff")

    @cached_property
    def size(self) -> int:
        """Bytes, once unpacked. A file past the limit is refused before any of it is parsed."""
        with self._bytes() as stream:
            size = 0
            while size <= MAX_BYTES and (block := stream.read(2**20)):
                size += len(block)
        if size > MAX_BYTES:
            raise self.error(f"it holds over {MAX_BYTES:,} bytes, which is the limit. Split it.", 0)
        return size

    def lines(self, default_encoding: str = "utf-8") -> Iterator[str]:
        """Each line, without its ending."""
        with self._text(default_encoding) as stream:
            self.line = 0
            while line := stream.readline(MAX_LINE + 1):
                self.line += 1
                line = line.removesuffix("\n")
                if len(line) > MAX_LINE:
                    raise self.error(f"a line may have {MAX_LINE:,} characters at most. Split it.")
                if not line.isascii():
                    line = self._checked(line, self.line)
                yield line

    def text(self) -> str:
        """The whole file, with its line endings as `\\n`."""
        with self._text("utf-8") as stream:
            return self._checked(stream.read(), 1)

    def _checked(self, text: str, line: int) -> str:
        if bad := _UNDECODED.search(text):
            raise self._misread(line + text.count("\n", 0, bad.start()))
        return text.lstrip("\ufeff")

    def _misread(self, line: int) -> UserError:
        return self.error(
            f"this is not {self.encoding or 'UTF-8'} text. Name its encoding with --encoding (such "
            "as cp1252, cp1251, gb18030, big5 or shift_jis), or save it as UTF-8.",
            line,
        )

    def _codec(self, start: bytes, default: str) -> str:
        marked = json.detect_encoding(start[:4])  # "utf-8" unless there is a byte-order mark
        return (self.encoding or default) if marked == "utf-8" else marked

    @contextmanager
    def _text(self, default: str) -> Iterator[IO[str]]:
        self.size  # noqa: B018
        with self._bytes() as stream:
            encoding = self._codec(stream.peek(4), default)
            try:
                yield io.TextIOWrapper(stream, encoding, "surrogateescape")
            except UnicodeError:
                raise self._misread(0) from None

    @contextmanager
    def _bytes(self) -> Iterator[Any]:
        try:
            with self.path.open("rb") as stream:
                is_gzip = stream.peek(2)[:2] == b"\x1f\x8b"  # type: ignore[attr-defined]
                yield gzip.GzipFile(fileobj=stream) if is_gzip else stream
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
            raise self.error(f"it is damaged or cut short ({error}). Copy it again.", 0) from None
        except OSError as error:
            raise self.error(f"it cannot be read: {error.strerror or error}.", 0) from None
