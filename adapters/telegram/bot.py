"""The bot's life: start, receive, tidy, stop."""

import asyncio
import logging
import secrets
import sys
from contextlib import aclosing
from typing import Any

from telegram import User
from telegram.error import BadRequest, Forbidden

from chinwag.adapters.telegram import webhook
from chinwag.adapters.telegram.api import UPDATE_KINDS, Api, second_instance
from chinwag.adapters.telegram.guests import Guests
from chinwag.adapters.telegram.inbox import Inbox
from chinwag.adapters.telegram.intake import Intake
from chinwag.adapters.telegram.logs import redact, start_logging
from chinwag.adapters.telegram.options import TelegramOptions
from chinwag.adapters.telegram.workers import Workers
from chinwag.core import commands
from chinwag.core.errors import UserError
from chinwag.core.service import Service

_TIDY_SECONDS = 3600

log = logging.getLogger(__name__)


async def run_bot(service: Service, options: TelegramOptions, token: str) -> None:
    webhook_secret = options.webhook_secret or secrets.token_urlsafe(32)
    hidden = [token.partition(":")[2], webhook_secret]
    start_logging(options.log_level, hidden)
    try:
        async with aclosing(Api(token, options)) as api:
            await _Bot(service, options, api, webhook_secret).run()
    except UserError as error:
        raise UserError(redact(str(error), hidden)) from None
    except (BadRequest, Forbidden) as error:
        message = f"Telegram refused to set the bot up: {error}. Check the [telegram] settings."
        raise UserError(redact(message, hidden)) from None
    except Exception:
        log.exception("The bot stopped. Its waiting messages are kept for the next start.")
        sys.exit(1)


class _Bot:
    def __init__(self, service: Service, options: TelegramOptions, api: Api, secret: str) -> None:
        self._service = service
        self._options = options
        self._api = api
        self._secret = secret
        self._workers = Workers(service, api)

    async def run(self) -> None:
        await self._tidy()
        me = await self._api.call(self._api.bot.get_me)
        self._intake = Intake(self._service.store, self._options, me)
        await self._workers.resume()
        receive = self._listen if self._options.webhook_url else self._poll
        tasks = [
            asyncio.create_task(job) for job in (receive(me), self._set_menu(), self._keep_tidy())
        ]
        grace = 0.0
        try:
            watched = [*tasks, self._workers.failure]
            ended, _ = await asyncio.wait(watched, return_when=asyncio.FIRST_EXCEPTION)
            raise next(filter(None, [each.exception() for each in ended]))
        except asyncio.CancelledError:
            log.info("Stopping, once the messages in hand are answered.")
            grace = self._options.shutdown_seconds
            raise
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._workers.stop(grace)

    def _accept(self, updates: list[dict[str, Any]]) -> None:
        self._workers.wake(self._intake.accept(updates))

    async def _poll(self, me: User) -> None:
        await self._api.call(self._api.bot.delete_webhook)
        self._announce(me, "polling")
        offset = None
        while True:
            updates = await self._api.updates(offset)
            self._accept(updates)
            offset = updates[-1]["update_id"] + 1 if updates else None

    async def _listen(self, me: User) -> None:
        options, api, url = self._options, self._api, self._options.webhook_url or ""
        host, port = options.webhook_host, options.webhook_port
        with webhook.listening(host, port, self._secret, self._accept):
            # With more connections than one, Telegram promises no order.
            await api.call(
                lambda: api.bot.set_webhook(
                    url, max_connections=1, allowed_updates=UPDATE_KINDS, secret_token=self._secret
                )
            )
            self._announce(me, f"listening on {host}:{port}")
            # Nothing else would reveal a revoked token, a rival or a broken proxy: updates stop.
            reported = None
            while True:
                await asyncio.sleep(options.timeout_seconds)
                info = await api.call(api.bot.get_webhook_info)
                if info.url != url:
                    raise second_instance()
                if info.pending_update_count and info.last_error_date != reported:
                    reported = info.last_error_date
                    log.warning("Telegram cannot reach the webhook: %s", info.last_error_message)

    def _announce(self, me: User, mode: str) -> None:
        guests, hours = Guests(self._service.store), self._options.invite_hours
        guests.name_bot(me.username or "")
        lines = []
        if self._options.public:
            lines.append("The bot is public: anyone may talk to it, in any chat.")
        else:
            lines.append(f"The bot is private. This link admits whoever opens it in {hours:g} h:")
            lines.append(f"  {guests.invite(hours)}")
        if not me.can_read_all_group_messages:
            lines.append(
                "Group privacy mode is on, so in groups the bot gets commands and replies but "
                "usually not mentions. /setprivacy at @BotFather turns it off."
            )
        lines.append(f"@{me.username} is {mode}, with {self._service.engine.responder.name}.")
        print("\n".join(lines), flush=True)

    async def _set_menu(self) -> None:
        menu = [(name, each.summary) for name, each in commands.listed(operator=False).items()]
        try:
            await self._api.call(lambda: self._api.bot.set_my_commands(menu))
        except (BadRequest, Forbidden) as error:
            log.warning("The command menu was not set: %s", error)

    async def _keep_tidy(self) -> None:
        while True:
            await asyncio.sleep(min(_TIDY_SECONDS, self._options.expire_days * 86_400))
            await self._tidy()

    async def _tidy(self) -> None:
        seconds = self._options.expire_days * 86_400
        Inbox(self._service.store).prune(seconds)
        if self._service.store.expire(seconds):
            try:
                await self._service.scrub()
            except UserError as error:
                log.warning("Expired conversations are deleted. %s", error)
