"""The `[telegram]` settings, and the token. Nothing here imports the Telegram library."""

import os
import re
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator

from chinwag.core.errors import UserError
from chinwag.core.options import BaseOptions

_SCHEMES = {"proxy": ("http", "https", "socks5", "socks5h")}


class TelegramOptions(BaseOptions):
    public: bool = False
    """Answer anyone, in any chat or group."""
    users: list[int] = Field([])
    """Ids of users who need no invitation."""
    groups: list[int] = Field([])
    """Ids of the groups where the bot speaks, to every member."""
    invite_hours: float = Field(24, gt=0)
    """How long an invite link works."""
    expire_days: float = Field(30, gt=0)
    """A conversation that is idle for this long is erased."""
    base_url: str = "https://api.telegram.org/bot"
    """The Bot API's address. The token is added to its end."""
    proxy: str | None = None
    """A proxy for every request."""
    timeout_seconds: float = Field(15, gt=0)
    """A request that takes longer is tried again."""
    rate_limits: bool = True
    """Keep within Telegram's limits on sending."""
    shutdown_seconds: float = Field(20, ge=0)
    """How long to go on answering stored messages after SIGTERM."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """No level shows the token or any message's text."""
    webhook_url: str | None = None
    """The public HTTPS address that leads to this process. Unset, the bot polls."""
    webhook_host: str = "127.0.0.1"
    """Where the webhook listens, in plain HTTP."""
    webhook_port: int = Field(8080, ge=1, le=65535)
    """And on which port."""
    webhook_secret: str | None = Field(None, pattern=r"^[A-Za-z0-9_-]{1,256}$")
    """What Telegram must send with each update. Unset, a new one is made at each start."""

    @model_validator(mode="before")
    @classmethod
    def _no_token(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.keys() & {"token", "bot_token"}:
            raise ValueError("the token is no setting. Put it in the variable TELEGRAM_BOT_TOKEN")
        return values

    @field_validator("users", "groups", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        if isinstance(value, str):
            return value.replace(",", " ").split()
        return [value] if isinstance(value, int) else value

    @field_validator("users", "groups")
    @classmethod
    def _right_sign(cls, ids: list[int], info: ValidationInfo) -> list[int]:
        if any((each < 0) != (info.field_name == "groups") for each in ids):
            raise ValueError("a group's id is negative, and a user's is positive")
        return ids

    @field_validator("base_url", "proxy", "webhook_url")
    @classmethod
    def _is_url(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url is None:
            return None
        schemes, parts = _SCHEMES.get(info.field_name or "", ("https", "http")), urlsplit(url)
        if parts.scheme not in schemes or not parts.hostname or parts.port == 0:
            raise ValueError(f"give a whole address, such as {schemes[0]}://example.org")
        if info.field_name == "base_url" and not parts.path.strip("/"):
            return url.rstrip("/") + "/bot"
        return url


def read_token() -> str:
    token = os.environ.get("TELEGRAM_BOT_TOKEN", "").strip()
    if not re.fullmatch(r"[0-9]+:[A-Za-z0-9_-]+", token):
        problem = "does not have the form 123456:ABC..." if token else "is not set."
        raise UserError(f"TELEGRAM_BOT_TOKEN {problem} Set it to the token that @BotFather gave.")
    return token
