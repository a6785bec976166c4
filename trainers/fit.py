"""A training run from end to end."""

import shlex
from contextlib import ExitStack

from chinwag.core.model import Model
from chinwag.core.progress import say
from chinwag.core.recipe import Recipe
from chinwag.core.registry import Registry
from chinwag.core.wiring import Tables
from chinwag.trainers.keeper import Keeper
from chinwag.trainers.learner import Learner
from chinwag.trainers.loop import Diverged, Loop
from chinwag.trainers.prepare import Data
from chinwag.trainers.ranks import join_ranks
from chinwag.trainers.request import Request
from chinwag.trainers.run import Run
from chinwag.trainers.start import begin
from chinwag.trainers.state import Checkpoint


def fit(request: Request, registry: Registry) -> bool:
    """Whether the run reached its end."""
    run, keeper = Run(request.out), None
    with join_ranks(request.device) as ranks, ExitStack() as stack:

        def prepare() -> tuple[Recipe, Tables, Data, Checkpoint]:
            nonlocal keeper
            stack.enter_context(run.claimed(request))
            start = begin(request, run, registry)
            run.open_metrics(start.checkpoint.state, request.tensorboard)
            keeper = Keeper(run, start, registry)
            return start.bundle.recipe, Tables.of(start.bundle.codec), start.data, start.checkpoint

        recipe, tables, data, checkpoint = ranks.from_leader(prepare)
        model = keeper.start.bundle.model if keeper else Model(recipe, tables, registry)
        learner, state = Learner(model, recipe.train, checkpoint, ranks), checkpoint.state
        tell = say if ranks.leads else lambda _: None
        tell(_introduction(recipe, learner, data, state.step))
        try:
            finished = Loop(learner, data, state, keeper).run()
        except Diverged:
            tell(
                f"The loss is no longer finite, at step {state.step:,}. The last good checkpoint "
                "is kept. Start again with a lower --set train.learning_rate."
            )
            return False
        except OSError as error:
            tell(
                f"Cannot write to {run.path}: {error.strerror}. The last good checkpoint is kept. "
                "Mend that, and run the same command with --resume."
            )
            return False
    if not finished:
        tell(f"Stopped and saved at step {state.step:,}. Run the same command with --resume.")
        return False
    early = " Validation had stopped improving." if state.progress(recipe.train) < 1 else ""
    tell(
        f"Finished after {state.step:,} steps ({state.epochs:.1f} epochs, "
        f"{state.tokens / state.seconds:,.0f} tokens/s).{early} "
        f"The best model is that of step {state.best_step:,}. Talk to it:\n"
        f"    chinwag chat --model {shlex.quote(str(run.path))}"
    )
    return True


def _introduction(recipe: Recipe, learner: Learner, data: Data, step: int) -> str:
    parameters = sum(each.numel() for each in learner.model.parameters())
    ranks = learner.ranks
    return (
        f"Training {recipe.name} ({parameters / 1e6:.1f}M parameters) on {ranks.device}"
        f"{f' in {ranks.count} processes' if ranks.count > 1 else ''}"
        f", in {'bfloat16' if learner.bfloat16 else 'float32'}"
        f"{f', from step {step:,}' if step else ''}: {data.train.sizes.sum():,} target tokens, "
        f"and {data.validation.sizes.sum():,} held out."
    )
