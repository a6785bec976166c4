"""Draws `/why`. All text goes in as `Text`, which rich never reads as markup."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from chinwag.core.explain import Explanation
from chinwag.core.text import printable

_SHADES = ("", "black on color(230)", "black on color(222)", "bold black on color(208)")
"""From the least attention to the most. They read on light and dark backgrounds alike."""


def show(why: Explanation) -> None:
    table = Table.grid(padding=(0, 2), pad_edge=True)
    table.add_column(style="cyan", no_wrap=True)
    table.add_column(overflow="fold")

    def row(label: str, text: Text) -> None:
        table.add_row(Text(printable(label)), text)

    row("Reply", _scored(why.text, why.score, "bold"))
    if topic := why.topic_line():
        row("Topic", Text(printable(topic)))
    for memory, items in why.attention.items():
        if not (strongest := printable(why.strongest(memory))):
            continue
        if memory == "topics":  # a list with no order to read in, and the row above has its words
            row("Attended topics", Text(strongest))
        else:
            row(f"Attended {memory}", _shaded(items))
            row("", Text(strongest, "dim"))
    for index, (text, score) in enumerate(why.runners_up):
        row("" if index else "Runners-up", _scored(text, score))
    if not why.runners_up:
        row("Runners-up", Text("none", "dim"))
    Console().print(table)


def _scored(text: str, score: float, style: str = "") -> Text:
    return Text.assemble((printable(text), style), (f"  {score:.2f}", "dim"))


def _shaded(items: list[tuple[str, float]]) -> Text:
    most = max(weight for item, weight in items if item.strip())
    text = Text()
    for item, weight in items:
        shade = sum(weight > most * share for share in (0.15, 0.4, 0.7))
        word = item.lstrip(" ")
        if text.plain[-1:] not in ("", "\n"):
            text.append(item.removesuffix(word))
        text.append(printable(word), _SHADES[shade])
    text.rstrip()
    return text
