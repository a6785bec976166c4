"""`chinwag chat`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from chinwag.core.cli import ModelOption, SeedOption
from chinwag.core.errors import UserError

if TYPE_CHECKING:
    from chinwag.core.service import Service


def chat(
    ctx: typer.Context,
    model: ModelOption = None,
    conversation: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Keep the conversation under this name, or resume it."),
    ] = None,
    seed: SeedOption = None,
) -> None:
    """Chat in the terminal. With piped input, print one line for each line."""
    import asyncio
    from contextlib import closing

    from chinwag.adapters.terminal.session import converse
    from chinwag.core.paths import data_dir
    from chinwag.core.store import Store

    if conversation is not None and not conversation.strip():
        raise UserError("--conversation needs a name, as in: --conversation work")

    def start() -> Service:
        from chinwag.core.service import Service

        return Service(store, ctx.obj.settings, model=model, plugins=ctx.obj.plugins, seed=seed)

    with closing(Store(data_dir() / "terminal.db" if conversation else None)) as store:
        asyncio.run(converse(start, store, conversation or ""))
