"""Fast building blocks that any component can use."""

from chinwag.core.nn.layout import Layout, to_device
from chinwag.core.nn.loop import LoopLinear, loop_linear, time_loop
from chinwag.core.nn.recurrent import RNN, CellName
from chinwag.core.nn.softmax import Boost, token_losses

__all__ = [
    "RNN",
    "Boost",
    "CellName",
    "Layout",
    "LoopLinear",
    "loop_linear",
    "time_loop",
    "to_device",
    "token_losses",
]
