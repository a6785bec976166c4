"""`chinwag topics`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chinwag.core import UserError
from chinwag.core.cli import ModelOption, SeedOption
from chinwag.core.corpus_flags import ReadOptions, reads_corpus
from chinwag.core.progress import progress_bar
from chinwag.core.text import printable

if TYPE_CHECKING:
    from chinwag.core.registry import Registry
    from chinwag.core.topics import TopicProvider


@reads_corpus
def topics(
    ctx: typer.Context,
    reading: ReadOptions,
    data: Annotated[
        list[Path] | None, typer.Argument(metavar="DATA", help="A corpus to fit topics to.")
    ] = None,
    model: ModelOption = None,
    count: Annotated[
        int | None, typer.Option("--topics", metavar="K", help="Topics to fit. [default: 50]")
    ] = None,
    sweeps: Annotated[
        int | None, typer.Option(metavar="N", help="Gibbs sweeps. [default: 60]")
    ] = None,
    seed: SeedOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show a model's topics, or fit and show a corpus's."""
    registry = ctx.obj.registry
    given = {"topics": count, "sweeps": sweeps}
    options = {name: value for name, value in given.items() if value is not None}
    if data and model:
        raise UserError("Give DATA to fit new topics, or --model to show a model's, but not both.")
    if data:
        provider = _fit(data, reading, options, seed or 0, registry)
    elif options:
        raise UserError("--topics and --sweeps are for fitting: give DATA as well.")
    else:
        provider = _load(model or ctx.obj.settings.chat.model, registry)
    found = provider.describe()
    if as_json:
        print(json.dumps({"tokens": provider.tokens, "topics": [t._asdict() for t in found]}))
        return
    print("topic   share  words")
    for topic in found:
        if topic.share:
            print(printable(f"{topic.number:5}  {topic.share:6.1%}  {' '.join(topic.words)}"))
    if empty := sum(not topic.share for topic in found):
        print(f"Empty topics, not shown: {empty}.")


def _fit(
    data: list[Path], reading: ReadOptions, options: dict[str, Any], seed: int, registry: "Registry"
) -> "TopicProvider":
    from chinwag.core.corpus import load_corpus
    from chinwag.core.options import validate
    from chinwag.plugins.topics.twitter_lda import TwitterLDA

    provider = TwitterLDA(validate(TwitterLDA.Options, options))
    conversations = load_corpus(data, registry, reading).conversations
    with progress_bar("Fitting topics") as progress:
        provider.fit([conversation.turns for conversation in conversations], seed, progress)
    return provider


def _load(model: str | None, registry: "Registry") -> "TopicProvider":
    from chinwag.core.engine import DEFAULT_MODEL
    from chinwag.core.folder import ModelFolder

    folder = ModelFolder(model or DEFAULT_MODEL, registry)
    if (part := folder.manifest.recipe.get("topics")) is None:
        raise UserError(f"The model {folder.name} has no topics: its recipe uses none.")
    return folder.fitted("topics", part, "topics")
