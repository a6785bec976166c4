"""`chinwag plugins` and `chinwag plugins new`."""

import json
from typing import Annotated

import typer

from chinwag.plugins.authoring.scaffold import KINDS, write_package

plugins = typer.Typer(rich_markup_mode=None)


@plugins.callback(invoke_without_command=True)
def show(
    ctx: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the installed components, or start a plugin of your own."""
    if ctx.invoked_subcommand is None:
        from chinwag.plugins.authoring.listing import render, survey

        found = survey(ctx.obj.registry)
        print(json.dumps(found, indent=1) if as_json else render(found))


@plugins.command()
def new(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The component's name.")],
    kind: Annotated[str, typer.Option("--kind", metavar="KIND", help=f"{', '.join(KINDS)}.")],
) -> None:
    """Write a plugin package, with a working component and its tests, into ./NAME."""
    print(write_package(name, kind, ctx.obj.registry))
