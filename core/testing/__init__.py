"""Conformance checks for plugins: one call for each kind, for use in any test runner.

    def test_it_keeps_the_contract():
        check_attention(MyAttention, hidden=5)

Keyword arguments are the component's options.
"""

from chinwag.core.testing.adapter import check_adapter
from chinwag.core.testing.attention import check_attention
from chinwag.core.testing.checks import ConformanceError
from chinwag.core.testing.decoder import check_decoder
from chinwag.core.testing.encoder import check_encoder
from chinwag.core.testing.reader import check_reader
from chinwag.core.testing.recipe import check_recipe
from chinwag.core.testing.tokenizer import check_tokenizer
from chinwag.core.testing.topics import check_topics

__all__ = [
    "ConformanceError",
    "check_adapter",
    "check_attention",
    "check_decoder",
    "check_encoder",
    "check_reader",
    "check_recipe",
    "check_tokenizer",
    "check_topics",
]
