"""Decoders."""

from chinwag.core import hookimpl


@hookimpl
def register_decoders() -> dict[str, str]:
    return {
        "joint-attention": f"{__name__}.joint:JointAttentionDecoder",
        "rnn": f"{__name__}.rnn:RNNDecoder",
    }
