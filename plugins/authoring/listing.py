"""Describes what is registered: for `chinwag plugins`, and for the reference in the docs."""

import ast
import inspect
import json
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from itertools import groupby, pairwise
from pathlib import Path
from textwrap import dedent, fill
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from chinwag.core.options import read_toml
from chinwag.core.registry import KINDS, Entry, Registry
from chinwag.core.text import printable


def survey(registry: Registry) -> dict[str, Any]:
    """Every component, every failure to load, and every name that is claimed twice."""
    components, owners = [], defaultdict(list)
    failures = [{"plugin": plugin, "reason": why} for plugin, why in registry.failures.items()]
    for entry in sorted(registry.entries, key=lambda e: (list(KINDS).index(e.kind), e.name)):
        owners[entry.kind, entry.name].append(entry.package)
        try:
            with redirect_stdout(sys.stderr):  # what an import prints is no part of the listing
                components.append(_describe(entry))
        except Exception as error:
            failures.append({"plugin": f"{entry.name} ({entry.package})", "reason": str(error)})
    conflicts = [
        {"kind": kind, "name": name, "packages": packages}
        for (kind, name), packages in owners.items()
        if len(packages) > 1
    ]
    return {"components": components, "failures": failures, "conflicts": conflicts}


def _describe(entry: Entry) -> dict[str, Any]:
    options, doc = {}, ""
    if entry.kind == "recipe":
        doc = str(read_toml(Path(entry.load())).get("description", ""))
    elif entry.kind != "model":
        loaded = entry.load()
        options = describe_options(loaded.Options) if hasattr(loaded, "Options") else {}
        callback = getattr(loaded, "registered_callback", None)  # of a `typer.Typer`
        owner = callback.callback if callback else loaded
        doc = owner.__doc__ or inspect.getmodule(owner).__doc__ or ""
    return {
        "kind": entry.kind,
        "name": entry.name,
        "package": entry.package,
        "version": entry.version,
        "description": " ".join(inspect.cleandoc(doc).split("\n\n")[0].split()),
        "options": options,
    }


def describe_options(schema: type[BaseModel]) -> dict[str, dict[str, Any]]:
    """Each option's `default`, unless it is required, and its `description`."""
    docs: dict[str, str] = {}
    for cls in reversed(schema.__mro__):
        if issubclass(cls, BaseModel) and cls is not BaseModel:
            docs |= _field_docstrings(cls)
    described: dict[str, dict[str, Any]] = {}
    for name, field in schema.model_fields.items():
        described[name] = {"description": field.description or docs.get(name, "")}
        if not field.is_required():
            default = field.get_default(call_default_factory=True)
            described[name]["default"] = to_jsonable_python(default, serialize_unknown=True)
    return described


def _field_docstrings(cls: type) -> dict[str, str]:
    try:
        body = ast.parse(dedent(inspect.getsource(cls))).body[0].body  # type: ignore[attr-defined]
    except (OSError, TypeError, SyntaxError):
        return {}
    return {
        ast.unparse(field.target): " ".join(str(after.value.value).split())
        for field, after in pairwise(body)
        if isinstance(field, ast.AnnAssign)
        if isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
    }


def shown_default(option: dict[str, Any]) -> str:
    if "default" not in option:
        return "required"
    default = option["default"]
    return "unset" if default is None else json.dumps(default, ensure_ascii=False)


def render(found: dict[str, Any]) -> str:
    """A survey as text that is safe to print."""
    lines = []
    for kind, components in groupby(found["components"], lambda each: each["kind"]):
        lines.append(f"\n{kind}")
        for each in components:
            origin = f"{each['package']} {each['version']}".strip()
            lines.append(
                _wrapped(f"{each['name']} ({origin}): {each['description']}".rstrip(": "), 2)
            )
            for name, option in each["options"].items():
                text = f"{name} = {shown_default(option)}  # {option['description']}".removesuffix(
                    "  # "
                )
                lines.append(_wrapped(text, 6))
    if found["failures"]:
        lines.append("\nFailed to load")
        lines += [f"  {each['plugin']}: {each['reason']}" for each in found["failures"]]
    if found["conflicts"]:
        lines.append("\nClaimed twice, and unusable until one package is removed")
        lines += [
            f"  the {each['kind']} {each['name']!r}: {' and '.join(each['packages'])}"
            for each in found["conflicts"]
        ]
    return printable("\n".join(lines).strip())


def _wrapped(text: str, margin: int) -> str:
    return fill(text, 100, initial_indent=" " * margin, subsequent_indent=" " * 10)
