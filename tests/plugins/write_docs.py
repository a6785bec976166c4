"""Brings docs/reference.md and docs/plugins.md up to date: `python tests/plugins/write_docs.py`.

In those pages, all between `<!-- NAME ARGUMENT -->` and `<!-- end -->` comes from `PARTS`.
"""

import inspect
import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args, get_origin

import typer

from chinwag.core import BaseOptions, Registry, cli, hookspecs
from chinwag.core.decoding import Decoding
from chinwag.core.recipe import Recipe
from chinwag.core.settings import ChatSettings
from chinwag.plugins.authoring.listing import describe_options, shown_default, survey
from chinwag.plugins.authoring.scaffold import write_package

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "docs" / "plugins.md", ROOT / "docs" / "reference.md"]
LIMITS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def built_ins():
    registry = Registry()
    registry.entries = [each for each in registry.entries if each.package == "chinwag"]
    return registry


def prose(text):
    """Text as one line of Markdown that is shown as it is written."""
    pieces = " ".join(text.split()).split("`")
    pieces[::2] = [re.sub(r"<(?=[A-Za-z])|\*", r"\\\g<0>", piece) for piece in pieces[::2]]
    return "`".join(pieces)


def table(heads, rows):
    cells = [heads, ["---"] * len(heads), *rows]
    lines = [" | ".join(prose(cell).replace("|", "\\|") for cell in row) for row in cells]
    return "\n".join(f"| {line} |" for line in lines)


def options(schema):
    rows = []
    for name, option in describe_options(schema).items():
        field, default = schema.model_fields[name], shown_default(option)
        is_choice = getattr(get_origin(field.annotation), "__name__", "") == "Literal"
        values = [f"`{each}`" for each in get_args(field.annotation) if is_choice]
        values += [
            f"{sign} {getattr(limit, key):g}"
            for limit in field.metadata
            for key, sign in LIMITS.items()
            if hasattr(limit, key)
        ]
        shown = default if default in ("unset", "required") else f"`{default}`"
        rows.append([f"`{name}`", shown, ", ".join(values), option["description"]])
    return table(["Key", "Default", "Values", "Meaning"], rows) if rows else "It has no options."


def section(title, *paragraphs):
    return "\n\n".join([f"### {title}", *filter(None, paragraphs)])


def commands():
    registry, root = built_ins(), typer.Typer(callback=cli._root, add_completion=False)
    for name in registry.names("command"):
        if isinstance(command := registry.get("command", name), typer.Typer):
            root.add_typer(command, name=name)
        else:
            root.command(name)(command)

    def sections(path, command):
        context = typer.Context(command)
        records = filter(None, (each.get_help_record(context) for each in command.params))
        rows = [[f"`{re.sub(r' <[^ ]+>$', '', flag)}`", meaning] for flag, meaning in records]
        flags = rows and table(["Argument", "Meaning"], rows)
        yield section(f"`{path}`", prose(command.help), flags)
        for name, inner in sorted(getattr(command, "commands", {}).items()):
            yield from sections(f"{path} {name}", inner)

    return "\n\n".join(sections("chinwag", typer.main.get_command(root)))


def settings():
    registry = built_ins()
    schemas = {"chat": ChatSettings, "decoding": Decoding}
    schemas |= {name: registry.get("adapter", name).Options for name in registry.names("adapter")}
    used = [(name, schema) for name, schema in schemas.items() if schema.model_fields]
    return "\n\n".join(section(f"`[{name}]`", options(schema)) for name, schema in used)


def recipe_keys():
    return "\n\n".join(
        section(f"`[{name}]`", options(field.annotation))
        for name, field in Recipe.model_fields.items()
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseOptions)
        if field.annotation is not Decoding
    )


def components(*kinds):
    registry = built_ins()
    return "\n\n".join(
        section(
            f"{each['kind']} `{each['name']}`",
            *map(prose, (cls := registry.get(each["kind"], each["name"])).__doc__.split("\n\n")),
            options(cls.Options),
        )
        for each in survey(registry)["components"]
        if each["kind"] in kinds
    )


def names(*kinds):
    found = [each for each in survey(built_ins())["components"] if each["kind"] in kinds]
    rows = [[each["kind"], f"`{each['name']}`", each["description"]] for each in found]
    return table(["Kind", "Name", "What it is"], rows)


def hooks():
    rows = [
        [f"`{name}({', '.join(inspect.signature(hook).parameters)})`", hook.__doc__]
        for name, hook in vars(hookspecs).items()
        if hasattr(hook, "chinwag_spec")
    ]
    return table(["Hook", "Returns"], rows)


def file(path):
    language = {".py": "python", ".toml": "toml"}[Path(path).suffix]
    return f"```{language}\n{(ROOT / path).read_text('utf-8')}```"


def generated(path):
    """A file of the package that the tutorial makes."""
    with TemporaryDirectory() as scratch, chdir(scratch):
        write_package("sharp", "attention", built_ins())
        return file(Path(scratch, path))


PARTS = {
    part.__name__: part
    for part in (commands, settings, recipe_keys, components, names, hooks, file, generated)
}


def refreshed(text):
    def fill(match):
        name, *arguments = match[1].split()
        return f"<!-- {match[1]} -->\n{PARTS[name](*arguments)}\n\n<!-- end -->"

    return re.sub(r"<!-- ([^\n]+) -->\n.*?<!-- end -->", fill, text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page.read_text("utf-8")), "utf-8")
