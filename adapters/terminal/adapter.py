"""The terminal as an adapter. `chinwag chat` goes round it, to prompt before the model loads."""

from chinwag.adapters.terminal.session import converse
from chinwag.core.adapter import Adapter
from chinwag.core.service import Service
from chinwag.core.store import Store


class TerminalAdapter(Adapter):
    """One unnamed conversation on standard input and output."""

    def open_store(self) -> Store:
        return Store()

    async def run(self, service: Service) -> None:
        await converse(lambda: service, service.store, "")
