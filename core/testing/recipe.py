"""Checks a recipe from end to end, with the real commands."""

import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from chinwag.core.cli import main
from chinwag.core.engine import Engine
from chinwag.core.testing.checks import require, run_checks
from chinwag.core.testing.toy import conversations, jsonl


def check_recipe(
    recipe: str, /, *changes: str, plugins: Sequence[str | os.PathLike[str]] = (), steps: int = 2
) -> Engine:
    """Train on the toy corpus, load the model and reply. Returns its engine, for further tests.

    `changes` are as for `--set`, and `plugins` as for `--plugin`.
    """
    engine: Engine

    def training() -> None:
        """Follow the message that was printed on standard error."""
        nonlocal engine
        data, out = Path(scratch, "toy.jsonl"), Path(scratch, "run")
        data.write_text(jsonl())
        flags = {"out": out, "recipe": recipe, "steps": steps, "device": "cpu", "seed": 0}
        arguments = [f"--{flag}={value}" for flag, value in flags.items()]
        arguments += [f"--set={each}" for each in changes]
        try:
            main(["train", str(data), *arguments, *(f"--plugin={each}" for each in plugins)])
        except SystemExit as stop:
            require(not stop.code, "`chinwag train` failed.")
        engine = Engine.load(out, device="cpu", plugins=plugins)

    def replying() -> None:
        """Run each component's own check, the decoder's first."""
        histories = [turns[:length] for length, turns in enumerate(conversations()[:3], 1)]
        replies = engine.reply_batch(histories, strategy="beam", max_tokens=8, filters=False)
        require(all(reply.log_prob < 0 for reply in replies), "Search found no reply.")

    with TemporaryDirectory() as scratch:
        run_checks(recipe, training, replying)
    return engine
