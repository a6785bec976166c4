"""Tokenizers."""

from chinwag.core import hookimpl


@hookimpl
def register_tokenizers() -> dict[str, str]:
    return {
        "subwords": f"{__name__}.subwords:Subwords",
        "words": f"{__name__}.words:Words",
    }
