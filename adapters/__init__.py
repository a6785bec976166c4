"""The built-in chat services, and the commands that run them."""

from chinwag.core import hookimpl


@hookimpl
def register_adapters() -> dict[str, str]:
    return {
        "terminal": "chinwag.adapters.terminal.adapter:TerminalAdapter",
        "telegram": "chinwag.adapters.telegram.adapter:TelegramAdapter",
    }


@hookimpl
def register_commands() -> dict[str, str]:
    return {
        "chat": "chinwag.adapters.terminal.command:chat",
        "serve": "chinwag.adapters.serve:serve",
        "telegram": "chinwag.adapters.telegram.command:telegram",
    }
