"""From conversations to examples: the split, the vocabulary, the topics and the windows."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from chinwag.core import UserError
from chinwag.core.codec import Codec, Dialogue
from chinwag.core.corpus import Conversation
from chinwag.core.examples import Examples
from chinwag.core.progress import progress_bar, say
from chinwag.core.recipe import DataOptions, Recipe, component
from chinwag.core.registry import Registry

MIN_EXCHANGES = 10
_FEW_CONVERSATIONS, _PIECE = 20, 20
_NOT_LETTERS = re.compile(r"[^\w\n]+")


class Split(NamedTuple):
    train: list[list[Conversation]]
    """For each corpus."""
    validation: list[Conversation]


class Data(NamedTuple):
    train: Examples
    weights: np.ndarray
    """How often an epoch takes each of `train`, on average."""
    validation: Examples


def data_hash(corpora: Sequence[Sequence[Conversation]], weights: Sequence[float]) -> str:
    digest = hashlib.sha256()
    for corpus, weight in zip(corpora, weights, strict=True):
        digest.update(f"{weight:g}\0".encode())
        for each in corpus:
            digest.update("\n".join([*each.turns, f"{each.learn}\0"]).encode())
    return digest.hexdigest()


def split(corpora: Sequence[Sequence[Conversation]], options: DataOptions) -> Split:
    """By conversation, and by content alone: no seed changes it, and copies go the same way."""
    if options.skip:
        corpora = [list(_without(re.compile(options.skip), corpus)) for corpus in corpora]
    _refuse_degenerate(chain.from_iterable(corpora))
    keys = [np.fromiter(map(_key, corpus), np.uint64) for corpus in corpora]
    if len(np.unique(np.concatenate(keys))) < _FEW_CONVERSATIONS:
        # One long chat has no other conversation to hold out.
        corpora = [[piece for each in corpus for piece in _pieces(each)] for corpus in corpora]
        keys = [np.fromiter(map(_key, corpus), np.uint64) for corpus in corpora]
    distinct = np.unique(np.concatenate(keys))
    if len(distinct) < 2:
        raise UserError("This corpus is one short conversation, which leaves none to validate on.")
    cut = distinct[min(max(round(options.validation * len(distinct)), 1), len(distinct) - 1)]
    train = []
    held: dict[int, Conversation] = {}
    for corpus, own in zip(corpora, keys, strict=True):
        train.append([corpus[index] for index in np.flatnonzero(own >= cut).tolist()])
        held |= {int(own[index]): corpus[index] for index in np.flatnonzero(own < cut).tolist()}
    return Split(train, [held[key] for key in sorted(held)])


def fit_codec(recipe: Recipe, parts: Split, registry: Registry, seed: int) -> Codec:
    """Tokenizers and topics, which see the training split alone."""
    conversations = [each.turns for corpus in parts.train for each in corpus]

    def tokenizer(which: slice) -> Any:
        cls, options = component(registry, "tokenizer", recipe.tokenizer)
        fitted = cls(options)
        fitted.fit([turn for turns in conversations for turn in turns[which]])
        return fitted

    if recipe.data.separate_vocabularies:
        source, target = tokenizer(slice(-1)), tokenizer(slice(1, None))
    else:
        source = target = tokenizer(slice(None))
    say(f"Vocabulary: {len(target):,} {recipe.tokenizer['use']}.")
    topics = None
    if recipe.topics is not None:
        cls, options = component(registry, "topics", recipe.topics)
        topics = cls(options)
        with progress_bar("Fitting topics") as progress:
            topics.fit(conversations, seed, progress)
        say(f"Topics: {recipe.topics['use']}, with {len(topics.words) - 1:,} topic words.")
    return Codec(recipe.data, source, target, topics)


def make_examples(
    parts: Split, weights: Sequence[float], codec: Codec, reads_replies: bool, seed: int
) -> Data:
    options, random = codec.options, np.random.default_rng(seed)
    repeats: Counter[str] = Counter()
    counts = [0] * len(weights)

    def training() -> Iterator[Dialogue]:
        for index, corpus in enumerate(parts.train):
            # Shuffled, so that the repeats which are kept are not simply a file's first.
            shuffled = (corpus[place] for place in random.permutation(len(corpus)))
            for dialogue in chain.from_iterable(windows(each, options) for each in shuffled):
                for variant in _variants(dialogue, options, repeats, random):
                    counts[index] += 1
                    yield variant

    validation = [window for each in parts.validation for window in windows(each, options)]
    train = codec.encode(training(), reads_replies)
    if capped := sum(max(count - options.max_repeats, 0) for count in repeats.values()):
        say(f"Not learnt: {capped:,} repeats of replies past data.max_repeats.")
    return Data(train, np.repeat(weights, counts), codec.encode(validation, reads_replies))


def windows(conversation: Conversation, options: DataOptions) -> Iterator[Dialogue]:
    """Dialogues in which each reply comes once, after at most `options.turns - 1` turns."""
    turns, learn, reach = conversation.turns, conversation.learn, options.turns - 1
    learnt = (index for index in range(1, len(turns)) if learn is None or learn[index])
    for _, group in groupby(learnt, lambda index: index if options.join else (index - 1) // reach):
        indices = list(group)
        start = max(indices[-1] - reach, 0)
        yield Dialogue(turns[start : indices[-1]], [(i - start, turns[i]) for i in indices])


def _variants(
    dialogue: Dialogue, options: DataOptions, repeats: Counter[str], random: np.random.Generator
) -> Iterator[Dialogue]:
    """The dialogue less its overused replies, and some of its replies with no history."""
    replies = []
    for position, text in dialogue.replies:
        if options.max_repeats:
            repeats[text] += 1
        if repeats[text] <= options.max_repeats:
            replies.append((position, text))
            if options.drop_history and random.random() < options.drop_history:
                yield Dialogue([""], [(1, text)])
    if replies:
        yield Dialogue(dialogue.turns[: replies[-1][0]], replies)


def _key(conversation: Conversation) -> int:
    text = "\n".join(conversation.turns).casefold()
    gist = _NOT_LETTERS.sub("", text)
    return int.from_bytes(hashlib.sha256((gist if gist.strip() else text).encode()).digest()[:8])


def _part(conversation: Conversation, start: int, stop: int) -> Iterator[Conversation]:
    """A stretch of a conversation, if it has a reply to learn."""
    turns, learn = conversation.turns[start:stop], conversation.learn
    if len(turns) > 1 and (learn is None or any(learn[start + 1 : stop])):
        yield Conversation(turns, learn and learn[start:stop], conversation.topic)


def _pieces(conversation: Conversation) -> Iterator[Conversation]:
    size = min(_PIECE, max(len(conversation.turns) // 4, 4))
    for start in range(0, len(conversation.turns), size):
        yield from _part(conversation, max(start - 1, 0), start + size)


def _without(pattern: re.Pattern[str], corpus: Iterable[Conversation]) -> Iterator[Conversation]:
    skipped = 0
    for each in corpus:
        cuts = [index for index, turn in enumerate(each.turns) if pattern.search(turn)]
        skipped += len(cuts)
        for before, stop in pairwise([-1, *cuts, len(each.turns)]):
            yield from _part(each, before + 1, stop)
    if skipped:
        say(f"Skipped: {skipped:,} turns that match data.skip.")


def _refuse_degenerate(conversations: Iterable[Conversation]) -> None:
    exchanges, replies = set(), set()
    for conversation in conversations:
        for index, exchange in enumerate(pairwise(conversation.turns), 1):
            if conversation.learn is None or conversation.learn[index]:
                exchanges.add(exchange)
                replies.add(exchange[1])
        if len(exchanges) >= MIN_EXCHANGES and len(replies) > 1:
            return
    raise UserError(
        f"This corpus is too small or too repetitive to train on. Different exchanges: "
        f"{len(exchanges):,} (at least {MIN_EXCHANGES} are needed); different replies: "
        f"{len(replies):,} (at least 2). `chinwag data` shows what was read."
    )
