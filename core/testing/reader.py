"""Checks for corpus readers."""

import os
import random
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from chinwag.core.errors import UserError
from chinwag.core.reader import Chat, Dialogue, Message, Reader, Source
from chinwag.core.testing.checks import require, run_checks
from chinwag.core.testing.toy import jsonl

_FOREIGN = {"native.jsonl": jsonl(), "plain.txt": "Hi!\nHello.\n\nTea?\nYes, please.\n"}


def check_reader(cls: type[Reader], sample: str | os.PathLike[str], /) -> None:
    """Raise `ConformanceError` unless a reader keeps its contract on a small file of its format."""
    path = Path(sample)
    data = path.read_bytes()

    def reading() -> None:
        """Yield a `Dialogue` with a list of turns, or a `Chat` with a list of `Message`."""
        items = list(cls().read(Source(path)))
        require(items, "It found nothing in the sample.")
        for item in items:
            require(isinstance(item, Dialogue | Chat), f"It gave a {type(item).__name__}.")
            turns = item.turns if isinstance(item, Dialogue) else item.messages
            require(isinstance(turns, list | tuple), f"Its turns are a {type(turns).__name__}.")
            texts = [each.text if isinstance(each, Message) else each for each in turns]
            require(all(isinstance(text, str) for text in texts), "A turn is not text.")

    def recognition() -> None:
        """Look in `source.head` for something that only this format has. A reader that must take
        anything needs a `rank` above those of the built-in readers."""
        require(cls().recognises(Source(path)), "It does not recognise the sample.")
        for name, text in _FOREIGN.items():
            (other := Path(scratch, name)).write_text(text)
            require(cls.rank > 0 or not cls().recognises(Source(other)), f"It claims {name}.")

    def interleaving() -> None:
        """One reader reads many files: keep nothing on `self`."""
        reader = cls()
        alone = list(reader.read(Source(path)))
        both = zip(reader.read(Source(path)), reader.read(Source(path)), strict=True)
        require(list(both) == [(each, each) for each in alone], "A second reading differs.")

    def damage() -> None:
        """For a faulty file, `raise source.error(...)`, which names the file and the line."""
        reader, chance, copy = cls(), random.Random(0), Path(scratch, "damaged", path.name)
        copy.parent.mkdir()
        for name in reader.companions(Source(path)):
            with suppress(FileNotFoundError):
                shutil.copy(path.parent / name, copy.parent)
        cuts = [sorted(chance.choices(range(len(data)), k=2)) for _ in range(15)]
        gaps = [data[:start] + data[stop:] for start, stop in cuts]
        for damaged in [b"", data + b"\n?\n", *gaps, *(data[:stop] for _, stop in cuts)]:
            copy.write_bytes(damaged)
            with suppress(UserError):
                reader.recognises(Source(copy))
                list(reader.read(Source(copy)))

    with TemporaryDirectory() as scratch:
        run_checks(cls.__name__, reading, recognition, interleaving, damage)
