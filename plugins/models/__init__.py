"""The bundled model, and the loader of every assembled model."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from chinwag.core import hookimpl

if TYPE_CHECKING:
    from chinwag.core.registry import Registry
    from chinwag.core.responder import Responder


@hookimpl
def register_models() -> dict[str, Path]:
    return {"bundled": Path(__file__).parent / "bundled"}


@hookimpl(trylast=True)
def load_responder(model: str, registry: Registry, device: str) -> Responder:
    from chinwag.core.folder import ModelFolder

    folder = ModelFolder(model, registry)  # a wrong path is told before torch is imported

    from chinwag.core.assembled import AssembledResponder
    from chinwag.core.bundle import Bundle
    from chinwag.core.devices import choose_device
    from chinwag.core.nn.packed import pack

    chosen = choose_device(device)
    bundle = Bundle.load(folder)
    pack(bundle.model.to(chosen))
    return AssembledResponder(bundle, folder.name)
