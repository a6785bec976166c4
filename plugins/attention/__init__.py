"""Attention modules."""

from chinwag.core import hookimpl


@hookimpl
def register_attention() -> dict[str, str]:
    return {
        "additive": f"{__name__}.additive:Additive",
        "dot": f"{__name__}.dot:Dot",
    }
