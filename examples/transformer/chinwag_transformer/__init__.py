"""A Transformer (Vaswani et al. 2017) for chinwag."""

from pathlib import Path

from chinwag.core import hookimpl


@hookimpl
def register_encoders() -> dict[str, str]:
    return {"transformer": f"{__name__}.encoder:TransformerEncoder"}


@hookimpl
def register_decoders() -> dict[str, str]:
    return {"transformer": f"{__name__}.decoder:TransformerDecoder"}


@hookimpl
def register_recipes() -> dict[str, Path]:
    return {"transformer": Path(__file__).with_name("recipe.toml")}
