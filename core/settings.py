"""Settings: `CHINWAG_SECTION__KEY` variables, over the settings file, over defaults."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field

from chinwag.core.decoding import Decoding
from chinwag.core.errors import UserError, suggest
from chinwag.core.options import BaseOptions, merge, nest, parse_value, read_toml, validate
from chinwag.core.registry import Registry

T = TypeVar("T", bound=BaseOptions)


class ChatSettings(BaseOptions):
    """The `[chat]` section, which every adapter follows."""

    model: str | None = None
    """A model folder or a training run's folder. Unset, the bundled model answers."""
    device: str = "auto"
    """"cpu", "cuda", "cuda:N", or "auto" for CUDA where there is one."""
    context_turns: int = Field(40, ge=1, le=100)
    """Recent turns that go to the engine. A model may read fewer; the filters read them all."""


@dataclass(frozen=True)
class Settings:
    """Checked values, by section. An adapter's section has the adapter's name."""

    values: dict[str, Any] = field(default_factory=dict)

    def section(self, name: str, schema: type[T]) -> T:
        return validate(schema, self.values.get(name, {}), name)

    @property
    def chat(self) -> ChatSettings:
        return self.section("chat", ChatSettings)

    @property
    def decoding(self) -> dict[str, Any]:
        """Only the decoding options that the user set: the model has its own for the rest."""
        return dict(self.values.get("decoding", {}))


def load_settings(registry: Registry, path: Path | None = None) -> Settings:
    settings = Settings(_from_file(path))
    for name, text in os.environ.items():
        if name.startswith("CHINWAG_") and "__" in name:
            keys = name.removeprefix("CHINWAG_").lower().split("__")
            settings = Settings(merge(settings.values, nest(keys, parse_value(text))))
    own: dict[str, type[BaseOptions]] = {"chat": ChatSettings, "decoding": Decoding}
    sections = [*own, *registry.names("adapter")]
    for name in settings.values:
        if name not in sections:
            homes = [home for home, schema in own.items() if name in schema.model_fields]
            hint = f"It belongs under [{homes[0]}]." if homes else suggest(name, sections)
            raise UserError(f"Unknown setting or section {name!r}. {hint}")
        settings.section(name, own.get(name) or registry.get("adapter", name).Options)
    return settings


def _from_file(path: Path | None) -> dict[str, Any]:
    if path is None:
        path = Path("config.toml")
        if not path.is_file():
            return {}
        # Other tools use this name too, and their files are not ours to find fault with.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if not re.search(r"""^\s*["']?chinwag["']?\s*=""", text, re.MULTILINE):
            print(f"Passed over {path}: it has no line `chinwag = 1`.", file=sys.stderr)
            return {}
    values = read_toml(path)
    if (version := values.pop("chinwag", 1)) not in (1, "1"):
        raise UserError(f"{path} has `chinwag = {version!r}`; this release reads `chinwag = 1`.")
    print(f"Settings read from {path}.", file=sys.stderr)
    return values
