import json
from pathlib import Path

import pytest

from chinwag.core import Registry
from chinwag.core.corpus import ReadOptions, load_corpus


@pytest.fixture(scope="session")
def registry():
    return Registry()


@pytest.fixture
def write(tmp_path):
    """Saves text, bytes or JSON under a name, and gives the path."""

    def write(name, content):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def load(registry):
    return lambda *paths, **options: load_corpus(paths, registry, ReadOptions(**options))


@pytest.fixture
def turns(load):
    return lambda *paths, **options: [list(c.turns) for c in load(*paths, **options).conversations]


@pytest.fixture
def samples():
    return Path(__file__).parent / "fixtures"
