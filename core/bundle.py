"""A whole model, with its recipe, tokenizers, topics and network, to and from its folder."""

from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch

from chinwag.core.codec import Codec
from chinwag.core.errors import UserError
from chinwag.core.files import write_file, write_folder
from chinwag.core.folder import WEIGHTS, ModelFolder, Origin, with_manifest
from chinwag.core.model import Model
from chinwag.core.recipe import Recipe, build_recipe
from chinwag.core.registry import Registry
from chinwag.core.tokenizer import Fitted
from chinwag.core.wiring import Tables


@dataclass(frozen=True)
class Bundle:
    recipe: Recipe
    codec: Codec
    model: Model

    @classmethod
    def load(cls, folder: ModelFolder, recipe: Recipe | None = None) -> "Bundle":
        """On the CPU, in evaluation mode. `recipe` stands in for the folder's own."""
        recipe = recipe or build_recipe([folder.manifest.recipe], folder.registry)
        source = target = folder.fitted("tokenizer", recipe.tokenizer, "tokenizer")
        if recipe.data.separate_vocabularies:
            source = folder.fitted("tokenizer", recipe.tokenizer, "source")
        topics = folder.fitted("topics", recipe.topics, "topics") if recipe.topics else None
        codec = Codec(recipe.data, source, target, topics)
        # Building draws random numbers, which are not ours to take from the caller's stream.
        with torch.random.fork_rng(devices=[]), torch.device("cpu"):
            model = Model(recipe, Tables.of(codec), folder.registry)
        try:
            weights = safetensors.torch.load(folder.read(WEIGHTS))
        except safetensors.SafetensorError:
            raise folder.damaged(WEIGHTS, "is truncated or altered") from None
        try:
            model.load_state_dict(weights)
        except RuntimeError as error:
            detail = str(error).splitlines()[1].strip()[:200]
            raise UserError(f"The weights of {folder.name} do not fit: {detail}") from None
        return cls(recipe, codec, model.eval())

    def save(self, path: Path, registry: Registry, seed: int, data_hash: str) -> None:
        """Write a new folder, atomically."""
        codec = self.codec
        fitted: dict[str, Fitted | None] = {
            "tokenizer": codec.target,
            "source": None if codec.source is codec.target else codec.source,
            "topics": codec.topics,
        }
        files = {
            f"{role}.{name}": data
            for role, part in fitted.items()
            if part is not None
            for name, data in part.save().items()
        }
        used = [(kind, part["use"]) for kind, _, part in self.recipe.parts()]
        if self.recipe.decoding.reranker != "none":
            used.append(("reranker", self.recipe.decoding.reranker))
        entries = [registry.entry(*each) for each in dict.fromkeys(used)]
        files = with_manifest(
            files,
            recipe=self.recipe.model_dump(mode="json"),
            components=[
                Origin(kind=each.kind, name=each.name, package=each.package, version=each.version)
                for each in entries
            ],
            seed=seed,
            data_hash=data_hash,
        )
        write_folder(path, files | {WEIGHTS: self._weights()})

    def update(self, path: Path) -> None:
        """Replace the weights in a folder that `save` wrote, atomically."""
        write_file(path / WEIGHTS, self._weights())

    def _weights(self) -> bytes:
        dtype = getattr(torch, self.recipe.train.save_as)
        return safetensors.torch.save(
            {
                name: tensor.to("cpu", dtype if tensor.is_floating_point() else None, copy=True)
                for name, tensor in self.model.state_dict().items()
            }
        )
