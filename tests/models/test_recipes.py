import ast
import subprocess
import sys
from pathlib import Path

import pytest

from chinwag.core import Registry, UserError
from chinwag.core.model import Model
from chinwag.core.recipe import load_recipe
from chinwag.core.wiring import Tables

ROOT = Path(__file__).parents[2]


def build(name, *changes, size="small"):
    registry = Registry()
    recipe = load_recipe(name, registry, size, changes)
    return recipe, Model(recipe, Tables.blank(recipe, registry), registry)


def test_paper_sizes_are_the_papers():
    recipe, taja = build("taja", size="paper")
    assert (recipe.tokenizer["use"], recipe.tokenizer["size"]) == ("words", 20_000)
    assert (recipe.train.optimiser, recipe.train.batch_size) == ("adadelta", 128)
    assert taja.encoders[0].rnn.weights()[0].shape == (4 * 1000, 620)
    assert taja.encoders[2].linear.in_features == 10 * 200
    assert taja.decoder.out.weight.shape == (620, 500)
    recipe, vhcra = build("vhcra", size="paper")
    assert (recipe.train.learning_rate, recipe.train.batch_size) == (1e-4, 80)
    assert vhcra.decoder.rnn.weights()[0].shape == (3 * 1000, 500)
    assert vhcra.decoder.first.in_features == 1000 + 100 + 100


def test_a_file_extends_a_recipe_and_swaps_or_removes_its_parts():
    Path("mine.toml").write_bytes(
        b'\xef\xbb\xbfextends = "taja"\r\n'
        b'attention = { content = { use = "dot" }, topic = { use = "none" } }\r\n'
        b'decoder.attention = ["content"]\r\n'
    )
    recipe, _ = build("mine.toml", "model.hidden=16")
    assert (recipe.name, recipe.model.hidden) == ("mine", 16)
    filled = {"use": "dot", "over": "words", "project": False, "scale": False}
    assert recipe.attention == {"content": filled}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("tajaa", "name=x", "Unknown recipe 'tajaa'. Did you mean 'taja'"),
        ("no.toml", "name=x", "Cannot read no.toml"),
        ("taja", "model.hiden=3", "'model.hiden'. Did you mean 'hidden'"),
        ("taja", "decoder.cel=gru", "'decoder.cel'. Did you mean 'cell'"),
        ("taja", "decoder.use=rn", "Did you mean 'rnn'"),
        ("taja", "model.hidden=-1", "Bad value for model.hidden"),
        ("taja", "model=3", "Bad value for model"),
        ("taja", "model.hidden", "KEY=VALUE"),
        ("taja", "encoders.contnet.hidden=3", "encoders.contnet"),
        ("taja", "data.skip=(", "not a regular expression"),
        ("chat", "attention.content.use=dot", "No component.*content.*in use are: words"),
        ("taja", "topics.use=none", "no \\[topics\\] table"),
        ("taja", "attention.topic.over=topix", "needs 'topix'.*Did you mean 'topics'"),
        ("taja", 'decoder.attention=["other"]', "needs a table \\[attention.other\\]"),
        ("vhcra", 'decoder.start=["whole_turns"]', "needs one vector"),
        ("vhcra", "encoders.global.use=none", "no earlier encoder provides"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused_with_the_reason(name, change, message):
    with pytest.raises(UserError, match=message):
        build(name, change)


@pytest.mark.parametrize("folder", ["core", "plugins", "adapters", "trainers"])
def test_the_folders_meet_only_in_the_core(folder):
    imported = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                imported |= {f"{node.module}.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
    ours = {name.split(".")[1] for name in imported if name.startswith("chinwag.")}
    assert ours == {"core", folder}


def test_help_and_registering_import_nothing_heavy():
    code = (
        "import atexit, sys; from chinwag.core.cli import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main(['--help'])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert all(f"  {name} " in done.stdout for name in ("chat", "train", "topics", "telegram"))
    assert not {"torch", "numpy", "numba", "pydantic", "telegram"} & set(done.stderr.split())
