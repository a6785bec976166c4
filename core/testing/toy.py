"""A toy corpus that any working model learns in seconds."""

import json
from itertools import product

_THEMES = {
    "food": ["soup", "rice", "bread", "cake"],
    "pets": ["cats", "dogs", "birds", "mice"],
    "sport": ["golf", "tennis", "rugby", "darts"],
}


def conversations() -> list[list[str]]:
    """The last turn names the theme of the first."""
    return [
        [f"I {verb} {thing}.", question, "Yes.", f"Then let us talk about {theme}!"]
        for theme, things in _THEMES.items()
        for thing, verb, question in product(things, ["like", "love"], ["Really?", "Do you?"])
    ]


def jsonl() -> str:
    return "".join(json.dumps({"turns": turns}) + "\n" for turns in conversations())
