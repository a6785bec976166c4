"""Finds private details by their shape, and by the words around them.

Every pattern does bounded work at each position, so masking takes linear time.
"""

import re
from collections.abc import Callable

MASKS = ("<phone>", "<email>", "<url>", "<card>", "<code>")

# Patterns see a copy of the text, of the same length, with digits and their marks in ASCII.
_ZEROS = "\u0660\u06f0\u0966\u09e6\u0e50\uff10"
_FOLD = {ord(zero) + n: str(n) for zero in _ZEROS for n in range(10)} | str.maketrans(
    "＠＋（）．－\u2010\u2011\u2012\u2013\u2212", "@+().------"
)
_WORTH_A_LOOK = re.compile(r"[\d@＠/.](?:(?<=[@＠/])|(?<=[wW]{3}\.)|(?<=\d)(?:\D{0,3}\d){3})")
_MAX_PASSES = 8

_UNSPACED = "\u0e00-\u0eff\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef"  # no space ends a word here
_LETTER = rf"[^\W{_UNSPACED}]"
_EMAIL = re.compile(
    rf"{_LETTER}(?:{_LETTER}|[.%+'-]){{0,63}}+@(?:(?:{_LETTER}|-){{1,63}}+\.){{1,8}}"
    rf"[^\W\d_{_UNSPACED}]{{2,24}}"
)
_URL = re.compile(
    r"(?:(?:https?|ftp|tg)://|(?<![a-z])www\.(?=\w)|(?<![a-z0-9.-])(?:[a-z0-9-]{1,63}+\.){1,5}"
    r"(?:com|org|net|edu|gov|info|app|dev|io|me|ly|gl|gg|be|co|tv|cn|ru|de|fr|uk|us)/(?=[\w+@#?]))"
    rf"""[^\s<>"“”{_UNSPACED}]*[^\s<>"“”{_UNSPACED}.,;:!?)\]'’…]""",
    re.IGNORECASE,
)


def _number(shapes: str) -> re.Pattern[str]:
    """Any of the shapes, unless it is a sum of money or a part of a longer number."""
    return re.compile(
        rf"(?:(?=[+(])|(?<![\d$€£¥￥₹])(?<!\d\.))(?:{shapes})(?![\d%€]|[.:]\d)",
        re.VERBOSE | re.ASCII,
    )


_CARD = _number(r"""
    \d{4}([ .-])\d{4}\1\d{4}\1\d{4}(?:\1\d{3}(?!/))? | \d{4}[ -]\d{6}[ -]\d{4,5}
  | \d{13,19} | \d{17}[Xx] | \d{3}-\d\d-\d{4}                                  # identity numbers
  | \b[A-Z]{2}\d\d(?:\ ?[A-Z0-9]{4})(?:\ ?\d{4}){2,6}(?:\ ?\d{1,3})?           # IBAN
""")
_INTERNATIONAL = _number(r"""
    (?:\(?\+\ ?|00)[1-9](?:[ ().-]{0,3}\d){6,11}(?:[.-]?\d){0,3}
  | (?<=@)[1-9]\d{7,14}                                                        # a WhatsApp mention
""")
_NATIONAL = _number(r"""
    (?:86[ -]?)?1[3-9]\d[ .-]?\d{4}[ .-]?\d{4} | 1\ [3-9](?:\ \d){9}           # China
  | (?:1[ .-])?[2-9]\d\d[ .-]\d{3}[ .-]?\d{4} | \d{3}-\d{3}-\d{4}              # North America
  | (?:[178][ -]?)?\(\d{2,5}\)[ -]?\d{3,5}(?:[ .-]?\d){3,5}                    # an area code
  | [78][ -]?\d{3}[ -]\d{3}[ -]?\d\d[ -]?\d\d | [6-9]\d{4}[ -]\d{5}            # Russia, India
  | (?<!\d[:/-])0[1-9]\d{0,3}[ /.-]{0,3}\d\d(?:[ .-]?\d){4,6}                  # a trunk prefix
  | \d{10,12}
""")
_LOCAL = _number(r"(?<!\d[,:/-])\d{2,4}(?:[ .-]?\d){5,8}")
_LOCAL_BEYOND_DOUBT = re.compile(r"[2-9]\d\d-(?!1|20)\d{3}[1-9]")  # not a range, such as 500-1500
_CODE = _number(r"(?<!\d[,:/-])(?:G-)?(?:\d{3}[ -]\d{3}|\d{4,8})(?![,/-]\d)")

