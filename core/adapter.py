"""The contract for a chat service, and how one is run."""

from __future__ import annotations

import asyncio
import signal
from abc import ABC, abstractmethod
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

from chinwag.core.options import BaseOptions
from chinwag.core.paths import data_dir
from chinwag.core.service import Service
from chinwag.core.store import Store

if TYPE_CHECKING:
    from chinwag.core.cli import App


class Adapter(ABC):
    """Carries messages between one chat service and `Service.respond`."""

    class Options(BaseOptions):
        """The settings section that has the adapter's name."""

    def __init__(self, name: str, options: Any) -> None:
        self.name = name
        self.options = options

    def open_store(self) -> Store:
        """Where its conversations live. Called before the model loads, so it can fail early."""
        return Store(data_dir() / f"{self.name}.db")

    @abstractmethod
    async def run(self, service: Service) -> None:
        """Serve until done. SIGTERM and Ctrl-C cancel this call: tidy up in `finally`."""


def serve(app: App, name: str, model: str | None = None) -> None:
    """Run the adapter that is registered as `name`."""
    kind = app.registry.get("adapter", name)
    adapter = kind(name, app.settings.section(name, kind.Options))
    with closing(adapter.open_store()) as store:
        service = Service(store, app.settings, model=model, plugins=app.plugins)
        asyncio.run(_until_signalled(adapter, service))


async def _until_signalled(adapter: Adapter, service: Service) -> None:
    loop = asyncio.get_running_loop()
    running = asyncio.create_task(adapter.run(service))
    for number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):  # on Windows, asyncio itself cancels on Ctrl-C
            loop.add_signal_handler(number, running.cancel)
    with suppress(asyncio.CancelledError):
        await running
