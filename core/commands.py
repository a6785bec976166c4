"""The chat commands, written once for every adapter. Importing them loads nothing heavy."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Literal

from chinwag.core.errors import UserError, suggest
from chinwag.core.explain import Explanation
from chinwag.core.store import Conversation, Exchange

if TYPE_CHECKING:
    from chinwag.core.service import Service

_COMMAND = re.compile(r"/([A-Za-z]\w*)(?:\s+(.*))?", re.ASCII | re.DOTALL)
_HISTORY = 10
_LONGEST_HISTORY = 100
_REJECTED = 30


@dataclass(frozen=True)
class Answer:
    """What to show for one message."""

    text: str
    """Plain text, never empty. It says all there is to say: the other fields are for styling."""
    kind: Literal["reply", "notice", "refusal", "failure"] = "notice"
    """The model's reply, a command's result, the user's mistake, or the model's failure."""
    explanation: Explanation | None = None
    """Set by `/why`."""
    change: Callable[[], object] | None = field(default=None, repr=False, compare=False)
    """What the service writes to the store before it returns this answer."""


@dataclass(frozen=True)
class Call:
    """One use of a command."""

    service: Service
    conversation: Conversation
    argument: str
    operator: bool

    def last(self) -> Exchange:
        for exchange in self.service.store.recent(self.conversation, 1):
            return exchange
        raise UserError("There is no reply yet. Say something first.")


@dataclass(frozen=True)
class Command:
    run: Callable[[Call], Awaitable[Answer]]
    summary: str
    arguments: str = ""
    operator_only: bool = False
    listed: bool = True


def parse(text: str) -> tuple[str, str] | None:
    """The name and argument of a command, or None for an ordinary message."""
    match = _COMMAND.fullmatch(text.strip())
    return (match[1].lower(), match[2] or "") if match else None


def listed(operator: bool) -> dict[str, Command]:
    return {
        name: command
        for name, command in COMMANDS.items()
        if command.listed and (operator or not command.operator_only)
    }


def usage(name: str) -> str:
    return f"/{name} {COMMANDS[name].arguments}".strip()


async def run(service: Service, conversation: Conversation, text: str, operator: bool) -> Answer:
    name, argument = parse(text) or ("chat", text.strip())
    command = COMMANDS.get(name)
    if command is None:
        hint = suggest(f"/{name[:40]}", [f"/{known}" for known in listed(operator)])
        raise UserError(f"Unknown command /{name[:40]}. {hint}")
    if command.operator_only and not operator:
        raise UserError(f"Only the bot's operator can use /{name}.")
    if argument and command.listed and not command.arguments:
        raise UserError(f"/{name} takes nothing after it.")
    return await command.run(Call(service, conversation, argument, operator))


async def _chat(call: Call) -> Answer:
    if not call.argument:
        raise UserError("Add a message, as in: /chat Hello!")
    service = call.service
    reply = await service.reply([*service.turns(call.conversation), call.argument])
    exchange = Exchange(call.argument, reply.text, {"why": asdict(Explanation.of(reply))})
    return Answer(
        reply.text, "reply", change=lambda: service.store.add(call.conversation, exchange)
    )


async def _retry(call: Call) -> Answer:
    service, old = call.service, call.last()
    rejected = [*service.store.details(old).get("rejected", []), old.reply][-_REJECTED:]
    reply = await service.reply(service.turns(call.conversation)[:-1], avoid=rejected)
    details = {"why": asdict(Explanation.of(reply)), "rejected": rejected}
    new = Exchange(old.message, reply.text, details)
    return Answer(reply.text, "reply", change=lambda: service.store.replace(old, new))


async def _undo(call: Call) -> Answer:
    store = call.service.store
    if store.is_empty(call.conversation):
        raise UserError("There is nothing to undo.")
    last = store.recent(call.conversation, 1)
    text = f"Took back: {last[0].message}" if last else "The conversation is back as it was."
    return Answer(text, change=lambda: store.undo(call.conversation))


async def _reset(call: Call) -> Answer:
    store = call.service.store
    if not store.recent(call.conversation, 1):
        return Answer("This is already a new conversation.")
    return Answer(
        "Started a new conversation. /undo goes back to the old one.",
        change=lambda: store.reset(call.conversation),
    )


async def _forget(call: Call) -> Answer:
    # Not left to `change`: the answer must not be recorded until the bytes are gone.
    call.service.store.erase(call.conversation.chat)
    await call.service.scrub()
    return Answer("Erased everything that was stored of this chat's messages.")


async def _history(call: Call) -> Answer:
    count = call.argument or str(_HISTORY)
    if not re.fullmatch("[0-9]{1,3}", count) or not 1 <= int(count) <= _LONGEST_HISTORY:
        raise UserError(f"Give a number from 1 to {_LONGEST_HISTORY}, as in: /history 20")
    exchanges = call.service.store.recent(call.conversation, int(count))
    lines = [f"you: {each.message}\nbot: {each.reply}" for each in exchanges]
    return Answer("\n".join(lines) or "Nothing has been said yet.")


async def _why(call: Call) -> Answer:
    why = call.service.store.details(call.last()).get("why")
    if why is None:
        raise UserError("No explanation was stored with the last reply.")
    explanation = Explanation(**why)
    return Answer(explanation.plain(), explanation=explanation)


async def _set(call: Call) -> Answer:
    service = call.service
    key, value = [*call.argument.replace("=", " ", 1).split(maxsplit=1), "", ""][:2]
    values = service.decoding()
    if key and key not in values:
        raise UserError(f"Unknown option {key!r}. {suggest(key, values)}")
    if value:
        service.set_option(key, None if value == "default" else value)
        values = service.decoding()
    shown = {name: str(v).lower() if isinstance(v, bool) else v for name, v in values.items()}
    return Answer("\n".join(f"{name} = {shown[name]}" for name in ([key] if key else shown)))


async def _model(call: Call) -> Answer:
    if call.argument:
        await call.service.switch_model(call.argument)
    return Answer(f"The model is {call.service.engine.responder.name}.")


async def _help(call: Call) -> Answer:
    lines = [f"{usage(name)} – {each.summary}" for name, each in listed(call.operator).items()]
    return Answer("\n".join(lines))


async def _start(call: Call) -> Answer:
    return Answer("Hello! I am a chatbot. Say anything to begin, or /help for the commands.")


COMMANDS = {
    "help": Command(_help, "List the commands"),
    "retry": Command(_retry, "Give another reply to the last message"),
    "undo": Command(_undo, "Take back the last message and its reply"),
    "why": Command(_why, "Explain the last reply"),
    "history": Command(_history, "Show the last exchanges", "[N]"),
    "reset": Command(_reset, "Start a new conversation"),
    "forget": Command(_forget, "Erase what is stored of this chat, for good"),
    "chat": Command(_chat, "Say something, even if it starts with a slash", "TEXT"),
    "set": Command(_set, "Show or change decoding options", "[KEY [VALUE]]", operator_only=True),
    "model": Command(_model, "Show or change the model", "[M]", operator_only=True),
    "start": Command(_start, "Say hello", listed=False),
}
