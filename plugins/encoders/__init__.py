"""Encoders: every stage between the embeddings and the decoder."""

from chinwag.core import hookimpl


@hookimpl
def register_encoders() -> dict[str, str]:
    return {
        "attend": f"{__name__}.context:Attend",
        "context-rnn": f"{__name__}.context:ContextRNN",
        "global-latent": f"{__name__}.latent:GlobalLatent",
        "local-latent": f"{__name__}.latent:LocalLatent",
        "rnn": f"{__name__}.utterance:UtteranceRNN",
        "topic-summariser": f"{__name__}.topic:TopicSummariser",
        "topic-words": f"{__name__}.topic:TopicWords",
    }
