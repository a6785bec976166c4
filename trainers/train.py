"""Train a model on a corpus.

    python trainers/train.py dialogues.jsonl --out runs/mine --minutes 10
    torchrun --nproc-per-node 2 trainers/train.py dialogues.jsonl --out runs/mine

`chinwag train` is the same command.
"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from chinwag.core.cli import SeedOption, main
from chinwag.core.corpus_flags import ReadOptions, reads_corpus


@reads_corpus
def train(
    ctx: typer.Context,
    reading: ReadOptions,
    data: Annotated[list[Path], typer.Argument(metavar="DATA", help="Files or folders.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run's folder.")],
    recipe: Annotated[
        str | None,
        typer.Option(metavar="R", help="chat, taja, vhcra, a plugin's recipe or a .toml file."),
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="small|paper", help="[default: small]")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help='Fine-tune this, or "bundled".')
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in DIR.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the run in DIR.")] = False,
    minutes: Annotated[
        float | None, typer.Option(metavar="N", help="Fit the whole schedule into this time.")
    ] = None,
    steps: Annotated[int | None, typer.Option(metavar="N", min=1, help="Steps in all.")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe: model.hidden=128."),
    ] = None,
    weights: Annotated[
        str | None,
        typer.Option(metavar="W,W...", help="For each DATA, how often an epoch goes through it."),
    ] = None,
    device: Annotated[str, typer.Option(metavar="D", help="auto, cpu, cuda or cuda:N.")] = "auto",
    seed: SeedOption = None,
    tensorboard: Annotated[
        bool, typer.Option("--tensorboard", help="Also log to DIR/tensorboard.")
    ] = False,
) -> None:
    """Train a model on your conversations."""
    from chinwag.trainers.request import Request, parse_weights

    request = Request(
        data=data,
        out=out,
        reading=reading,
        weights=parse_weights(weights, len(data)),
        recipe=recipe,
        size=size,
        changes=changes or [],
        start=start,
        resume=resume,
        overwrite=overwrite,
        minutes=minutes,
        steps=steps,
        device=device,
        seed=seed,
        tensorboard=tensorboard,
    )

    from chinwag.trainers.fit import fit

    if not fit(request, ctx.obj.registry):
        raise typer.Exit(1)


if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
