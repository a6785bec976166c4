"""The leader's part of the loop: the metrics, validation, the best model and checkpoints."""

from chinwag.core.assembled import AssembledResponder
from chinwag.core.engine import Engine
from chinwag.core.progress import say
from chinwag.core.registry import Registry
from chinwag.trainers.run import Run
from chinwag.trainers.start import Start
from chinwag.trainers.state import Checkpoint, State
from chinwag.trainers.validation import describe, evaluate


class Keeper:
    def __init__(self, run: Run, start: Start, registry: Registry) -> None:
        self.run, self.start = run, start
        self.options = start.bundle.recipe.train
        self._engine = Engine(AssembledResponder(start.bundle, str(run.path)), registry)

    def log(self, state: State, means: dict[str, float]) -> None:
        row = {"step": state.step, **means, "tokens": state.tokens, "seconds": state.seconds}
        row |= {"epochs": state.epochs, "learning_rate": state.learning_rate(self.options)}
        for name in means:
            if name.startswith("kl_"):
                row[f"{name}_weight"] = state.loss_weight(name, self.options)
        self.run.log(row)

    def validate(self, state: State) -> None:
        bundle = self.start.bundle
        scores = evaluate(bundle.model, self.start.data.validation, self.options.validation_tokens)
        self.run.log({"step": state.step, "validation": scores})
        improved = state.best is None or scores["nll"] < state.best
        if improved:
            bundle.update(self.run.best)
            state.best, state.best_step, state.stale = scores["nll"], state.step, 0
        elif all(
            state.loss_weight(name, self.options) >= self.options.loss_weights.get(name, 1)
            for name in scores
        ):
            state.stale += 1  # but not while the KL terms are still being phased in
        progress = state.progress(self.options)
        say(f"Step {state.step:,} ({progress:.0%}): validation {describe(scores)}")
        replies = self._engine.reply_batch(self.start.samples, seed=0)
        for history, reply in zip(self.start.samples, replies, strict=True):
            post = history[-1] if len(history[-1]) <= 60 else f"…{history[-1][-59:]}"
            say(f"    {post}  ->  {reply.text}")

    def save(self, checkpoint: Checkpoint) -> None:
        if checkpoint.state.best is None:  # until the first validation, the latest is the best
            self.start.bundle.update(self.run.best)
        self.run.write_checkpoint(checkpoint)
