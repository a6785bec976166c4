"""The options for reading a corpus, and their flags. `chinwag --help` imports this."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from chinwag.core.errors import UserError


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    """A reader's name. Unset, each file's content decides."""
    encoding: str | None = None
    """Unset, UTF-8, or what a byte-order mark says."""
    speaker: str | None = None
    """Learn only the replies of the person with this name or id."""
    chats: tuple[str, ...] = ()
    """Of the chats in an export, read only those with these names or ids."""
    gap: float = 120
    """A silence of more minutes than this starts a new conversation."""
    mask: bool = True
    """Whether private details are masked."""

    def __post_init__(self) -> None:
        if not self.gap > 0:
            raise UserError(f"--gap is a number of minutes above 0, not {self.gap:g}.")
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, ValueError):
            raise UserError(
                f"Unknown --encoding {self.encoding!r}. Try cp1252, cp1251, gb18030 or utf-16."
            ) from None


def _flag(kind: Any, names: str, help: str, metavar: str | None = None) -> Any:
    return Annotated[kind, typer.Option(names, metavar=metavar, help=help)]


_FLAGS = {
    "format": _flag(str | None, "--format", "The data's format. [default: by content]", "NAME"),
    "encoding": _flag(str | None, "--encoding", "The data's encoding. [default: UTF-8]", "NAME"),
    "speaker": _flag(str | None, "--speaker", "Learn only this person's replies.", "NAME"),
    "chats": _flag(list[str] | None, "--chat", "Read only this chat. Repeatable.", "NAME"),
    "gap": _flag(float, "--gap", "A longer silence starts a new conversation.", "MINUTES"),
    "mask": _flag(bool, "--mask/--no-mask", "Mask phones, e-mails, links, cards and codes."),
}


def reads_corpus(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a Typer command the flags, in place of its parameter `reading: ReadOptions`."""

    @functools.wraps(command)
    def with_flags(*arguments: Any, **keywords: Any) -> Any:
        values = {name: keywords.pop(name) for name in _FLAGS if name in keywords}
        values["chats"] = tuple(values.get("chats") or ())
        return command(*arguments, reading=ReadOptions(**values), **keywords)

    signature = inspect.signature(command, eval_str=True)
    parameters = [each for each in signature.parameters.values() if each.name != "reading"]
    for name, annotation in _FLAGS.items():
        default = None if name == "chats" else getattr(ReadOptions, name)
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, kind, default=default, annotation=annotation))
    with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_flags
