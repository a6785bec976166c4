"""Each fast path against the plain computation, gradients included."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from chinwag.core.nn import RNN, Boost, Layout, LoopLinear, time_loop, token_losses

CPU = torch.device("cpu")


def assert_same_gradients(fast, plain, inputs):
    assert_close(fast, plain)
    direction = torch.randn_like(fast)
    assert_close(
        *(torch.autograd.grad(y, inputs, direction, retain_graph=True) for y in (fast, plain))
    )


@pytest.mark.parametrize("seed", range(10))
def test_a_layout_moves_items_where_it_says(seed):
    lengths = np.random.default_rng(seed).integers(1, 7, size=1 + seed)
    layout, flat = Layout(lengths, CPU), torch.arange(1, lengths.sum() + 1)
    sequences = [each.tolist() for each in flat.split(lengths.tolist())]
    assert [row[row > 0].tolist() for row in layout.pad(flat)] == sequences
    assert layout.mask.equal(layout.pad(flat) > 0)
    assert layout.unpad(layout.pad(flat)).equal(flat)
    assert layout.sum(flat).tolist() == [sum(each) for each in sequences]
    longest_first = sorted(sequences, key=len, reverse=True)
    for reverse in (False, True):
        rows = [each[::-1] if reverse else each for each in longest_first]
        steps = layout.to_steps(flat, reverse)
        assert steps.tolist() == [row[t] for t in range(7) for row in rows if t < len(row)]
        assert layout.from_steps(steps, reverse).equal(flat)


@pytest.mark.parametrize("both_ways", [False, True])
@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_a_recurrence_equals_torchs_on_each_sequence_with_its_own_first_state(cell, both_ways):
    torch.manual_seed(0)
    rnn, lengths = RNN(cell, 3, 5, both_ways).double(), [2, 6, 1, 4, 6]
    x = torch.randn(sum(lengths), 3, dtype=torch.double, requires_grad=True)
    start = torch.randn(len(lengths), 5, dtype=torch.double, requires_grad=True)
    outputs, finals = [], []
    for sequence, h in zip(x.split(lengths), start, strict=True):
        h = h.repeat(1 + both_ways, 1)
        output, last = rnn.torch(sequence, (h, torch.zeros_like(h)) if cell == "lstm" else h)
        outputs.append(output)
        finals.append((last[0] if cell == "lstm" else last).flatten())
    layout = Layout(np.array(lengths), CPU)
    fast = rnn(x, layout, start)
    assert_close(rnn.final(fast, layout), torch.stack(finals))
    assert_same_gradients(fast, torch.cat(outputs), [x, start, *rnn.parameters()])
    with torch.no_grad():
        assert_close(rnn(x, layout, start), fast)


def test_a_looped_layer_gets_the_gradient_of_every_step():
    torch.manual_seed(0)
    layer, x = LoopLinear(4, 4).double(), torch.randn(3, 2, 4, dtype=torch.double)

    def loop():
        h = x
        for _ in range(5):
            h = layer(h).tanh()
            layer(h)  # a result that nothing uses
        return h

    with time_loop():
        fast = loop()
    assert_same_gradients(fast, loop(), [layer.weight])


@pytest.mark.parametrize("boosted", [False, True])
def test_the_chunked_loss_is_the_exact_softmax(boosted):
    torch.manual_seed(0)
    rows, vocabulary = 900, 6000  # three chunks
    shapes = (rows, 4), (vocabulary, 4), (vocabulary,), (rows, 3)
    features, weight, bias, scores = inputs = [
        torch.randn(shape, dtype=torch.double, requires_grad=True) for shape in shapes
    ]
    targets, tokens = torch.randint(5, (rows,)), torch.randint(5, (rows, 3))
    boost = Boost(tokens, 8 * scores) if boosted else None
    logits = F.linear(features, weight, bias)
    mass = logits.exp().scatter_add(1, tokens, boost.scores.exp()) if boosted else logits.exp()
    plain = F.nll_loss((mass / mass.sum(1, keepdim=True)).log(), targets, reduction="none")
    if boosted:
        assert_close(boost.apply(logits), mass.log())
    total, each = token_losses(features, weight, bias, targets, boost)
    assert_close(each, plain)
    assert_same_gradients(total, plain.sum(), inputs if boosted else inputs[:3])
