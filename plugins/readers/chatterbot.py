"""ChatterBot's YAML: `categories`, and `conversations` as lists of turns."""

import re
from collections.abc import Iterator

import yaml

from chinwag.core.reader import Dialogue, Reader, Source

MAX_DEPTH = 20
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # every value is text: "no" is not False


class ChatterBotReader(Reader):
    rank = 5

    def recognises(self, source: Source) -> bool:
        key = r"""^[ {]*["']?conversations["']? *:[ \t]*(?:#.*)?\s*[-\[#]"""
        return bool(re.search(key, source.head, re.MULTILINE | re.IGNORECASE))

    def read(self, source: Source) -> Iterator[Dialogue]:
        for document in _documents(source):
            pairs = document.value if isinstance(document, yaml.MappingNode) else []
            keys = [(_text(key, source).lower(), value) for key, value in pairs]
            labels = [each for key, node in keys if key == "categories" for each in _items(node)]
            topic = _text(labels[0], source) if labels else None
            lists = [node for key, node in keys if key == "conversations"]
            if not lists and document.value:
                raise source.error("expected the key `conversations`.", _line(document))
            for conversation in (each for node in lists for each in _items(node)):
                yield Dialogue([_text(turn, source) for turn in _items(conversation)], topic)


def _documents(source: Source) -> list[yaml.Node]:
    text, depth = source.text(), 0
    try:
        # The parser keeps no stack of its own, so it can check what would overflow the composer's.
        for event in yaml.parse(text, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise source.error(f"nested over {MAX_DEPTH} deep, the limit.", _line(event))
            if isinstance(event, yaml.AliasEvent):
                problem = "YAML aliases are not read. Put text that starts with * in quotes."
                raise source.error(problem, _line(event))
        return list(yaml.compose_all(text, _LOADER))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        problem = (
            f"this is not valid YAML ({error.problem}). Indent with spaces, and quote the turn."
        )
        raise source.error(problem, mark.line + 1 if mark else 0) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(int(error.character)))) + 1
        raise source.error("YAML allows no control characters. Remove this one.", line) from None


def _line(item: yaml.Node | yaml.Event) -> int:
    return item.start_mark.line + 1 if item.start_mark else 0


def _items(node: yaml.Node) -> list[yaml.Node]:
    return node.value if isinstance(node, yaml.SequenceNode) else [node]


def _text(node: yaml.Node, source: Source) -> str:
    if isinstance(node, yaml.ScalarNode):
        return node.value
    # To YAML, the unquoted turn `Careful: it is hot` is a mapping.
    if isinstance(node, yaml.MappingNode) and len(node.value) == 1 and not node.flow_style:
        return ": ".join(_text(part, source) for part in node.value[0])
    raise source.error("a turn must be text. Check its indent, or put it in quotes.", _line(node))
