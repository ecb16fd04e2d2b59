"""The values that are typed into fields."""

import contextlib
import re
from datetime import date, timedelta

from pytest_assertiva.pages.view import Control, View
from pytest_assertiva.pages.words import pattern

# Words that no page has, so that they can be recognised wherever they turn up.
ORDINARY = ("Quokka", "Narwhal", "Axolotl", "Pangolin", "Tapir", "Okapi", "Ibex", "Marmot")
MARKUP = "<b data-typed>Gecko</b>"
LONG = " ".join(["Capybara"] * 40)
_FIRST_DAY = date(2031, 3, 10)

_NUMERIC = pattern(
    r"amount|price|cost|\bqty|quantity|\bage\b|number|\bbill\b|\btip\b|percent|\brate\b|weight|height|width|length|"
    r"celsius|fahrenheit|kelvin|temperature|\b(km|kg|cm|miles|lbs?)\b|people|guests|years|months|hours|minutes|seconds|"
    r"\bcount\b|budget|income|salary|total|\bvalue\b|guess|score|°|[$€£%]"
)
_BY_PURPOSE = [
    (pattern(r"e-?mail"), "{word}@example.com"),
    (pattern(r"password|passphrase"), "Wombat-42-secret!"),
    (pattern(r"\burl\b|website|\blink\b"), "https://example.com/{word}"),
    (pattern(r"\btel\b|phone|mobile"), "555010{turn:04}"),
    (pattern(r"\bzip|postal|postcode"), "1234{turn}"),
    (pattern(r"card.?number|cc-number"), "4242424242424242"),
    (pattern(r"\bcv[vc]\b|cc-csc"), "123"),
    (pattern(r"mm ?/ ?yy|expir"), "12/35"),
    (pattern(r"\bhex\b|colou?r"), "#3366{turn}{turn}"),
]
_CODE_FIELD = pattern(r"coupon|promo|voucher|discount|\bcode\b")
_EXAMPLE = pattern(r"(?:e\.g\.|for example|\btry|\bex\.?:)[:,]?\s*[\"'“]?([^,()\"'”]+)")
_CODE = re.compile(r"\b[A-Z]{3,}\d{0,3}\b")
_FIXED = {"time": "1{turn}:30", "month": "2031-0{next}", "week": "2031-W1{turn}", "color": "#3366{turn}{turn}"}
_SHAPES = ("12345", "1234", "123456", "123", "ABC123", "AB-1234", "ABC", "AB", "quokka", "555-010-0001", "AB1 2CD")


def number_of(text: str) -> float | None:
    with contextlib.suppress(ValueError):
        return float(text)
    return None


def word_in(text: str) -> str:
    """One of our own words, which cannot have come from the page."""
    return next((word for word in ORDINARY if word.lower() in text.lower()), "")


def wants_number(field: Control) -> bool:
    if field.type in ("number", "range") or field.inputmode in ("numeric", "decimal"):
        return True
    looks_numeric = any(number_of(text) is not None for text in (field.value, field.placeholder))
    return field.type == "text" and not field.is_search and bool(looks_numeric or _NUMERIC.search(_words(field)))


def _words(field: Control) -> str:
    return f"{field.type} {field.name} {field.placeholder} {field.hint}"


def ordinary(field: Control, view: View, turn: int = 0) -> str:
    """A value that the field should accept. Each `turn` gives another."""
    turn %= len(ORDINARY)
    if field.type in ("date", "datetime-local"):
        day = (_FIRST_DAY + timedelta(days=3 * turn)).isoformat()
        day = "1990-05-17" if re.search("birth|dob", _words(field), re.I) else day
        day = min(max(day, field.min[:10]), field.max[:10] or day)
        return day if field.type == "date" else f"{day}T10:30"
    if field.type in _FIXED:
        return _FIXED[field.type].format(turn=turn, next=turn + 1)
    if field.type in ("number", "range"):
        return _number(field, turn)
    candidates = _texts(field, view, turn)
    return next((text for text in candidates if _fits(field, text)), candidates[0])


def _texts(field: Control, view: View, turn: int) -> list[str]:
    word = ORDINARY[turn]
    example = [match[1].strip()] if (match := _EXAMPLE.search(f"{field.placeholder}, {field.name}")) else []
    texts = [
        text.format(word=word.lower(), turn=turn) for purpose, text in _BY_PURPOSE if purpose.search(_words(field))
    ]
    if _CODE_FIELD.search(_words(field)):
        codes = sorted(_CODE.findall(f"{field.placeholder} {view.text}"), key=lambda code: code.isalpha())
        texts = [*texts, *example, *codes]
    if field.is_search:
        texts = []
    elif wants_number(field):
        texts.append(_number(field, turn))
    padded = word + "a" * (int(number_of(field.minlength) or 0) - len(word))
    plain = [f"{padded} and its many friends"] if field.type == "textarea" else []
    return [
        *texts,
        *plain,
        padded,
        *example,
        field.placeholder,
        padded[: int(number_of(field.maxlength) or 9)],
        *_SHAPES,
    ]


def _fits(field: Control, text: str) -> bool:
    if not text or not (number_of(field.minlength) or 0) <= len(text) <= (number_of(field.maxlength) or len(text)):
        return False
    try:
        return not field.pattern or re.fullmatch(field.pattern, text) is not None
    except re.error:
        return True


def _number(field: Control, turn: int) -> str:
    low, high = number_of(field.min), number_of(field.max)
    if field.type == "range":
        low, high = low or 0, 100 if high is None else high
    step = number_of(field.step) or 1
    wanted = (20, 3, 40, 7, 12, 60, 5, 25)[turn]
    start = low or 0
    count = max(1, round((wanted - start) / step) if wanted > start else wanted)
    if high is not None and start + count * step > high:
        count = (turn * 3 + 2) % (max(0, int((high - start) / step)) + 1)
    return f"{start + count * step:.10g}"


def unusual(field: Control) -> list[str]:
    """Values at the edges, which the field allows or at least lets a person type."""
    if field.type in ("number", "range"):
        return [*filter(None, [field.min, field.max]), *(["0", ""] if field.type == "number" else [])]
    if not field.is_typed or wants_number(field):
        return ["0", ""] if field.is_typed else []
    limit = int(number_of(field.maxlength) or len(LONG))
    return [*([MARKUP] if limit >= len(MARKUP) else []), LONG[:limit].strip(), "   ", ""]


def forbidden(field: Control) -> list[str]:
    """Values that break what the field itself declares."""
    values = [""] if field.required else []
    if field.type == "number":
        low, high = number_of(field.min), number_of(field.max)
        values += [f"{limit + beyond:.10g}" for limit, beyond in ((low, -1), (high, 1)) if limit is not None]
    if field.type in ("email", "url") or field.pattern:
        values.append("no good")
    return values
