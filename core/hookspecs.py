"""The hooks that plugins implement.

A `register_*` hook maps names to references. A reference is the object itself or, so that
registering imports nothing heavy, the string `"package.module:attribute"`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pluggy import HookimplMarker, HookspecMarker

if TYPE_CHECKING:
    from pathlib import Path

    from chinwag.core.registry import Registry
    from chinwag.core.responder import Responder

hookspec = HookspecMarker("chinwag")
hookimpl = HookimplMarker("chinwag")

References = Mapping[str, str | Callable[..., Any]]


@hookspec
def register_encoders() -> References | None:
    """Subclasses of `Encoder`: every stage before the decoder, latent variables included."""


@hookspec
def register_topic_providers() -> References | None:
    """Subclasses of `TopicProvider`."""


@hookspec
def register_attention() -> References | None:
    """Subclasses of `Attention`."""


@hookspec
def register_decoders() -> References | None:
    """Subclasses of `Decoder`."""


@hookspec
def register_tokenizers() -> References | None:
    """Subclasses of `Tokenizer`."""


@hookspec
def register_readers() -> References | None:
    """Subclasses of `Reader`, one for each corpus format."""


@hookspec
def register_rerankers() -> References | None:
    """Functions with the signature of `Reranker`."""


@hookspec
def register_adapters() -> References | None:
    """Subclasses of `Adapter`. An adapter's `Options` are the settings section of its name."""


@hookspec
def register_commands() -> References | None:
    """Subcommands of `chinwag`, each a function that Typer accepts, or a `typer.Typer`."""


@hookspec
def register_recipes() -> Mapping[str, Path] | None:
    """Paths of recipe files."""


@hookspec
def register_models() -> Mapping[str, Path] | None:
    """Paths of model folders, which `--model NAME` then finds."""


@hookspec(firstresult=True)
def load_responder(model: str, registry: Registry, device: str) -> Responder | None:
    """The responder for `--model`, or None if that value is not this plugin's to load."""


@hookspec(firstresult=True)
def veto_reply(history: Sequence[str], text: str) -> str | None:
    """Why `text` must not be the reply to `history`, or None to let it pass."""
