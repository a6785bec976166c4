"""Validated options, with messages for people: shared by settings, recipes and components."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from chinwag.core.errors import UserError, suggest


class BaseOptions(BaseModel):
    """Frozen, and strict about unknown keys. A field's docstring is its documentation."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


T = TypeVar("T", bound=BaseModel)


def validate(schema: type[T], values: Any, where: str = "") -> T:
    """`values` as a `schema`, or a UserError that names each bad key under the table `where`."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            path = [str(part) for part in problem["loc"]]
            key = ".".join([where, *path]).strip(".")
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                hint = suggest(path[-1], _table(schema, path[:-1]).model_fields)
                problems.append(f"Unknown key {key!r}. {hint}")
            elif problem["type"] == "missing":
                problems.append(f"The key {key!r} is missing.")
            else:
                problems.append(f"Bad value for {key or 'the options'}: {message}.")
        raise UserError("\n".join(problems)) from None


def _table(schema: type[BaseModel], path: list[str]) -> type[BaseModel]:
    for name in path:
        inner = getattr(schema.model_fields.get(name), "annotation", None)
        if isinstance(inner, type) and issubclass(inner, BaseModel):
            schema = inner
    return schema


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from None


def parse_value(text: str) -> Any:
    """A value typed on a command line: a TOML list, or text that validation will convert."""
    if not text.lstrip().startswith("["):
        return text
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def nest(path: list[str], value: Any) -> dict[str, Any]:
    """`["a", "b"], 1` as `{"a": {"b": 1}}`."""
    return {path[0]: nest(path[1:], value) if path[1:] else value}


def merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with the values of `over`, table by table."""
    merged = dict(base)
    for key, value in over.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = merge(base[key], value) if both_tables else value
    return merged
