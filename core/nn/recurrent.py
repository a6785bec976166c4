"""GRUs and LSTMs that do no arithmetic on padding."""

from operator import attrgetter
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from chinwag.core.nn.layout import Layout
from chinwag.core.nn.loop import loop_linear, time_loop

CellName = Literal["gru", "lstm"]
_WEIGHTS = [
    attrgetter(*(f"{name}_l0{way}" for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")))
    for way in ("", "_reverse")
]


class RNN(nn.Module):
    """One layer, in one direction or both. A state is `(h,)` for a GRU and `(h, c)` for an LSTM."""

    def __init__(self, cell: CellName, inputs: int, hidden: int, both_ways: bool = False) -> None:
        super().__init__()
        self.hidden = hidden
        self.both_ways = both_ways
        self.width = hidden * (1 + both_ways)
        self.is_lstm = cell == "lstm"
        self.torch = (nn.LSTM if self.is_lstm else nn.GRU)(inputs, hidden, bidirectional=both_ways)

    def weights(self, reverse: bool = False) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """One direction's input weight, hidden weight, input bias and hidden bias."""
        return _WEIGHTS[reverse](self.torch)

    def state(self, h: Tensor) -> tuple[Tensor, ...]:
        """The state that starts from `h`."""
        return (h, torch.zeros_like(h)) if self.is_lstm else (h,)

    def step(self, x: Tensor, state: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """The state after one input `[rows, inputs]`."""
        weight, _, bias, _ = self.weights()
        return self.advance(F.linear(x, weight, bias), state)

    def advance(
        self, of_input: Tensor, state: tuple[Tensor, ...], reverse: bool = False
    ) -> tuple[Tensor, ...]:
        """`step`, for an input that has already been through the input weight and bias."""
        _, weight, _, bias = self.weights(reverse)
        of_h = loop_linear(state[0], weight) + bias
        if self.is_lstm:
            enter, forget, proposed, leave = (of_input + of_h).chunk(4, 1)
            c = torch.addcmul(forget.sigmoid() * state[1], enter.sigmoid(), proposed.tanh())
            return leave.sigmoid() * c.tanh(), c
        parts = [2 * self.hidden, self.hidden]
        (x_gates, x_new), (h_gates, h_new) = of_input.split(parts, 1), of_h.split(parts, 1)
        reset, keep = (x_gates + h_gates).sigmoid_().chunk(2, 1)
        return (torch.lerp(torch.addcmul(x_new, reset, h_new).tanh(), state[0], keep),)

    def forward(self, x: Tensor, layout: Layout, start: Tensor | None = None) -> Tensor:
        """`[total, inputs]` to `[total, width]`. `start` is each sequence's first `h`."""
        weight = self.weights()[1]
        dtype = weight.dtype
        if start is None:
            h = x.new_zeros(layout.count, self.hidden, dtype=dtype)
        else:
            h = start.index_select(0, layout.order).to(dtype)
        if not (x.is_cpu and (torch.is_grad_enabled() or getattr(weight, "rounded", False))):
            return self._fused(x.to(dtype), layout, h)
        if self.both_ways:
            return torch.cat([self._scan(x, layout, h, False), self._scan(x, layout, h, True)], 1)
        return self._scan(x, layout, h, False)

    def final(self, outputs: Tensor, layout: Layout) -> Tensor:
        """`[count, width]`: each direction's output once it has read a whole sequence."""
        last = outputs.index_select(0, layout.last)
        if not self.both_ways:
            return last
        first = outputs.index_select(0, layout.first)
        return torch.cat([last[:, : self.hidden], first[:, self.hidden :]], 1)

    def _scan(self, x: Tensor, layout: Layout, h: Tensor, reverse: bool) -> Tensor:
        """On a CPU, torch's loop makes a weight gradient at each step and cannot use int8."""
        weight, _, bias, _ = self.weights(reverse)
        of_inputs = F.linear(layout.to_steps(x, reverse), weight, bias).to(h.dtype)
        state, outputs = self.state(h), []
        with time_loop():
            for of_input in of_inputs.split(layout.sizes):
                if len(of_input) < len(state[0]):
                    state = tuple(part[: len(of_input)] for part in state)
                state = self.advance(of_input, state, reverse)
                outputs.append(state[0])
        return layout.from_steps(torch.cat(outputs), reverse)

    def _fused(self, x: Tensor, layout: Layout, h: Tensor) -> Tensor:
        packed = PackedSequence(layout.to_steps(x), torch.tensor(layout.sizes, device="cpu"))
        state = self.state(h.repeat(1 + self.both_ways, 1, 1))
        # Half precision would need loss scaling in cuDNN's recurrences, which use TF32 instead.
        with torch.autocast(x.device.type, enabled=False):
            outputs, _ = self.torch(packed, state if self.is_lstm else state[0])
        return layout.from_steps(outputs.data)
