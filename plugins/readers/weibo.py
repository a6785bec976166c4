"""Corpora drawn from Weibo: parallel post and response files (STC), and LCCC."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from chinwag.core.reader import Dialogue, Reader, Source
from chinwag.plugins.readers.jsonfile import records, text_of

_CHINESE = "\u3001-\u9fff\uff01-\uff60"
_SEGMENTATION = re.compile(f"(?<=[{_CHINESE}]) +| +(?=[{_CHINESE}])")
_SIDES = [("post", "response"), ("source", "target"), ("src", "tgt"), ("question", "answer")]


def _is_segmented(source: Source) -> bool:
    """Whether spaces were put between Chinese words. People type, and expect, none."""
    runs = re.findall("[\u4e00-\u9fff]+", source.head)
    spaced = re.findall("(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])", source.head)
    return len(spaced) * 5 > sum(map(len, runs))


def _dialogue(turns: list[str], segmented: bool) -> Dialogue:
    if segmented:
        turns = [_SEGMENTATION.sub("", " ".join(turn.split())) for turn in turns]
    return Dialogue(turns)


class ParallelReader(Reader):
    """Two files whose names differ in one word, such as `train_post` and `train_response`."""

    rank = 8

    def recognises(self, source: Source) -> bool:
        return not source.name.lower().endswith((".csv", ".tsv")) and bool(_pair(source))

    def companions(self, source: Source) -> list[str]:
        return [each.name for each in _pair(source) or ()]

    def read(self, source: Source) -> Iterator[Dialogue]:
        if (pair := _pair(source)) is None:
            raise source.error("name two files in one folder NAME_post and NAME_response.", 0)
        posts, responses = pair
        segmented = _is_segmented(posts)
        for post, response in zip_longest(posts.lines(), responses.lines()):
            if (post is None or response is None) and (post or response or "").strip():
                longer, shorter = (responses, posts) if post is None else (posts, responses)
                raise longer.error(f"{shorter.name} has ended. The two must match line for line.")
            if (post or "").strip() or (response or "").strip():
                yield _dialogue([post or "", response or ""], segmented)


def _pair(source: Source) -> tuple[Source, Source] | None:
    for sides in _SIDES:
        for own, other in sides, sides[::-1]:
            for case in str.lower, str.title, str.upper:
                word = rf"(?<![A-Za-z]){case(own)}(?=[sS]?(?![A-Za-z]))"
                name = re.sub(word, case(other), source.name)
                if name != source.name and (partner := source.beside(name)):
                    return (source, partner) if own == sides[0] else (partner, source)
    return None


class LcccReader(Reader):
    """Lists of turns in JSON: one a line, a list of them, or such a list for each split."""

    rank = 4

    def recognises(self, source: Source) -> bool:
        return bool(re.match(r'\s*(?:\{\s*"[^"\n]*"\s*:\s*\[\s*)?(?:\[\s*){1,2}"', source.head))

    def read(self, source: Source) -> Iterator[Dialogue]:
        segmented = _is_segmented(source)
        for record in records(source):
            for split in record.values() if isinstance(record, dict) else [[record]]:
                if not (isinstance(split, list) and all(isinstance(each, list) for each in split)):
                    raise source.error('expected lists of turns, as in [["Hi", "Hello"]].')
                for turns in split:
                    yield _dialogue([text_of(source, turn) for turn in turns], segmented)
