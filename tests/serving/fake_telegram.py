"""A Bot API server on loopback, with Telegram's rules for offsets, limits and errors."""

import http.client
import json
import re
import threading
import time
from collections import Counter, defaultdict, deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "4242:AAH-s3cr3t_part-of-the-token"
ME = {"id": 4242, "is_bot": True, "first_name": "Wag", "username": "WagBot"}


class Refusal(Exception):
    def __init__(self, status, description="Refused", **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        if parameters:
            self.body["parameters"] = parameters


def units(text):
    return len(text.encode("utf-16-le", "replace")) // 2


def post(url, body, secret):
    """One webhook request. Returns the status."""
    parts = urlsplit(url)
    assert parts.hostname == "127.0.0.1"
    headers = {"X-Telegram-Bot-Api-Secret-Token": secret} if secret else {}
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    try:
        connection.request("POST", parts.path or "/", body, headers)
        return connection.getresponse().status
    finally:
        connection.close()


class FakeTelegram:
    """`faults[method]` holds what to do to its next calls: a `Refusal`, "hang", "drop" or "junk".

    `refusals[chat]` refuses every message to one chat.
    """

    def __init__(self, limits=False):
        self.limits = limits
        self.token = TOKEN
        self.privacy_mode = True
        self.faults = defaultdict(deque)
        self.refusals = {}
        self.pending = []
        self.next_id = 1000
        self.allowed_updates = ["message", "edited_message", "channel_post"]
        self.webhook = None
        self.menu = None
        self.sent = defaultdict(list)
        self.typing = []
        self.calls = Counter()
        self.proxied = set()
        self.breaches = 0
        self.on_message = None
        self.changed = threading.Condition()
        self._recent = deque(maxlen=30)
        self._poller = None
        self._timeouts = 0
        self._closed = False
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.telegram = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        threading.Thread(target=self._push, daemon=True).start()

    def close(self):
        with self.changed:
            self._closed = True
            self.end_long_poll()
        self._server.shutdown()
        self._server.server_close()

    def say(self, chat, text=None, *, user=None, kind="message", **fields):
        """A message from a user. Negative chats are groups."""
        with self.changed:
            message = {
                "message_id": self.next_id,
                "date": int(time.time()),
                "chat": {"id": chat, "type": "supergroup" if chat < 0 else "private"},
                "from": {"id": user or abs(chat), "is_bot": False, "first_name": "User"},
            }
            if text is not None:
                message["text"] = text
                message["entities"] = [
                    {"type": name, "offset": units(text[: m.start()]), "length": units(m[0])}
                    for name, pattern in (("bot_command", r"^/[\w@]+"), ("mention", r"\B@\w+"))
                    for m in re.finditer(pattern, text, re.ASCII)
                ]
            self.next_id += 1
            return self.deliver({"update_id": self.next_id, kind: message | fields})

    def deliver(self, update):
        with self.changed:
            self.pending.append(update)
            self.changed.notify_all()
        return update

    def end_long_poll(self):
        """As if its time had run out."""
        with self.changed:
            self._timeouts += 1
            self.changed.notify_all()

    def texts(self, chat):
        return [message["text"] for message in self.sent[chat]]

    def handle(self, path, values):
        if urlsplit(path).netloc:
            self.proxied.add(path.rpartition("/")[2])
        token, _, method = urlsplit(path).path.removeprefix("/bot").partition("/")
        with self.changed:
            self.calls[method] += 1
            if token != self.token:
                raise Refusal(401, "Unauthorized")
            if self.faults[method]:
                fault = self.faults[method].popleft()
                if isinstance(fault, Refusal):
                    raise fault
                return fault
            if not hasattr(self, f"_{method}"):
                raise Refusal(404, "Not Found")
            return {"ok": True, "result": getattr(self, f"_{method}")(values)}

    def _getMe(self, values):
        return ME | {"can_read_all_group_messages": not self.privacy_mode}

    def _getUpdates(self, values):
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        if "allowed_updates" in values:
            self.allowed_updates = json.loads(values["allowed_updates"])
        offset = int(values.get("offset", 0))
        self.pending = [update for update in self.pending if update["update_id"] >= offset]
        me = self._poller = object()
        timeouts = self._timeouts
        self.changed.notify_all()
        self.changed.wait_for(
            lambda: self.pending or self._poller is not me or self._timeouts > timeouts,
            float(values.get("timeout", 0)),
        )
        if self._poller is not me:
            raise Refusal(409, "Conflict: terminated by other getUpdates request")
        return [update for update in self.pending if update["update_id"] >= offset][:100]

    def _setWebhook(self, values):
        self.webhook, self._poller = values, None
        self.allowed_updates = (
            json.loads(values.get("allowed_updates", "0")) or self.allowed_updates
        )
        self.changed.notify_all()
        return True

    def _deleteWebhook(self, values):
        self.webhook = None
        if values.get("drop_pending_updates") == "true":
            self.pending = []
        return True

    def _getWebhookInfo(self, values):
        return {
            "url": self.webhook["url"] if self.webhook else "",
            "has_custom_certificate": False,
            "pending_update_count": len(self.pending),
        }

    def _setMyCommands(self, values):
        self.menu = [each["command"] for each in json.loads(values["commands"])]
        return True

    def _sendChatAction(self, values):
        self.typing.append(values)
        return True

    def _sendMessage(self, values):
        chat, text, now = int(values["chat_id"]), values.get("text", ""), time.monotonic()
        if chat in self.refusals:
            raise self.refusals[chat]
        if not text.strip() or units(text) > 4096:
            raise Refusal(400, "Bad Request: message text is empty or too long")
        own = [message["at"] for message in self.sent[chat][-20:]]
        rules = [(own, 1, 1), (self._recent, 30, 1), (own if chat < 0 else [], 20, 60)]
        if self.limits and any(len(at) >= n and now - at[-n] < span for at, n, span in rules):
            self.breaches += 1
            raise Refusal(429, "Too Many Requests: retry after 1", retry_after=1)
        self._recent.append(now)
        self.sent[chat].append(values | {"at": now})
        if self.on_message:
            self.on_message(chat, text)
        return {"message_id": 1, "date": 1, "chat": {"id": chat, "type": "private"}, "text": text}

    def _push(self):
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self._closed or (self.webhook and self.pending))
                if self._closed:
                    return
                update, hook = self.pending[0], self.webhook
            with suppress(OSError, http.client.HTTPException):
                if post(hook["url"], json.dumps(update), hook.get("secret_token")) == 200:
                    with self.changed:
                        self.pending = [each for each in self.pending if each is not update]
                    continue
            time.sleep(0.05)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Killed bots leave broken connections."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        form = self.rfile.read(length)
        try:
            if len(form) < length:
                raise Refusal(400, "Bad Request: cut short")
            status, body = (
                200,
                self.server.telegram.handle(self.path, dict(parse_qsl(form.decode()))),
            )
        except Refusal as refusal:
            status, body = refusal.status, refusal.body
        if body == "hang":
            self.rfile.read(1)  # until the bot gives up
        if body in ("hang", "drop"):
            self.close_connection = True
            return
        if body == "junk":  # a proxy's error page, which quotes the request
            status, body = 502, f"<html>{self.path} {form.decode()}</html>"
        payload = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *args):
        pass
