"""`chinwag plugins`: lists what is installed, and writes new plugin packages."""

from chinwag.core import hookimpl


@hookimpl
def register_commands() -> dict[str, str]:
    return {"plugins": f"{__name__}.command:plugins"}
