"""Recipes: each TOML file here is one."""

from pathlib import Path

from chinwag.core import hookimpl


@hookimpl
def register_recipes() -> dict[str, Path]:
    return {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
