"""The built-in corpus formats."""

from chinwag.core import hookimpl

_READERS = {
    "chatterbot": "chatterbot:ChatterBotReader",
    "convokit": "convokit:ConvoKitReader",
    "cornell": "cornell:CornellReader",
    "csv": "table:TableReader",
    "dailydialog": "dailydialog:DailyDialogReader",
    "fbdialog": "parlai:FbDialogReader",
    "jsonl": "native:NativeReader",
    "lccc": "weibo:LcccReader",
    "openai": "assistants:OpenAIReader",
    "parallel": "weibo:ParallelReader",
    "parlai": "parlai:ParlAIReader",
    "sharegpt": "assistants:ShareGPTReader",
    "telegram": "telegram:TelegramReader",
    "text": "plain:PlainReader",
    "tsv": "table:TableReader",
    "whatsapp": "whatsapp:WhatsAppReader",
}


@hookimpl
def register_readers() -> dict[str, str]:
    return {name: f"{__name__}.{reference}" for name, reference in _READERS.items()}
