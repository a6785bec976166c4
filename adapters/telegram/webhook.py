"""Receives updates over HTTP, behind a reverse proxy that provides TLS."""

import asyncio
import hmac
import json
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from chinwag.core.errors import UserError

_LARGEST_UPDATE = 1 << 20

log = logging.getLogger(__name__)


@contextmanager
def listening(
    host: str, port: int, secret: str, accept: Callable[[list[dict[str, Any]]], None]
) -> Iterator[None]:
    """Pass each update to `accept` on the event loop, and answer 200 only once it has returned."""
    loop = asyncio.get_running_loop()
    closed = False

    async def commit(update: dict[str, Any]) -> HTTPStatus:
        if closed:
            return HTTPStatus.SERVICE_UNAVAILABLE
        accept([update])
        return HTTPStatus.OK

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_POST(self) -> None:
            self.send_response(self._receive())
            self.send_header("Content-Length", "0")
            self.end_headers()

        def _receive(self) -> HTTPStatus:
            given = self.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
            if not hmac.compare_digest(given.encode(), secret.encode()):
                return HTTPStatus.FORBIDDEN
            try:
                length = int(self.headers.get("Content-Length", ""))
                if not 0 <= length <= _LARGEST_UPDATE:
                    return HTTPStatus.REQUEST_ENTITY_TOO_LARGE
                update = json.loads(self.rfile.read(length))
            except (ValueError, RecursionError):
                return HTTPStatus.BAD_REQUEST
            if not isinstance(update, dict) or not isinstance(update.get("update_id"), int):
                return HTTPStatus.BAD_REQUEST
            try:
                return asyncio.run_coroutine_threadsafe(commit(update), loop).result()
            except Exception:
                log.exception("Could not store an update. Telegram will send it again.")
                return HTTPStatus.INTERNAL_SERVER_ERROR

        def log_message(self, format: str, *args: Any) -> None:
            """Requests are not logged."""

    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}:{port}: {error.strerror}. "
            "Change telegram.webhook_host or telegram.webhook_port."
        ) from None
    threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
    try:
        yield
    finally:
        closed = True
        server.shutdown()
        server.server_close()
