"""A progress bar on a terminal, and plain lines anywhere else. All of it goes to stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from chinwag.core.text import printable


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def progress_bar(title: str, shown: bool = True) -> Iterator[Callable[..., None]]:
    """Yields a function of the work done, the work in all and an optional note."""
    if not (shown and sys.stderr.isatty()):
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = title, BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), "left"
    with Progress(
        *columns,
        "{task.description}",
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda done, total, note="": bar.update(
            task, completed=done / total, description=note
        )
