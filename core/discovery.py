"""From the paths that a user names to the files to read, each with its reader."""

import os
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from chinwag.core.errors import UserError
from chinwag.core.reader import Reader
from chinwag.core.registry import Registry
from chinwag.core.source import MAX_BYTES, Source

MAX_MEMBERS = 100_000
"""Files in one zip archive."""
_PAPERWORK = re.compile(r"(readme|licen[cs]e|copying|notice|changelog)(?![a-z])", re.IGNORECASE)
_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_DOCUMENTS = (*_SPREADSHEETS, ".docx", ".odt", ".pptx")


@dataclass(frozen=True)
class CorpusFile:
    source: Source
    format: str
    reader: Reader


class Finder:
    """Finds corpus files, and notes the files that it passes over."""

    def __init__(
        self, registry: Registry, format: str | None, encoding: str | None, stack: ExitStack
    ) -> None:
        self.skipped = Counter[str]()
        self.passed_over: list[str] = []
        self.notes: list[str] = []
        self._forced = format is not None
        self._encoding = encoding
        self._stack = stack
        readers: dict[str, Reader] = {}
        for name in registry.names("reader") if format is None else [format.lower()]:
            try:
                readers[name] = registry.get("reader", name)()
            except UserError as error:
                if self._forced:
                    raise
                self.notes.append(str(error))
        self._readers = sorted(readers.items(), key=lambda item: item[1].rank)

    def find(self, paths: Sequence[Path]) -> list[CorpusFile]:
        """Each file once, in the order given, without those that belong to another."""
        found: dict[Path, CorpusFile] = {}
        for path in paths:
            for file in self._named(Path(path)):
                found.setdefault(_identity(file.source), file)
        owners: dict[Path, str] = {}
        for place, file in sorted(found.items(), key=lambda item: item[1].reader.rank):
            if place not in owners and len(found) > 1:
                for name in set(file.reader.companions(file.source)) - {file.source.name}:
                    owners[place.parent / name] = owners[place.parent / f"{name}.gz"] = file.format
        for place in found.keys() & owners:
            if (file := found.pop(place)).format != owners[place]:  # or it is the other half
                self.passed_over.append(file.source.path.name)
        self.passed_over.sort()
        return list(found.values())

    def _named(self, path: Path) -> list[CorpusFile]:
        if not os.path.exists(path):
            raise UserError(f"There is no file or folder {path}.")
        if path.is_dir():
            return [file for inner in _walk(path) for file in self._found(inner)]
        if not path.is_file():
            raise UserError(f"{path} is a pipe or a device. Save the data in a file first.")
        if _is_archive(path):
            return self._archive(path)
        source = Source(path, self._encoding, self.skipped)
        if not source.head.strip() and source.size < 2**16:
            self.skipped["empty files"] += 1
            return []
        if self._forced:
            return [CorpusFile(source, *self._readers[0])]
        if file := self._recognise(source):
            return [file]
        raise source.error(self._advice(source))

    def _found(self, path: Path | zipfile.Path) -> list[CorpusFile]:
        """What a file inside a folder or an archive holds, which may be nothing."""
        if isinstance(path, Path) and _is_archive(path):
            return self._archive(path)
        source = Source(path, self._encoding, self.skipped)
        if not _PAPERWORK.match(path.name) and (file := self._recognise(source)):
            return [file]
        self.passed_over.append(path.name)
        return []

    def _archive(self, path: Path) -> list[CorpusFile]:
        try:
            archive = self._stack.enter_context(zipfile.ZipFile(path))
            names = sorted(each.filename for each in archive.infolist() if not each.is_dir())
            if len(names) > MAX_MEMBERS:
                raise UserError(f"{path} holds over {MAX_MEMBERS:,} files, which is the limit.")
            root = zipfile.Path(archive)
            visible = [name for name in names if not any(map(_is_hidden, Path(name).parts))]
            files = [file for name in visible for file in self._found(root / name)]
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise UserError(f"{path} cannot be unzipped: {error}. Unpack it yourself.") from None
        size = 0
        for file in files:
            if (size := size + file.source.size) > MAX_BYTES:
                raise UserError(f"{path} unpacks to over {MAX_BYTES:,} bytes, which is the limit.")
        return files

    def _recognise(self, source: Source) -> CorpusFile | None:
        if source.head.count("\0") > max(3, len(source.head) / 1000):  # not text
            return None
        for name, reader in self._readers:
            if reader.recognises(source):
                return CorpusFile(source, name, reader)
        return None

    def _advice(self, source: Source) -> str:
        source.size  # noqa: B018
        if source.name.lower().endswith(_SPREADSHEETS):
            return "spreadsheets are not read. Save the sheet as CSV UTF-8."
        if re.match(r"\s*<(!doctype )?html", source.head, re.IGNORECASE):
            return "HTML is not read. In Telegram Desktop, export with the format set to JSON."
        if source.name.lower().endswith((".json", ".jsonl")):
            source.line = 1
            return 'expected JSON with conversations, as in {"turns": ["Hi", "Hello"]}.'
        names = ", ".join(sorted(name for name, _ in self._readers))
        return (
            f"its format was not recognised. Name it with --format ({names}), and if it is not "
            "UTF-8 text, add --encoding."
        )


def _identity(source: Source) -> Path:
    path = Path(str(source.path))
    return path.parent.resolve() / path.name


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def _is_archive(path: Path) -> bool:
    name = path.name.lower()
    return name.endswith(".zip") or (not name.endswith(_DOCUMENTS) and zipfile.is_zipfile(path))


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename} cannot be read: {error.strerror}.")

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        paths = (Path(parent, name) for name in sorted(names) if not _is_hidden(name))
        yield from filter(Path.is_file, paths)
