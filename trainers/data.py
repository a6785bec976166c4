"""`chinwag data`: shows what would be trained on."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from chinwag.core.corpus_flags import ReadOptions, reads_corpus
from chinwag.core.text import printable


@reads_corpus
def data(
    ctx: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="DATA", help="Files, folders or zip archives.")
    ],
    dump: Annotated[
        bool, typer.Option("--dump", help="Print each conversation as a line of JSON.")
    ] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Show what would be trained on: formats, counts, samples, and what is left out."""
    from chinwag.core.corpus import load_corpus

    corpus = load_corpus(paths, ctx.obj.registry, reading)
    if not dump:
        print(corpus.summary())
        return
    for conversation in corpus.conversations:
        record: dict[str, object] = {"turns": conversation.turns}
        if conversation.learn:
            record["learn"] = conversation.learn
        # A dump is UTF-8 whatever the locale, so that it can be read back.
        sys.stdout.buffer.write(f"{json.dumps(record, ensure_ascii=False)}\n".encode())
    sys.stdout.flush()
    for line in corpus.report.losses():
        print(printable(line), file=sys.stderr)
