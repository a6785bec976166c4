"""MMI-antiLM (Li et al. 2015)."""

from collections.abc import Sequence

from chinwag.core.responder import History, Responder


def anti_lm(
    responder: Responder, histories: Sequence[History], replies: Sequence[Sequence[str]]
) -> list[list[float]]:
    """Favours replies that would be unlikely with no history, and so belong to this one.

    It suits a model that was trained with `data.drop_history`.
    """
    scores = responder.score([[] for _ in histories], replies)
    return [[-score for score in group] for group in scores]
