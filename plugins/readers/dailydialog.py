"""DailyDialog as published: a conversation a line, with `__eou__` after each turn."""

import re
from collections.abc import Iterator

from chinwag.core.reader import Dialogue, Reader, Source

_END = re.compile("__eou__", re.IGNORECASE)


class DailyDialogReader(Reader):
    rank = 5

    def recognises(self, source: Source) -> bool:
        return bool(_END.search(source.head))

    def read(self, source: Source) -> Iterator[Dialogue]:
        for line in filter(str.strip, source.lines()):
            turns = _END.split(line)
            yield Dialogue(turns if turns[-1].strip() else turns[:-1])
