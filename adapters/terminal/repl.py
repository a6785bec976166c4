"""The interactive prompt. It appears first, and the model loads behind it."""

from __future__ import annotations

import asyncio
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import create_output
from prompt_toolkit.patch_stdout import patch_stdout

from chinwag.adapters.terminal.completion import CommandCompleter
from chinwag.core import commands
from chinwag.core.commands import Answer
from chinwag.core.store import Conversation, Store
from chinwag.core.text import printable

if TYPE_CHECKING:
    from chinwag.core.service import Service

_DIM = "ansibrightblack"
_YOU = ("ansicyan bold", "you> ")
_BOT = ("ansigreen bold", "bot> ")
_RECALLED = 200
_RECAP = 3
_PATIENCE = 0.3
"""Seconds before a slow reply says that it is on its way."""


class Repl:
    def __init__(self, start: Callable[[], Service], store: Store, name: str) -> None:
        self._start = start
        self._name = name
        self._earlier = store.recent(Conversation(name), _RECALLED)
        self._store = store
        self._service: asyncio.Future[Service] = asyncio.get_running_loop().create_future()
        self._loading: asyncio.Task[None] | None = None
        self._abandoned = False
        self._output = create_output(always_prefer_tty=True)
        # Nothing here needs the cursor's position, and some terminals never report it.
        self._output.enable_cpr = False  # type: ignore[attr-defined]
        self._prompt: PromptSession[str] = PromptSession(
            [_YOU],
            history=InMemoryHistory([each.message for each in self._earlier]),
            completer=CommandCompleter(self._options),
            placeholder=lambda: [(_DIM, "" if self._service.done() else "(loading the model)")],
            reserve_space_for_menu=6,
            output=self._output,
        )
        self._prompt.app.after_render += self._begin_loading

    async def run(self) -> None:
        self._greet()
        # Raw mode throughout, so that keys typed between two prompts are neither echoed nor lost.
        with self._prompt.input.raw_mode():
            while (line := await self._read()) is not None:
                if line.strip():
                    await self._answer(line)
        if self._service.done():
            self._service.result()  # raises if the model failed to load
        if self._abandoned or not self._service.done():
            # Python would wait for the model's thread, and nobody wants its result.
            self._store.close()
            sys.stdout.flush()
            os._exit(0)

    def _greet(self) -> None:
        self._say(("bold", "chinwag"), (_DIM, "  /help lists the commands, Ctrl-D leaves"))
        if self._name:
            verb = "Resuming" if self._earlier else "Starting"
            self._say((_DIM, f'{verb} the conversation "{self._name}".'))
        for exchange in self._earlier[-_RECAP:]:
            self._say((_DIM, f"you: {exchange.message}\nbot: {exchange.reply}"))

    def _begin_loading(self, _: object = None) -> None:
        self._loading = self._loading or asyncio.create_task(self._load())

    async def _load(self) -> None:
        try:
            self._service.set_result(await asyncio.to_thread(self._start))
        except Exception as error:
            self._service.set_exception(error)
            if self._prompt.app.is_running and not self._prompt.app.is_done:
                self._prompt.app.exit(exception=EOFError)
        self._prompt.app.invalidate()

    def _failed(self) -> bool:
        return self._service.done() and self._service.exception() is not None

    def _options(self) -> dict[str, object]:
        ready = self._service.done() and not self._failed()
        return self._service.result().decoding() if ready else {}

    async def _read(self) -> str | None:
        """The next line, or None to leave."""
        if self._failed():
            return None
        try:
            with patch_stdout():
                line = await self._prompt.prompt_async()
        except EOFError:
            return None
        except KeyboardInterrupt:
            if not self._prompt.default_buffer.text:
                self._say((_DIM, "Ctrl-D leaves."))
            return ""
        return None if commands.parse(line) in (("quit", ""), ("exit", "")) else line

    async def _answer(self, line: str) -> None:
        if commands.parse(line) == ("help", ""):
            self._help()
            return
        answering = asyncio.create_task(self._respond(line))
        await self._wait(answering)
        if answering.cancelled():
            self._abandoned = True
            self._say((_DIM, "Cancelled."))
        elif answering.exception() is None or not self._failed():
            self._show(answering.result())

    async def _respond(self, line: str) -> Answer:
        self._begin_loading()
        service = await asyncio.shield(self._service)
        return await service.respond(self._name, line, operator=True)

    async def _wait(self, answering: asyncio.Task[Answer]) -> None:
        """Ctrl-C cancels `answering`. Other keys are kept for the next prompt."""
        keyboard = self._prompt.input

        def press(keys: list[KeyPress]) -> None:
            for key in keys:
                if key.key == Keys.ControlC:
                    get_typeahead(keyboard)
                    answering.cancel()
                else:
                    store_typeahead(keyboard, [key])

        press(get_typeahead(keyboard))
        with keyboard.attach(lambda: press(keyboard.read_keys())):
            await asyncio.wait([answering], timeout=_PATIENCE)
            if answering.done():
                return
            doing = "thinking" if self._service.done() else "loading the model"
            self._say((_DIM, f"({doing}; Ctrl-C cancels)"), end="")
            self._output.write_raw("\r")
            self._output.flush()
            await asyncio.wait([answering])
            self._output.erase_end_of_line()
            self._output.flush()

    def _show(self, answer: Answer) -> None:
        if answer.explanation:
            from chinwag.adapters.terminal.why import show

            show(answer.explanation)
        elif answer.kind == "reply":
            self._say(_BOT, ("", answer.text))
        else:
            self._say(("" if answer.kind == "notice" else "ansiyellow", answer.text))

    def _help(self) -> None:
        rows = {commands.usage(name): each.summary for name, each in commands.listed(True).items()}
        rows |= {"/quit, Ctrl-D": "Leave", "Ctrl-C": "Cancel a reply, or clear the line"}
        rows |= {"Tab, Up, Ctrl-R": "Complete a command; recall or search earlier lines"}
        for keys, summary in rows.items():
            self._say(("ansicyan", f"  {keys:<20}"), ("", summary))

    def _say(self, *pieces: tuple[str, str], end: str = "\n") -> None:
        text = FormattedText([(style, printable(piece)) for style, piece in pieces])
        print_formatted_text(text, end=end, output=self._output)
