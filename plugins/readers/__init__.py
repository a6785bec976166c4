"""The built-in corpus formats."""

from chinwag.core import hookimpl

_READERS = {
    "jsonl": "native:NativeReader",
}


@hookimpl
def register_readers() -> dict[str, str]:
    return {name: f"{__name__}.{reference}" for name, reference in _READERS.items()}
