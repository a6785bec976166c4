"""Training, and the commands that go with it."""

from chinwag.core import hookimpl


@hookimpl
def register_commands() -> dict[str, str]:
    return {"data": f"{__name__}.data:data", "train": f"{__name__}.train:train"}