_YEARS = re.compile(r"(?:(?:1[5-9]|20)\d\d\W*)+")
_DATE = re.compile(
    r"(?<!\d)(?:[0-3]?\d([ ./-])[0-3]?\d\1(?:19|20)\d\d|(?:19|20)\d\d([ ./-]?)[01]\d\2[0-3]\d)\b"
    r"|^[0-3]?\d([./-])[0-3]?\d\3\d\d(?: |$)"
)
# A round number, a list of them, a year and then a count, or one key held down.
_NO_PHONE = re.compile(r"\d+00000|\d+00[ -]\d+00(?: \d+00)?|\((?:19|20)\d\d\).*|(\d)\1+")
_PHONE_WORDS = re.compile(
    r"(?:\b(?:(?:tele)?(?:phone|fon)|tel|cell|mobile|fax|call|dial|whatsapp|(?:text|reach|ring) me"
    r"|(?:my|your|his|her|their|our|new) number|n[uú]mero|nummer|teléfono|móvil|тел|телефон|номер)"
    r"\b|电话|電話|手机|手機|号码|號碼|拨打|撥打|致电|热线|联系|聯絡|微信|qq)"
    r"[^\d.!?。]{0,20}\.? ?$",
    re.IGNORECASE,
)
_SECRET = (
    r"\b(?:otp|2fa|pin|passcode|password|passwort|contraseña|senha|пароль|\w{0,16}(?:ungs|heits)code"
    r"|(?:verification|log-?in|sign-?in|security|confirmation|access|auth\w{0,10}|sms|one.time"
    r"|whatsapp|telegram) code|код подтверждения|código de verifica\w{3,4})\b"
    r"|[验驗][证證][码碼]|校验码|动态码|密[码碼]|認証コード|確認コード|인증번호"
)
_CODE_WORD = (
    r"(?<!<)(?<!zip )(?<!area )(?<!post )(?<!postal )(?<!error )(?<!of )"
    r"\b(?:code|c[oó]digo|codice|kod|код)\b"
)
_NEAR_SECRET = re.compile(rf"(?:{_SECRET})[^\d.!?。]{{0,30}}$", re.IGNORECASE)
_NEAR_CODE = re.compile(rf"{_SECRET}|{_CODE_WORD}", re.IGNORECASE)
_NAMED_BEFORE = re.compile(
    rf"(?:{_SECRET}|{_CODE_WORD})"
    r"(?P<link>(?: ?(?:is|was|ist|lautet|es|est|é|是|为|為|[:：=-])){0,2})"
    r"""[ "'“*(]{0,2}$""",
    re.IGNORECASE,
)
_NAMED_AFTER = re.compile(
    rf" ?(?:is (?:your|my|the)|ist|es tu|是|为)[^\d.!?。]{{0,30}}?(?:{_SECRET}|{_CODE_WORD})",
    re.IGNORECASE,
)
_WINDOW = 60


def _digits(match: re.Match[str]) -> str:
    return "".join(filter(str.isdigit, match[0]))


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _WINDOW) : match.start()]


def _after(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + _WINDOW]


