"""`chinwag plugins`, `chinwag plugins new` and `--plugin`."""

import json
import os
import random
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import tiny

from chinwag.core import Engine, Registry
from chinwag.core.testing import check_attention
from chinwag.plugins.authoring.scaffold import KINDS

CLAIM = """from chinwag.core import hookimpl
@hookimpl
def register_attention():
    return {!r}
"""


def listed(cli, *more):
    status, out, _ = cli("plugins", "--json", *more)
    assert status == 0
    found = json.loads(out)
    return found | {"components": {(e["kind"], e["name"]): e for e in found["components"]}}


def test_the_listing_has_every_component_with_its_options(cli, registry):
    found = listed(cli)
    assert set(found["components"]) == {(each.kind, each.name) for each in registry.entries}
    assert found["failures"] == found["conflicts"] == []
    dot = found["components"]["attention", "dot"]
    assert dot["package"] == "chinwag"
    inherited = {"default": "words", "description": "The sequence to attend to."}
    assert dot["options"]["over"] == inherited
    assert "      project = false  # Project the query" in cli("plugins")[1]


def test_broken_plugins_and_clashes_are_listed_and_the_rest_load(cli, install):
    install("noisy", "noisy", source="raise RuntimeError('bad \\x1b[2J luck')")
    install("quitter", "quitter", source="raise SystemExit('no licence')")
    install("typo", "typo", source=CLAIM.format({}).replace("attention", "atention"))
    install("lazy", "lazy", source=CLAIM.format({"late": "no_such_module:Late"}))
    install("rival", "rival", source=CLAIM.format({"dot": "chinwag.plugins.attention.dot:Dot"}))
    found = listed(cli)
    reasons = {each["plugin"]: each["reason"] for each in found["failures"]}
    assert "luck" in reasons["noisy (noisy)"] and "no licence" in reasons["quitter (quitter)"]
    assert "Did you mean 'register_attention'" in reasons["typo (typo)"]
    assert "no_such_module" in reasons["late (lazy)"]
    [conflict] = found["conflicts"]
    assert (conflict["name"], sorted(conflict["packages"])) == ("dot", ["chinwag", "rival"])
    assert ("attention", "additive") in found["components"]
    _, out, error = cli("plugins")
    assert "Claimed twice" in out and "bad \\x1b[2J luck" in out
    assert "\x1b" not in out + error


def test_a_file_is_a_plugin_and_its_model_never_imports_it(cli, examples, install, tmp_path):
    plugin = shutil.copy(examples / "cosine.py", tmp_path)
    check_attention(Registry([plugin]).get("attention", "cosine"))
    cosine = listed(cli, "--plugin", plugin)["components"]["attention", "cosine"]
    assert (cosine["package"], cosine["options"]["sharpness"]["default"]) == ("cosine.py", 5)

    install("chinwag-transformer", "chinwag_transformer", examples / "transformer")
    data = tiny.write_corpus(tmp_path / "data.jsonl")
    changes = ["--set", "attention.words.use=cosine", "--set", "decoder.use=transformer"]
    assert (
        cli(*tiny.arguments(data, "run", "vhcra", *changes, "--steps=1", "--plugin", plugin))[0]
        == 0
    )
    assert Engine.load("run", plugins=[plugin]).reply(["I like cat."], seed=0).log_prob < 0

    shutil.rmtree(tmp_path / "site")
    for folder in (tmp_path, tmp_path / "run", tmp_path / "run" / "best"):
        (folder / "cosine.py").write_text("open('imported', 'w')")
    status, _, error = cli("serve", "terminal", "--model", "run")
    assert status == 2
    assert "'cosine' from cosine.py" in error and "'transformer' from chinwag-transformer" in error
    assert not Path("imported").exists()


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_package_registers_its_component_and_keeps_the_contract(cli, install, tmp_path, kind):
    status, out, _ = cli("plugins", "new", "my-own", "--kind", kind)
    assert status == 0 and "pip install pytest --editable ./my-own" in out
    project = tomllib.loads(Path("my-own/pyproject.toml").read_text())["project"]
    assert project["dependencies"] == []
    install(project["name"], project["entry-points"]["chinwag"]["my-own"], tmp_path / "my-own")
    assert Registry().entry(kind, "my-own").package == "chinwag-my-own"
    runpy.run_path("my-own/tests/test_chinwag_my_own.py")["test_it_keeps_the_contract"]()


def test_any_name_is_refused_or_gives_clean_code(cli):
    chance = random.Random(0)
    names = ["".join(chance.choices("ab1-_./A$", k=chance.randint(1, 3))) for _ in range(25)]
    cases = [(name, chance.choice(KINDS)) for name in {*names, "class", "json", "chinwag-x"}]
    cases += [(kind.ljust(30, "w"), kind) for kind in KINDS]
    made = set()
    for name, kind in sorted(cases):
        status, _, error = cli("plugins", "new", "--kind", kind, "--", name)
        assert status == 0 or (status == 2 and "cannot be a plugin's name" in error)
        made |= set() if status else {name}
    assert set(os.listdir()) == made > {"class", "json", "chinwag-x"}
    for command in (["check"], ["format", "--check"]):
        subprocess.run([sys.executable, "-m", "ruff", *command, "--no-cache", "."], check=True)


@pytest.mark.parametrize(
    ("name", "kind", "says"),
    [
        ("mine", "attention", "./mine already exists"),
        ("other", "atention", "Did you mean 'attention'"),
        ("../other", "reader", "lower-case letters"),
        ("dot", "attention", "already has the attention 'dot'"),
        ("taja", "encoder", "already has the recipe 'taja'"),
        ("none", "encoder", "reserved"),
        ("chat", "adapter", "reserved"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(cli, name, kind, says):
    Path("mine").mkdir()
    Path("mine/work.py").write_text("kept")
    status, _, error = cli("plugins", "new", name, "--kind", kind)
    assert status == 2 and says in error
    assert sorted(map(str, Path().rglob("*"))) == ["mine", "mine/work.py"]
