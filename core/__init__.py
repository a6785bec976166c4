"""chinwag's public API. Importing it loads nothing heavy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chinwag.core.errors import UserError
from chinwag.core.hookspecs import hookimpl

if TYPE_CHECKING:
    from chinwag.core.engine import Engine
    from chinwag.core.options import BaseOptions
    from chinwag.core.registry import Registry
    from chinwag.core.responder import Reply

__all__ = ["BaseOptions", "Engine", "Registry", "Reply", "UserError", "hookimpl"]

_HOMES = {
    "BaseOptions": "options",
    "Engine": "engine",
    "Registry": "registry",
    "Reply": "responder",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
