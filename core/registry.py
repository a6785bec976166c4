"""Finds plugins, and the components that they register."""

import importlib.util
import pkgutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from chinwag.core import hookspecs
from chinwag.core.errors import UserError, suggest

KINDS = {
    "encoder": "register_encoders",
    "topics": "register_topic_providers",
    "attention": "register_attention",
    "decoder": "register_decoders",
    "tokenizer": "register_tokenizers",
    "reader": "register_readers",
    "reranker": "register_rerankers",
    "adapter": "register_adapters",
    "command": "register_commands",
    "recipe": "register_recipes",
    "model": "register_models",
}


@dataclass(frozen=True)
class Entry:
    """One registered name, and the package that it came from."""

    kind: str
    name: str
    reference: Any
    package: str
    version: str

    def load(self) -> Any:
        if not isinstance(self.reference, str):
            return self.reference
        try:
            return pkgutil.resolve_name(self.reference)
        except (Exception, SystemExit) as error:
            raise UserError(
                f"The {self.kind} {self.name!r} of {self.package} failed to load: "
                f"{type(error).__name__}: {error}"
            ) from error


class Registry:
    """The installed plugins, and any `extra` ones: modules, objects or paths of Python files.

    An installed plugin that is broken is noted in `failures`, and the rest load.
    """

    def __init__(self, extra: Iterable[object] = ()) -> None:
        self._manager = pluggy.PluginManager("chinwag")
        self._manager.add_hookspecs(hookspecs)
        self.hook = self._manager.hook
        self.entries: list[Entry] = []
        self.failures: dict[str, str] = {}
        packages: dict[Any, tuple[str, str]] = {}
        for point in entry_points(group="chinwag"):
            if point.dist not in packages:
                about = point.dist.metadata  # type: ignore[union-attr]
                packages[point.dist] = about["Name"], about["Version"]
            package, version = packages[point.dist]
            try:
                self._add(point.load(), package, version)
            except (Exception, SystemExit) as error:
                self.failures[f"{point.name} ({package})"] = f"{type(error).__name__}: {error}"
        for plugin in extra:
            try:
                if isinstance(plugin, str | Path):
                    self._add(_import_file(Path(plugin)), Path(plugin).name, "")
                else:
                    self._add(plugin, getattr(plugin, "__name__", type(plugin).__name__), "")
            except (Exception, SystemExit) as error:
                raise UserError(
                    f"The plugin {plugin} failed to load: {type(error).__name__}: {error}"
                ) from error

    def _add(self, plugin: object, package: str, version: str) -> None:
        if self._manager.is_registered(plugin):
            return
        try:
            self._manager.register(plugin, name=str(id(plugin)))
            for caller in self._manager.get_hookcallers(plugin) or ():
                if not caller.has_spec():
                    hooks = [name for name, other in vars(self.hook).items() if other.has_spec()]
                    raise UserError(f"{caller.name} is not a hook. {suggest(caller.name, hooks)}")
            self.entries += [
                Entry(kind, name, reference, package, version)
                for kind, hook in KINDS.items()
                for implementation in getattr(self.hook, hook).get_hookimpls()
                if implementation.plugin is plugin
                for name, reference in dict(implementation.function() or {}).items()
            ]
        except BaseException:
            self._manager.unregister(plugin)
            raise

    def names(self, kind: str) -> list[str]:
        return sorted({entry.name for entry in self.entries if entry.kind == kind})

    def entry(self, kind: str, name: str) -> Entry:
        found = [entry for entry in self.entries if (entry.kind, entry.name) == (kind, name)]
        if not found:
            raise UserError(f"Unknown {kind} {name!r}. {suggest(name, self.names(kind))}")
        if len(found) > 1:
            packages = " and ".join(entry.package for entry in found)
            raise UserError(f"The {kind} {name!r} is claimed by {packages}. Remove one of them.")
        return found[0]

    def get(self, kind: str, name: str) -> Any:
        """Import and return one component."""
        return self.entry(kind, name).load()


def _import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"chinwag_plugin_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise UserError("it is not a .py file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