def _is_card(match: re.Match[str]) -> bool:
    digits = _digits(match)
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    luhn = sum(value // 10 + value % 10 for value in doubled) % 10 == 0
    hundreds = re.fullmatch(r"(?:\d\d00 ?){4}|\d+0{8}", match[0])
    if _YEARS.fullmatch(match[0]) or hundreds or len(set(digits)) == 1:
        return digits[0] in "456" and luhn and len(digits) == 16
    # Cards with a slip in them, accounts and identity numbers are private too. An ISBN is not.
    return len(digits) > 14 or not match[0].isdigit() or (luhn and digits[0] in "3456")


def _is_international(match: re.Match[str]) -> bool:
    return not re.fullmatch(r"\+ ?\d{1,3}(?:[ .]?\d{3})?[ .]?000|\+ ?\d+\.\d+", match[0])


def _is_national(match: re.Match[str]) -> bool:
    is_thousands = re.fullmatch(r"\d{3}(?: \d{3})+", match[0]) and re.search(
        r"\d $", _before(match)
    )
    return not (is_thousands or _DATE.match(match[0]) or _NO_PHONE.fullmatch(match[0]))


def _is_local(match: re.Match[str]) -> bool:
    if _DATE.search(match[0]) or _YEARS.fullmatch(match[0]) or _digits(match).endswith("0000"):
        return False
    return bool(_LOCAL_BEYOND_DOUBT.fullmatch(match[0]) or _PHONE_WORDS.search(_before(match)))


def _is_code(match: re.Match[str]) -> bool:
    before, after = _before(match), _after(match)
    named = _NAMED_BEFORE.search(before)
    if match[0].startswith("G-") or _NAMED_AFTER.match(after) or (named and named["link"]):
        return True
    if _YEARS.fullmatch(match[0]) or match[0].endswith("000"):
        return bool(named and _NEAR_SECRET.search(before))
    nearby = len(_digits(match)) == 6 and _NEAR_CODE.search(f"{before} {after}")
    return bool(named or nearby or _NEAR_SECRET.search(before))


_Rule = tuple[re.Pattern[str], Callable[[re.Match[str]], bool], str]
_RULES: list[_Rule] = [
    (_URL, bool, "<url>"),
    (_EMAIL, bool, "<email>"),
    (_INTERNATIONAL, lambda match: match[0][0] != "0" and _is_international(match), "<phone>"),
    (_CARD, _is_card, "<card>"),
    (_INTERNATIONAL, lambda match: match[0][0] == "0" and len(_digits(match)) > 10, "<phone>"),
    (_NATIONAL, _is_national, "<phone>"),
    (_CODE, _is_code, "<code>"),
    (_LOCAL, _is_local, "<phone>"),
]


def mask_private(text: str) -> str:
    """One line of clean text, with a mask in place of each private detail."""
    # A mask can bring a number within reach of the word that gives it away, hence the passes.
    for _ in range(_MAX_PASSES):
        if not _WORTH_A_LOOK.search(text) or (masked := _apply(_RULES, text)) == text:
            break
        text = masked
    return text


def mask_answer(question: str, answer: str) -> str:
    """Masks a bare number that the turn before it shows to be a code or a phone number."""
    if len(answer) > _WINDOW or not _WORTH_A_LOOK.search(answer):
        return answer
    rules: list[_Rule] = []
    if _NEAR_CODE.search(question):
        rules.append((_CODE, _is_bare, "<code>"))
    if _PHONE_WORDS.search(question[-_WINDOW:].rstrip("?？ ")):
        rules.append((_LOCAL, _is_bare, "<phone>"))
    return _apply(rules, answer)


def _is_bare(match: re.Match[str]) -> bool:
    is_ordinary = _YEARS.fullmatch(match[0]) or _DATE.search(match[0]) or match[0].endswith("000")
    return not is_ordinary and (len(_digits(match)) > 5 or len(_after(match)) < 2)


def _apply(rules: list[_Rule], text: str) -> str:
    folded = text.translate(_FOLD)
    for pattern, accept, mask in rules:
        edges = [
            edge for match in pattern.finditer(folded) if accept(match) for edge in match.span()
        ]
        if edges:
            kept = zip([0, *edges[1::2]], [*edges[::2], None], strict=True)
            # U+0338 would combine with the mask's closing bracket.
            text = mask.join(text[start:end] for start, end in kept).replace("\u0338", "")
            folded = text.translate(_FOLD)
    return text
