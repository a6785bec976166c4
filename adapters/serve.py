"""`chinwag serve NAME`."""

from typing import Annotated

import typer

from chinwag.core.cli import ModelOption


def serve(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="An adapter, such as telegram.")],
    model: ModelOption = None,
) -> None:
    """Run any installed adapter, with the settings section of its name."""
    from chinwag.core import adapter

    adapter.serve(ctx.obj, name, model)
