"""The command line's root. Every subcommand comes from a plugin."""

from __future__ import annotations

import argparse
import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chinwag.core.errors import UserError, suggest
from chinwag.core.registry import Registry
from chinwag.core.text import printable

if TYPE_CHECKING:
    from chinwag.core.settings import Settings

ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model", metavar="M", help="A model folder or a run's folder. [default: the bundled one]"
    ),
]
SeedOption = Annotated[
    int | None,
    typer.Option("--seed", metavar="N", min=0, max=2**32 - 1, help="For repeatable results."),
]


@dataclass
class App:
    """What the root hands to a subcommand, as `ctx.obj`."""

    registry: Registry
    plugins: list[Path]
    """The files given with `--plugin`, for `Engine.load`."""
    config: Path | None

    @cached_property
    def settings(self) -> Settings:
        from chinwag.core.settings import load_settings

        return load_settings(self.registry, self.config)


def _root(
    config: Annotated[
        str | None, typer.Option(metavar="PATH", help="Settings file. [default: ./config.toml]")
    ] = None,
    plugin: Annotated[
        list[str] | None, typer.Option(metavar="FILE.py", help="Load a plugin from one file.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Train dialogue models and talk to them. With no command, chat in the terminal."""


def _run(arguments: list[str]) -> None:
    # The root's options are taken out first: they may follow the command, and may add commands.
    parser = argparse.ArgumentParser("chinwag", add_help=False, allow_abbrev=False)
    parser.add_argument("--config", type=Path)
    parser.add_argument("--plugin", type=Path, action="append", default=[])
    parser.add_argument("--version", action="store_true")
    options, arguments = parser.parse_known_args(arguments)
    if options.version:
        from importlib.metadata import version

        print("chinwag", version("chinwag"))
        return
    registry = Registry(options.plugin)
    for plugin, reason in registry.failures.items():
        print(printable(f"The plugin {plugin} failed to load: {reason}"), file=sys.stderr)

    names = registry.names("command")
    asks_help = arguments[:1] in (["--help"], ["-h"])
    if not asks_help and (not arguments or arguments[0].startswith("-")):
        arguments.insert(0, "chat")
    if not asks_help and arguments[0] not in names:
        raise UserError(f"Unknown command {arguments[0]!r}. {suggest(arguments[0], names)}")
    root = typer.Typer(
        callback=_root,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names if asks_help else arguments[:1]:
        try:
            command = registry.get("command", name)
        except UserError as error:
            if not asks_help:
                raise
            print(printable(str(error)), file=sys.stderr)
            continue
        if isinstance(command, typer.Typer):
            root.add_typer(command, name=name)
        else:
            root.command(name)(command)
    app = App(registry, options.plugin, options.config)
    typer.main.get_command(root).main(arguments, prog_name="chinwag", obj=app)


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0, 2 for a mistake in the user's input, or 1."""
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
    except UserError as error:
        print(printable(f"chinwag: {error}"), file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        print(printable(f"chinwag: {error}"), file=sys.stderr)
        sys.exit(1)
