"""Answer private messages on IRC: `chinwag --plugin irc.py serve irc`."""

import asyncio
import re
from contextlib import closing

from chinwag.core import BaseOptions, UserError, hookimpl
from chinwag.core.adapter import Adapter
from chinwag.core.service import Service
from chinwag.core.text import printable

_PRIVATE = re.compile(r":(?P<chat>(?P<nick>[^! ]+)!\S+) PRIVMSG [^#&+! ]\S* :(?P<text>[^\x01].*)")
_PIECE = re.compile(r".{1,100}")  # a line may have 512 bytes, and a character takes up to 4


class IRC(Adapter):
    """Each sender has a conversation. IRC clients keep "/" to themselves: type //reset."""

    class Options(BaseOptions):
        host: str = "127.0.0.1"
        """The server. Anyone on it can chat."""
        port: int = 6667
        """Its port."""
        tls: bool = False
        """Whether that port speaks TLS."""
        nick: str = "chinwag"
        """The bot's name."""

    async def run(self, service: Service) -> None:
        irc = self.options
        reader, writer = await asyncio.open_connection(irc.host, irc.port, ssl=irc.tls)

        async def answer(chat: str, nick: str, text: str) -> None:
            for piece in _PIECE.findall(printable((await service.respond(chat, text)).text)):
                writer.write(f"NOTICE {nick} :{piece}\r\n".encode())  # no bot answers a NOTICE

        with closing(writer):
            writer.write(f"NICK {irc.nick}\r\nUSER {irc.nick} 0 * :chinwag\r\n".encode())
            async with asyncio.TaskGroup() as tasks:  # messages that overlap are batched
                while line := (await reader.readline()).decode(errors="replace"):
                    if line.startswith("PING "):
                        writer.write(f"PONG {line[5:]}".encode())
                    elif message := _PRIVATE.match(line.rstrip()):
                        tasks.create_task(answer(**message.groupdict()))
        raise UserError(f"{irc.host} closed the connection. Is the nick {irc.nick!r} free?")


@hookimpl
def register_adapters() -> dict[str, type[Adapter]]:
    return {"irc": IRC}
