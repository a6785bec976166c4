"""Packed weights against the plain ones."""

import pytest
import torch
from tiny import conversations, untrained
from torch.testing import assert_close

from chinwag.core.nn import packed

HISTORIES = [turns[:2] for turns in conversations(4)]


def packed_layer(inputs, outputs):
    torch.manual_seed(0)
    layer = torch.nn.Linear(inputs, outputs)
    x = torch.randn(2, 3, inputs) * torch.tensor([[0], [1], [100]])
    expected = layer(x).detach()
    packed.pack(layer)
    if not isinstance(layer.weight, packed.Packed):
        pytest.skip("weights are packed on x86-64 only")
    return layer, x, expected


@torch.inference_mode()
def test_a_middling_matrix_is_not_rounded():
    layer, x, expected = packed_layer(301, 1001)
    assert_close(layer(x), expected, atol=1e-3, rtol=1e-4)


@torch.inference_mode()
def test_a_large_matrix_is_rounded_row_by_row_unless_exact():
    layer, x, expected = packed_layer(621, 3001)
    found = layer(x)
    errors = (found - expected).norm(dim=2) / expected.norm(dim=2)
    assert 0 < errors.max() < 0.025
    assert layer(x[1, 1:2]).equal(found[1, 1:2])
    with packed.exact():
        assert layer(x).equal(expected)


@pytest.mark.parametrize("name", ["taja", "vhcra", "chat"])
@pytest.mark.parametrize(("int8_from", "tolerance"), [(10**9, 1e-4), (1, 0.03)])
def test_a_packed_model_scores_the_same_and_searches_alike(name, int8_from, tolerance, monkeypatch):
    monkeypatch.setattr(packed, "PACK_FROM", 1)
    monkeypatch.setattr(packed, "INT8_FROM", int8_from)
    engine = untrained(name, "decoding.strategy=beam", "decoding.max_tokens=2")

    def results():
        best = engine.reply_batch(HISTORIES, seed=0, reranker="none")
        return engine.score(HISTORIES[0], ["So, pets!"]), [reply.score for reply in best]

    scores, best = results()
    packed.pack(engine.responder.bundle.model)
    assert results() == (pytest.approx(scores, rel=1e-5), pytest.approx(best, rel=tolerance))
