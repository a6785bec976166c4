"""The conformance kit, on every built-in component that needs no network."""

from pathlib import Path

import pytest

from chinwag.core import Registry, testing
from chinwag.core.corpus import load_corpus

pytestmark = pytest.mark.filterwarnings("error:The device check")

BUILT_IN = [entry for entry in Registry().entries if entry.package == "chinwag"]
SAMPLES = Path(__file__).parents[1] / "data" / "fixtures"
VARIANTS = [
    ("encoder", "rnn", {"cell": "lstm", "directions": "sum", "reach": 1, "utterance_drop": 0.5}),
    ("encoder", "rnn", {"embeddings": True}),
    ("attention", "dot", {"scale": True}),
    ("encoder", "context-rnn", {"cell": "lstm", "given": ["global"]}),
    ("attention", "additive", {"over": "topics", "given": ["summary"]}),
    ("decoder", "rnn", {"cell": "gru", "attention": ["a", "b"], "feed": True}),
    ("decoder", "joint-attention", {"cell": "gru", "topic_bias": True}),
]
DEFAULTS = [
    (entry.kind, entry.name, {})
    for entry in BUILT_IN
    if entry.kind in ("encoder", "topics", "attention", "decoder", "tokenizer")
]


@pytest.mark.parametrize(("kind", "name", "options"), DEFAULTS + VARIANTS)
def test_a_part_of_a_model_keeps_its_contract(registry, kind, name, options):
    getattr(testing, f"check_{kind}")(registry.get(kind, name), **options)


@pytest.fixture(scope="module")
def samples(registry):
    found = {name: path for path, name, _ in load_corpus([SAMPLES], registry).report.files}
    return found | {"tsv": SAMPLES / "pairs.tsv"}  # found as "csv", which is the same reader


@pytest.mark.parametrize("name", [entry.name for entry in BUILT_IN if entry.kind == "reader"])
def test_a_reader_keeps_its_contract(registry, samples, name):
    testing.check_reader(registry.get("reader", name), samples[name])
