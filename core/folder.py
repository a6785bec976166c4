"""A model's folder: finding it, and reading its manifest and files. Nothing here needs torch."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import StringConstraints

from chinwag.core.errors import UserError
from chinwag.core.options import BaseOptions, validate
from chinwag.core.recipe import Part, component
from chinwag.core.registry import Registry

FORMAT = 1
MANIFEST = "manifest.json"
WEIGHTS = "weights.safetensors"
BEST = "best"
"""The model's folder within a run's."""


class Origin(BaseOptions):
    kind: str
    name: str
    package: str
    version: str


class Manifest(BaseOptions):
    format: int
    recipe: dict[str, Any]
    """With every default filled in."""
    components: list[Origin]
    seed: int
    data_hash: str
    files: dict[Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")], str]
    """The SHA-256 of each fitted component's files. The weights' own header vouches for them."""


class ModelFolder:
    """The model that `--model` means: a folder, a run's best checkpoint, or a registered name."""

    def __init__(self, model: str, registry: Registry) -> None:
        self.registry = registry
        self.name = model
        path, name = Path(model).expanduser(), model.removeprefix("@")
        if name in registry.names("model") and (name != model or not path.is_dir()):
            self.name, path = name, Path(registry.get("model", name))
        elif not path.is_dir():
            problem = "is a file, not a model's folder" if path.exists() else "does not exist"
            raise UserError(f"The model {model} {problem}. Give the --out of `chinwag train`.")
        self.path = path / BEST if (path / BEST).is_dir() else path
        if not (self.path / MANIFEST).is_file():
            raise UserError(f"{model} holds no model: it has no {MANIFEST}.")
        try:
            table = json.loads(self.read(MANIFEST))
            if (found := table["format"]) <= FORMAT:
                self.manifest = validate(Manifest, table)
        except (ValueError, LookupError, TypeError) as error:
            raise self.damaged(MANIFEST, f"cannot be read ({error})") from None
        if found > FORMAT:
            raise UserError(
                f"The model {model} has format {found}, newer than this release's {FORMAT}. "
                "Upgrade chinwag to open it."
            )
        missing = [
            f"the {each.kind} {each.name!r} from {each.package} {each.version}".strip()
            for each in self.manifest.components
            if each.name not in registry.names(each.kind)
        ]
        if missing:
            raise UserError(
                f"The model {model} needs plugins that are not installed: {'; '.join(missing)}. "
                "Install them, or give a plugin's file with --plugin."
            )

    def read(self, name: str) -> bytes:
        try:
            return (self.path / name).read_bytes()
        except OSError as error:
            raise self.damaged(name, f"cannot be read ({error.strerror})") from None

    def damaged(self, name: str, problem: str) -> UserError:
        return UserError(f"The model {self.name} is damaged: {name} {problem}. Copy it again.")

    def fitted(self, kind: str, part: Part, role: str) -> Any:
        """The tokenizer or topic provider whose files are named `ROLE.*`."""
        files = {}
        for name, expected in self.manifest.files.items():
            if name.startswith(f"{role}."):
                files[name.removeprefix(f"{role}.")] = data = self.read(name)
                if digest(data) != expected:
                    raise self.damaged(name, "is truncated or altered")
        if not files:
            raise self.damaged(MANIFEST, f"lists no files for the {role}")
        cls, options = component(self.registry, kind, part)
        instance = cls(options)
        instance.load(files)
        return instance


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def with_manifest(files: Mapping[str, bytes], **about: Any) -> dict[str, bytes]:
    hashes = {name: digest(data) for name, data in files.items()}
    manifest = Manifest(format=FORMAT, files=hashes, **about)
    return {**files, MANIFEST: manifest.model_dump_json(indent=1).encode()}
