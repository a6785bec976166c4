"""Completes commands and their arguments."""

from collections.abc import Callable, Iterable

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from chinwag.core import commands


class CommandCompleter(Completer):
    def __init__(self, options: Callable[[], dict[str, object]]) -> None:
        self._options = options
        self._folders = PathCompleter(only_directories=True, expanduser=True)

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        name, space, argument = document.text_before_cursor.partition(" ")
        if name.startswith("/") and not space:
            known = {f"/{key}": each.summary for key, each in commands.listed(True).items()}
            return _starting(name, {**known, "/quit": "Leave"})
        if name == "/set":
            return _starting(argument, self._options())
        if name == "/model":
            return self._folders.get_completions(Document(argument), event)
        return ()


def _starting(typed: str, choices: dict[str, object]) -> Iterable[Completion]:
    for choice, about in choices.items():
        if choice.startswith(typed):
            yield Completion(choice, -len(typed), display_meta=str(about))
