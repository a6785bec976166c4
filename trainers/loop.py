"""The training loop: when to step, log, validate, save and stop."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from chinwag.core.progress import progress_bar
from chinwag.trainers.batches import plan_epoch
from chinwag.trainers.keeper import Keeper
from chinwag.trainers.learner import Learner
from chinwag.trainers.prepare import Data
from chinwag.trainers.state import State

_LOG_STEPS = 20


class Diverged(Exception):
    """The loss or the gradient is no longer finite."""


class Loop:
    """`keeper` is the leader's alone."""

    def __init__(self, learner: Learner, data: Data, state: State, keeper: Keeper | None) -> None:
        self.learner, self.data, self.state, self.keeper = learner, data, state, keeper
        self.options, self.ranks = learner.options, learner.ranks
        self._plan = plan_epoch(data, self.options, state.seed, state.epoch)
        self._sums: dict[str, Tensor] = {}
        self._logged_tokens = state.tokens

    def run(self) -> bool:
        """Train to the end of the budget. False if a signal stopped it first."""
        state, options, keeper = self.state, self.options, self.keeper
        began, saved_at = time.monotonic() - state.elapsed, state.elapsed
        with _interruptions() as interrupted, progress_bar("Training", self.ranks.leads) as bar:
            if keeper and state.pretrained and state.best is None:
                keeper.validate(state)  # so that the best is never worse than the start
            while state.progress(options) < 1 and not self._out_of_patience():
                started = time.monotonic()
                self._step()
                state.elapsed, stopping = self.ranks.greatest(
                    time.monotonic() - began, interrupted.is_set()
                )
                progress = state.progress(options)
                validating = int(progress * options.validations) > int(
                    state.validated * options.validations
                )
                saving = state.elapsed - saved_at >= options.checkpoint_seconds
                saving = saving or validating or bool(stopping) or progress == 1
                logging = saving or state.step == 1 or state.step % _LOG_STEPS == 0
                means = self._means() if logging else None
                state.seconds += time.monotonic() - started
                if keeper and means:
                    self._show(bar, means)
                    keeper.log(state, means)
                if validating or progress == 1:
                    state.validated = progress
                    if keeper:
                        keeper.validate(state)
                if saving:
                    saved_at = state.elapsed
                    if keeper:
                        keeper.save(self.learner.checkpoint(state))
                if stopping and progress < 1:
                    return False
        return True

    def _step(self) -> None:
        state = self.state
        rows = self._plan[state.batch]
        for name, value in self.learner.step(self.data.train, rows, state).items():
            self._sums[name] = self._sums.get(name, 0) + value
        state.step += 1
        state.batch += 1
        state.tokens += int(self.data.train.sizes[rows].sum())
        state.epochs = state.epoch + state.batch / len(self._plan)
        if state.batch == len(self._plan):
            state.epoch, state.batch = state.epoch + 1, 0
            self._plan = plan_epoch(self.data, self.options, state.seed, state.epoch)

    def _means(self) -> dict[str, float]:
        """Each loss per token since the last row. This is where the host waits for the device."""
        totals = self.ranks.total(torch.stack(list(self._sums.values()))).tolist()
        tokens = self.state.tokens - self._logged_tokens
        means = {name: total / tokens for name, total in zip(self._sums, totals, strict=True)}
        self._sums, self._logged_tokens = {}, self.state.tokens
        if not all(map(math.isfinite, totals)):
            raise Diverged
        return means

    def _out_of_patience(self) -> bool:
        patience = 0 if self.state.steps else self.options.patience
        return bool(self.ranks.greatest(0 < patience <= self.state.stale)[0])

    def _show(self, bar: Callable[..., None], means: dict[str, float]) -> None:
        state = self.state
        rate = state.tokens / state.seconds
        bar(state.progress(self.options), 1, f"loss {means['loss']:.2f}, {rate:,.0f} tokens/s")


@contextmanager
def _interruptions() -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM set an event, so that the step in hand can be finished and saved."""
    event = threading.Event()
    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.signal(number, lambda *_: event.set()) for number in numbers}
    try:
        yield event
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
