"""The docs say what the code does."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from chinwag.core import Engine
from chinwag.core.testing import toy

DOCS = runpy.run_path(str(Path(__file__).with_name("write_docs.py")))
TUTORIAL = DOCS["PAGES"][0].read_text("utf-8")


@pytest.mark.parametrize("page", DOCS["PAGES"], ids=lambda page: page.name)
def test_a_page_is_current(page):
    text = page.read_text("utf-8")
    assert DOCS["refreshed"](text) == text, "Run: python tests/plugins/write_docs.py"


def test_all_the_tutorials_code_comes_from_files():
    assert not re.search(
        "```(python|toml)", re.sub(r"<!-- .*?<!-- end -->", "", TUTORIAL, flags=re.S)
    )


def test_the_tutorials_commands_train_with_the_new_modules(cli, install, examples, tmp_path):
    Path("toy.jsonl").write_text(toy.jsonl())
    Path("cosine.py").write_text((examples / "cosine.py").read_text())
    lines = re.findall(
        r"^    chinwag ((?:plugins new|train) .*)", TUTORIAL.replace("\\\n", ""), re.M
    )
    for words in map(shlex.split, lines):
        quicker = ["--steps=1", "--set=model.embedding=8", "--set=decoder.hidden=8"]
        assert cli(*words, *(quicker if words[0] == "train" else []))[0] == 0
        if words[0] == "plugins":
            install("chinwag-sharp", "chinwag_sharp", tmp_path / "sharp")
    for name in ("sharp", "cosine"):
        engine = Engine.load(f"runs/{name}", plugins=["cosine.py"])
        assert engine.responder.bundle.recipe.attention["words"]["use"] == name
