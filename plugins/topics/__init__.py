"""Topic providers, and the command that shows topics."""

from chinwag.core import hookimpl


@hookimpl
def register_topic_providers() -> dict[str, str]:
    return {"twitter-lda": f"{__name__}.twitter_lda:TwitterLDA"}


@hookimpl
def register_commands() -> dict[str, str]:
    return {"topics": f"{__name__}.command:topics"}
