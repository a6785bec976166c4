"""Writes a new plugin package from the templates."""

import re
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory
from textwrap import indent

from chinwag.core import registry as registries
from chinwag.core.errors import UserError, suggest
from chinwag.core.registry import Registry

KINDS = ("encoder", "topics", "attention", "decoder", "reader", "adapter")

_TEMPLATES = Path(__file__).with_name("templates")
_NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
_LONGEST = 30
_RESERVED = {"adapter": ("chat", "decoding")}
"""An adapter's name is also a section of the settings."""
_TRAIN = "chinwag train DATA --recipe $name --out runs/$name\nchinwag chat --model runs/$name"
_USAGE = {"reader": "chinwag data $name/tests/sample.txt", "adapter": "chinwag serve $name"}


def write_package(name: str, kind: str, registry: Registry) -> str:
    """Create `./NAME`, whole or not at all. Returns what to do next."""
    if kind not in KINDS:
        raise UserError(f"There is no template for the kind {kind!r}. {suggest(kind, KINDS)}")
    has_recipe = (_TEMPLATES / kind / "recipe.toml.in").is_file()
    _check_name(name, [kind, "recipe"] if has_recipe else [kind], registry)
    words = re.split("[-_]", name.removeprefix("chinwag-").removeprefix("chinwag_"))
    module = "_".join(["chinwag", *words])
    values = {
        "name": name,
        "kind": kind,
        "hook": registries.KINDS[kind],
        "module": module,
        "package": module.replace("_", "-"),
        "Class": "".join(word.capitalize() for word in [*words, kind]),
        "checks": ", ".join(sorted([f"check_{kind}", "check_recipe"])),
    }
    commands = f"pip install pytest --editable ./$name\npytest $name\n{_USAGE.get(kind, _TRAIN)}"
    values["commands"] = indent(Template(commands).substitute(values), "    ")
    sources = {
        "README.md": "README.md",
        "pyproject.toml": "pyproject.toml",
        f"{module}/__init__.py": "hooks_with_recipe.py" if has_recipe else "hooks.py",
        f"{module}/{kind}.py": f"{kind}/component.py",
        f"{module}/recipe.toml": f"{kind}/recipe.toml",
        f"tests/test_{module}.py": "test_with_recipe.py" if has_recipe else f"{kind}/test.py",
        "tests/sample.txt": f"{kind}/sample.txt",
    }
    with TemporaryDirectory(prefix=f".{name}-", dir=".") as scratch:
        for target, source in sources.items():
            if (template := _TEMPLATES / f"{source}.in").is_file():
                path = Path(scratch, name, target)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(Template(template.read_text("utf-8")).substitute(values), "utf-8")
        Path(scratch, name).rename(name)
    return f"Wrote ./{name}. Your code is {name}/{module}/{kind}.py. Next:\n{values['commands']}"


def _check_name(name: str, kinds: list[str], registry: Registry) -> None:
    if not _NAME.fullmatch(name) or len(name) > _LONGEST:
        raise UserError(
            f"{name!r} cannot be a plugin's name. Use up to {_LONGEST} lower-case letters and "
            "digits, a letter first, with single hyphens or underscores between: my-plugin."
        )
    if Path(name).exists() or Path(name).is_symlink():
        raise UserError(f"./{name} already exists. Choose another name, or move it away.")
    if name in ("none", "chinwag", *_RESERVED.get(kinds[0], ())):
        raise UserError(f"The name {name!r} is reserved. Choose another.")
    for entry in registry.entries:
        if entry.name == name and entry.kind in kinds:
            raise UserError(
                f"{entry.package} already has the {entry.kind} {name!r}. Choose another name."
            )
