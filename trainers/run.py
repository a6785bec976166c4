"""A run's folder: the best model so far, the latest checkpoint, and the metrics."""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import filelock
import safetensors.torch
from torch import Tensor

from chinwag.core import UserError
from chinwag.core.files import write_file
from chinwag.core.folder import BEST
from chinwag.trainers.request import Request
from chinwag.trainers.state import Checkpoint, State

FORMAT = 1
CHECKPOINT = "checkpoint.safetensors"
METRICS = "metrics.jsonl"
_TENSORBOARD, _LOCK = "tensorboard", ".lock"


class Run:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.best = path / BEST
        self._checkpoint, self._metrics = path / CHECKPOINT, path / METRICS
        self._board: Any = None

    @contextmanager
    def claimed(self, request: Request) -> Iterator[None]:
        """Hold the folder, if the request may use it. A new one that stays empty is removed."""
        path, is_new = self.path, not self.path.exists()
        if is_new and request.resume:
            raise UserError(f"There is no run to resume: {path} does not exist.")
        self._check(request)
        if request.tensorboard:
            _summary_writer()
        with ExitStack() as stack:
            try:
                path.mkdir(parents=True, exist_ok=True)
                stack.callback(self._release, is_new)
                stack.enter_context(filelock.FileLock(path / _LOCK, timeout=0))
            except filelock.Timeout:
                stack.pop_all()
                raise UserError(f"Another process is training in {path}.") from None
            except OSError as error:
                raise UserError(f"Cannot write to {path}: {error.strerror}.") from None
            yield

    def _check(self, request: Request) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise UserError(f"{self.path} is a file. Give --out a new folder.")
        names = {entry.name for entry in self.path.glob("[!.]*")}
        if not names or (CHECKPOINT in names and (request.resume or request.overwrite)):
            return
        if CHECKPOINT in names:
            raise UserError(
                f"{self.path} already holds a run. "
                "Add --resume to go on with it or --overwrite to replace it, or give another --out."
            )
        # A run that was killed as it began has its empty metrics and a model with no training.
        unbegun = METRICS in names and not self._metrics.stat().st_size
        if not (unbegun and names <= {BEST, METRICS}):
            raise UserError(
                f"{self.path} is not empty and has no {CHECKPOINT}. Give another --out."
            )

    def _release(self, is_new: bool) -> None:
        if self._board is not None:
            self._board.close()
        (self.path / _LOCK).unlink(missing_ok=True)
        if is_new and not any(self.path.iterdir()):
            self.path.rmdir()

    def clear(self) -> None:
        """Make way for a new run, leaving any files that are not a run's."""
        self._metrics.write_bytes(b"")
        self._checkpoint.unlink(missing_ok=True)
        for folder in (self.best, self.path / _TENSORBOARD):
            shutil.rmtree(folder, ignore_errors=True)

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        checkpoint.state.metrics_size = self._metrics.stat().st_size
        tensors = {f"model/{name}": tensor for name, tensor in checkpoint.weights.items()}
        for index, entries in checkpoint.optimiser.items():
            tensors |= {f"{index}/{name}": tensor for name, tensor in entries.items()}
        tensors = {name: tensor.to("cpu").contiguous() for name, tensor in tensors.items()}
        about = {"format": str(FORMAT), "state": json.dumps(asdict(checkpoint.state))}
        write_file(self._checkpoint, safetensors.torch.save(tensors, about))

    def read_checkpoint(self) -> Checkpoint | None:
        if not self._checkpoint.exists():
            return None
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        try:
            with safetensors.safe_open(self._checkpoint, "pt") as file:
                about = file.metadata()
                if (found := int(about["format"])) > FORMAT:
                    raise UserError(
                        f"The run {self.path} has format {found}, newer than this release's "
                        f"{FORMAT}. Upgrade chinwag to resume it."
                    )
                for key in file.keys():  # noqa: SIM118
                    group, _, name = key.partition("/")
                    groups[group][name] = file.get_tensor(key).clone()
            state = State(**json.loads(about["state"]))
        except (safetensors.SafetensorError, KeyError, TypeError):
            raise UserError(
                f"{self._checkpoint} is damaged, so the run cannot be resumed. "
                f"A new run can start from its best model, with --from {self.path}."
            ) from None
        weights = groups.pop("model")
        return Checkpoint(state, weights, {int(index): each for index, each in groups.items()})

    def open_metrics(self, state: State, tensorboard: bool) -> None:
        """Drop the rows that were written after the checkpoint: those steps will be done again."""
        self._metrics.touch()
        os.truncate(self._metrics, min(state.metrics_size, self._metrics.stat().st_size))
        if tensorboard:
            self._board = _summary_writer()(self.path / _TENSORBOARD, purge_step=state.step + 1)

    def log(self, row: dict[str, Any]) -> None:
        with self._metrics.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
        if self._board is not None:
            group = "validation" if "validation" in row else "train"
            for name, value in row.get("validation", row).items():
                if name != "step":
                    self._board.add_scalar(f"{group}/{name}", value, row["step"])


def _summary_writer() -> Any:
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError:
        raise UserError("--tensorboard needs that package: pip install tensorboard") from None
    return SummaryWriter
