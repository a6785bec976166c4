"""`chinwag telegram`, and the operator's commands. They work while the bot is running."""

from __future__ import annotations

import time
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from chinwag.core.cli import ModelOption
from chinwag.core.text import printable

if TYPE_CHECKING:
    from chinwag.adapters.telegram.guests import Guests

telegram = typer.Typer(rich_markup_mode=None)


@telegram.callback(invoke_without_command=True)
def run(ctx: typer.Context, model: ModelOption = None) -> None:
    """Run the Telegram bot whose token is in TELEGRAM_BOT_TOKEN."""
    if ctx.invoked_subcommand is None:
        from chinwag.core.adapter import serve

        serve(ctx.obj, "telegram", model)


@telegram.command()
def invite(ctx: typer.Context) -> None:
    """Print a new invite link."""
    from chinwag.adapters.telegram.options import TelegramOptions

    options = ctx.obj.settings.section("telegram", TelegramOptions)
    print(_guests(ctx).invite(options.invite_hours))


@telegram.command()
def guests(ctx: typer.Context) -> None:
    """List the people whom invite links have admitted."""
    lines = [
        f"{user}\t{time.strftime('%Y-%m-%d', time.localtime(at))}\t{printable(name)}"
        for user, name, at in _guests(ctx).all()
    ]
    print("\n".join(lines) or "Nobody has been admitted.")


@telegram.command()
def revoke(
    ctx: typer.Context,
    users: Annotated[
        list[int] | None,
        typer.Argument(metavar="USER_ID", min=1, max=2**62, help="Guests to remove."),
    ] = None,
) -> None:
    """Cancel every invite link, and remove any guests named."""
    _guests(ctx).revoke(users or [])
    removed = f" Removed: {', '.join(map(str, users))}." if users else ""
    print(f"Every invite link is cancelled.{removed}")


def _guests(ctx: typer.Context) -> Guests:
    from chinwag.adapters.telegram.database import open_store
    from chinwag.adapters.telegram.guests import Guests
    from chinwag.adapters.telegram.options import read_token

    return Guests(ctx.with_resource(closing(open_store(read_token()))))
