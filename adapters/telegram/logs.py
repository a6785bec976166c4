"""Logging that never shows a secret or a message."""

import logging
import traceback
from collections.abc import Sequence
from typing import Any

from chinwag.core.text import printable


def redact(text: str, secrets: Sequence[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "***")
    return text


def start_logging(level: str, secrets: Sequence[str]) -> None:
    make_record = logging.getLogRecordFactory()

    # Cleaned as they are made, records are safe in any handler, even one that a plugin adds.
    def make_clean_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        text = record.getMessage()
        if record.exc_info:
            text += "\n" + "".join(traceback.format_exception(*record.exc_info)).rstrip()
        record.msg, record.args, record.exc_info = printable(redact(text, secrets)), None, None
        return record

    logging.setLogRecordFactory(make_clean_record)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("chinwag").setLevel(level.upper())
    logging.getLogger("httpx").setLevel(logging.INFO if level == "debug" else logging.WARNING)
    # The library logs whole requests and responses, with the messages in them.
    logging.getLogger("telegram").setLevel(logging.CRITICAL + 1)
