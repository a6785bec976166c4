"""The error that users are meant to read."""

from collections.abc import Iterable


class UserError(ValueError):
    """A mistake in the user's input. The command line prints it and exits with status 2."""


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    from difflib import get_close_matches

    names = sorted(known)
    if near := get_close_matches(wrong, names, n=1):
        return f"Did you mean {near[0]!r}?"
    return f"Choose from: {', '.join(names)}." if names else "There are none."
