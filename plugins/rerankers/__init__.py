"""Rerankers."""

from chinwag.core import hookimpl


@hookimpl
def register_rerankers() -> dict[str, str]:
    return {
        "anti-lm": f"{__name__}.anti_lm:anti_lm",
    }
