import random
import re
import unicodedata

import pytest

from chinwag.core.cleaning import MASKS, clean

PHONES = """
    +44 7700 900123 | +44 (0)20 7946 0958 | +1 (202) 555-0143 | +8613800138000 | +86 138 0013 8000
    0049 151 23456789 | +7 912 345-67-89 | +33 6 12 34 56 78 | +91 98765 43210 | +55 11 91234-5678
    (202) 555-0143 | 202-555-0143 | 202.555.0143 | 2025550143 | 1-800-555-0199 | 555-0143
    13800138000 | 138-0013-8000 | 138 0013 8000 | １３８００１３８０００ | 010-65551234
    07700 900123 | 020 7946 0958 | 06 12 34 56 78 | 06.12.34.56.78 | 0151/23456789
    8 (912) 345-67-89 | (11) 91234-5678 | 98765 43210 | 090-1234-5678 | ٠٥٠١٢٣٤٥٦٧
"""
ORDINARY = """
    in 1999 | 1939-1945 | 2019 2020 2021 2022 | 2019-2020 | $1,299.99 | 1 050 000 000 | 1000000000
    12,345,678 | 1.234.567,89 € | $2500000123 | won 108-102 | 6-4 3-6 7-6 | 2024-01-13 | 01.02.2024
    01/02/2024 10:30 | 05-06-2024 11 am | 2024-01-13 21:05:09 | 20240113 | 09:30-10:30 | 0900-1700
    3.14159265358979 | 0.00123456789 | 500-1000 | 768-1024 | 100 200 3000 | 1000 2000 3000 4000
    version 10.0.19045 | +15 000 000 | +3.5% | 8100000 people | call me in 2025 | call on 13.01.2024
    I wrote code in 2019 | 12000 lines of code | zip code 90210 | error code 1603 | 1920x1080
    9780306406157 | 2024年1月13日 | 一共35000元 | and/or | see you.Me too | @ann hi | awww.so cute
"""


def cases(table):
    return re.split(r" \| |\n +", table.strip())


@pytest.mark.parametrize("number", cases(PHONES))
def test_phone_numbers_are_masked_whatever_is_beside_them(number):
    assert clean(f"It is {number}, okay?") == "It is <phone>, okay?"
    assert clean(f"请打{number}找我") == "请打<phone>找我"


@pytest.mark.parametrize("text", cases(ORDINARY))
def test_ordinary_numbers_and_words_stay(text):
    assert clean(f"Well, {text} then.") == f"Well, {text} then."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mail zoë.o'neil+x@mail.example.co.uk.", "Mail <email>."),
        ("发到12345678@qq.com吧", "发到<email>吧"),
        ("(see https://example.com/a?b=1&c=d@e.org).", "(see <url>)."),
        ("看www.example.cn/x这个 t.me/+AbC", "看<url>这个 <url>"),
        ("4111 1111 1111 1111 12/27", "<card> 12/27"),
        ("3782 822463 10005 or 5555555555554444", "<card> or <card>"),
        ("卡号6222021234567890123。", "卡号<card>。"),
        ("IBAN DE89 3704 0044 0532 0130 00", "IBAN <card>"),
        ("Login code: 48151. Do not share it", "Login code: <code>. Do not share it"),
        ("G-481516 is your Google verification code", "<code> is your Google verification code"),
        ("Your WhatsApp code is 481-516", "Your WhatsApp code is <code>"),
        ("my PIN is 1984", "my PIN is <code>"),
        ("您的验证码是481516，五分钟内有效", "您的验证码是<code>，五分钟内有效"),
        ("call me on 612 345 678", "call me on <phone>"),
        ("ask @5511912345678", "ask @<phone>"),
        (",".join(["010-65551234"] * 12), ",".join(["<phone>"] * 12)),
        ("\u202a+1\u00a0202\u2011555\u20110143\u202c", "<phone>"),
    ],
)
def test_private_details_are_masked(text, expected):
    assert clean(text) == expected
    assert not any(mask in clean(text, mask=False) for mask in MASKS)


def test_only_visible_text_and_joiners_remain():
    text = "\ufeff cafe\u0301\t\x00\u200e\ud800 \x1b[31mis\x1b[0m\r\n👩\u200d🎨 می\u200cروم\u2028"
    assert clean(text) == "café is 👩\u200d🎨 می\u200cروم"


def test_cleaning_twice_changes_nothing():
    pieces = [*cases(PHONES), *MASKS, *"0123456789 .-+()@/e\u0301\u0338\u200e\x1b\n中"]
    pieces += ["code ", "is ", "call ", "a@b.co", "http://x", "www.", "481516", "[1m", " " * 3]
    generator = random.Random(0)
    for _ in range(3000):
        once = clean("".join(generator.choices(pieces, k=generator.randint(1, 10))))
        assert clean(once) == once
        assert unicodedata.is_normalized("NFC", once)


def test_a_pile_of_accents_is_cut_short():
    assert len(clean("a" + "\u0301\u0316" * 100_000)) <= 31
