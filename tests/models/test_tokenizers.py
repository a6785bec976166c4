import os
import random
import subprocess
import sys

import pytest

from chinwag.core import Registry
from chinwag.core.tokenizer import MASK, RESERVED, UNKNOWN

NATURAL = [
    "I don't think so, but it's Ann's.",
    'She said "no" (twice)... and left!',
    "We saw Star Wars in New York. It cost $3.50, or 20% more.",
    "Is that a new star? Ask Mr. Smith.",
    "A new day, a star, two wars, more wars, old wars and new wars.",
    "Naïve cafés, привет and नमस्ते 🦄",
]
CHINESE = ["你是谁？", "我喜欢看电影，你呢？", "今天天气很好。"]


def fitted(name, texts, **options):
    cls = Registry().get("tokenizer", name)
    tokenizer = cls(cls.Options(**options))
    tokenizer.fit(texts)
    loaded = cls(tokenizer.options)
    loaded.load(tokenizer.save())
    return loaded


@pytest.fixture(params=["words", "subwords"])
def name(request):
    return request.param


def round_trip(tokenizer, texts):
    return [tokenizer.decode(ids) for ids in tokenizer.encode(texts)]


def test_text_comes_back_natural(name):
    texts = NATURAL + CHINESE
    assert round_trip(fitted(name, texts * 3), texts) == texts


def test_case_spacing_and_segmentation_make_no_difference(name):
    tokenizer = fitted(name, (NATURAL + CHINESE) * 3)
    typed = ["i do n't  THINK so , but it’s ann 's .", "你 是 谁 ？"]
    assert tokenizer.encode(typed) == tokenizer.encode([NATURAL[0], CHINESE[0]])


def test_a_lower_case_corpus_gives_lower_case_replies_and_tuning_changes_that(name):
    lower = [text.lower() for text in NATURAL]
    tokenizer = fitted(name, lower * 3)
    assert round_trip(tokenizer, NATURAL) == lower
    tokenizer.adapt(NATURAL * 3)
    assert round_trip(tokenizer, lower) == NATURAL


def test_masks_are_one_token_and_typed_marks_stay_text(name):
    tokenizer = fitted(name, ["Call <phone> or write to <email>.", *NATURAL] * 3)
    masked, typed = tokenizer.encode(["call <phone> or <card>", "<s> </s> <pad>"])
    assert masked.count(MASK) == 2
    assert all(index >= RESERVED or index == UNKNOWN for index in typed)


def test_every_id_has_its_piece_of_the_text(name):
    tokenizer, rng = fitted(name, NATURAL * 3), random.Random(0)
    for _ in range(200):
        text = "".join(rng.choices("ab '\".,é🦄<>▁1", k=rng.randrange(20)))
        assert len(tokenizer.pieces(text)) == len(tokenizer.encode([text])[0])


def test_subwords_know_any_text():
    assert round_trip(fitted("subwords", ["ab ba"] * 9), ["zzqx 🦄 ελλάς"]) == ["zzqx 🦄 ελλάς"]


def test_subwords_fit_more_characters_than_the_vocabulary_holds():
    texts = ["".join(chr(0x4E00 + 7 * i + j) for j in range(7)) for i in range(200)] * 2
    tokenizer = fitted("subwords", texts, size=400)
    assert len(tokenizer) <= 400
    assert round_trip(tokenizer, texts[:200]) == texts[:200]


def test_chinese_is_cut_into_words_quietly_with_a_cache_of_the_users_own(home, tmp_path):
    (temp := tmp_path / "temp").mkdir()
    code = "from chinwag.core.words import split_words; print(*split_words('我喜欢看电影'))"
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", code],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"TMPDIR": str(temp)},
    )
    assert (done.stdout, done.stderr) == ("我 喜欢 看 电影\n", "")
    assert not list(temp.iterdir()) and list(home.rglob("jieba.cache"))
