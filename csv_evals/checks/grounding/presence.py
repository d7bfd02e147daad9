"""Whether an answer has a number, a price or a date, or a certain one."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import product

from msgspec.structs import replace

from csv_evals.checks.criterion import Finding, Subject
from csv_evals.checks.grounding.claims import claims_of
from csv_evals.checks.grounding.facts import facts_of, has_date
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.loose_dates import short_dates
from csv_evals.checks.grounding.numbers import Number
from csv_evals.checks.grounding.roles import SYMBOL_UNITS
from csv_evals.checks.grounding.text import Span, Text, read
from csv_evals.checks.patterns import lazy
from csv_evals.errors import UserError
from csv_evals.language import tr, translatable

LAST_DAY = 31  # up to it, a bare number is as likely a day or an hour: "from 8 to 20"
PHONE = lazy(r"\b\d{3}-(?:\d{3}-\d{4}|\d\d-\d\d)\b")
HAS = translatable("the answer has {number}")


@lru_cache(maxsize=4096)
def _lone_number(written: str) -> Number | None:
    if written.isdecimal() and written.isascii() and len(written) < 16:
        return Number(0, len(written), ((int(written), 1),))
    text = Text(written.strip())
    if len(text.numbers) != 1 or (number := text.numbers[0]).in_words or number.start:
        return None
    if text.folded[number.end :] not in ("", "." if number.power else ""):
        return None
    # Whoever types 1.085 means a fraction; 1,085 is a fraction to some and not to others.
    if number.power or re.fullmatch(r"\D*\d+\.\d{3}\D*", written):
        number.readings = number.readings[:1]
    return number


def is_number(text: str) -> bool:
    """Whether a criterion is just a number, such as `67250` or `-3%`."""
    if len(text) > 80 or not any(map(str.isdecimal, text)) or re.match(r"0\d", text):
        return False  # 007 is a name
    return _lone_number(text) is not None


def _first(spans: Iterable[Span], answer: Text, has: str, lack: str) -> Finding:
    """`has` is a message, not yet translated, that names the first span."""
    quotes = tuple(dict.fromkeys(map(answer.quote, spans)))
    return Finding(True, tr(has, number=quotes[0]), quotes) if quotes else Finding(False, lack)


def _is_close(one: Number, other: Number, margin: float, sign: int = 1) -> bool:
    for (value, _), (centre, _) in product(one.readings, other.readings):
        if abs(value * sign - centre) <= margin:
            return True
    return False


def _in_percent(number: Number) -> float:
    return min(value for value, _ in number.readings) if number.hundredths else number.value


def _matching(wanted: Number, margin: float, answer: Text) -> Iterator[Span]:
    for number in answer.numbers:
        if not _is_close(number, wanted, margin):
            continue
        is_rescaled = wanted.percent and number.percent and wanted.hundredths != number.hundredths
        if is_rescaled and abs(_in_percent(number) - _in_percent(wanted)) > margin:
            continue  # 25 bp is not 25%
        before = answer.folded[max(number.start - 6, 0) : number.start]
        phones = PHONE.finditer(answer.folded, max(number.start - 9, 0), number.end + 9)
        if any(each.start() <= number.start < each.end() for each in phones):
            continue
        is_minus = number.sign < 0 or before.endswith(("minus ", "минус "))
        is_glued = "a" <= before[-1:] <= "z" and not number.currency
        if wanted.sign or wanted.currency or is_glued:  # only then are the words around it read
            claim = claims_of(answer.original, facts_of("")).by_start.get(number.start)
            units = ("", "cent", SYMBOL_UNITS.get(wanted.currency))
            if not claim or (wanted.currency and claim.unit not in units):
                continue
            is_minus = claim.way < 0 if wanted.sign else is_minus  # "fell 3%" is -3%, and 3% too
            is_glued &= not claim.is_money
        is_close = is_minus == (wanted.sign < 0) or _is_close(number, wanted, margin, sign=-1)
        if is_close and not is_glued and (number.percent or not wanted.percent):
            yield number
    if wanted.value and not (margin or wanted.sign or wanted.percent or wanted.currency):
        yield from (date for date in answer.dates if wanted.value in date.readings[0][::2])


def has_number(wanted: str, subject: Subject) -> Finding:
    """`wanted` has passed `is_number`."""
    answer, number = read(subject.answer), _lone_number(wanted)
    found = _matching(number, 0, answer) if number else ()
    return _first(found, answer, HAS, tr("the answer lacks {number}", number=wanted))


def number_within(text: str) -> Callable[[Subject], Finding]:
    """The test for `67250 ± 1%` or `67250 ± 50`. Beside a percentage, `± 1%` is one point."""
    parts = [_lone_number(part.strip()) for part in re.split(r"±|\+ ?/? ?[-−]", text)]
    wanted, tolerance = parts[0], parts[-1]
    if not wanted or not tolerance or len(parts) > 2 or (len(parts) == 2 and tolerance.sign):
        raise UserError(
            tr('"{text}" is not a number with a tolerance.', text=text.strip()),
            tr("Write it as: number: 67250 ± 1%"),
        )
    margin = tolerance.value if len(parts) == 2 else 0
    if tolerance.percent and not wanted.percent:
        margin *= wanted.value / 100
    if margin:
        margin *= 1 + 1e-9  # the bounds themselves count, whatever binary makes of them

    def test(subject: Subject) -> Finding:
        answer = read(subject.answer)
        lack = tr("the answer lacks {number}", number=text)
        if margin:
            lack = tr("the answer has no number within {number}", number=text)
        return _first(_matching(wanted, margin, answer), answer, HAS, lack)

    return test


def a_number(subject: Subject, in_words: bool = True) -> Finding:
    claims = claims_of(subject.answer, facts_of(""))
    numbers = (
        claim.number
        for claim in claims.all
        # "One of them" and "no one" count nothing.
        if claim.role != "name"
        and not (claim.number.in_words and not (in_words and (claim.value != 1 or claim.unit)))
    )
    return _first(
        numbers,
        claims.text,
        translatable("the answer has the number {number}"),
        tr("the answer has no number"),
    )


def a_price(subject: Subject) -> Finding:
    claims = claims_of(subject.answer, facts_of(subject.data))
    prices = [each for each in claims.all if claims.is_claim(each) and claims.is_price(each)]
    finding = _first(
        (each.number for each in prices),
        claims.text,
        translatable("the answer has the price {number}"),
        tr("the answer has no price"),
    )
    if not prices or claims.facts.is_market or any(map(_is_called_a_price, prices)):
        return finding
    if all(each.readings[0][1] == 1 and each.value <= LAST_DAY for each in prices):
        return Finding(None, tr("{number} may or may not be a price", number=prices[0].text))
    return replace(finding, tentative=True)


def _is_called_a_price(claim: Figure) -> bool:
    is_named = bool(claim.fields - {"open"}) or "product" in claim.cues  # "open" may be of hours
    return claim.is_money or bool(claim.owners) or is_named


def a_date(subject: Subject) -> Finding:
    answer = read(subject.answer)
    if not answer.dates and (short := short_dates(answer)):
        claims = claims_of(subject.answer, facts_of(subject.data)).by_start
        claim = claims.get(short[0].start)
        if claim and not (claim.unit or claim.kinds):
            quote = answer.quote(short[0])
            return Finding(None, tr("{number} may be a date or a number", number=quote), (quote,))
    return _first(
        answer.dates,
        answer,
        translatable("the answer has the date {number}"),
        tr("the answer has no date"),
    )


def the_data_date(subject: Subject) -> Finding:
    answer, data = read(subject.answer), read(subject.data)
    # The month alone does not date data that has a day.
    to_the_day = any(date.readings[0][2] for date in data.dates)
    dates = answer.dates + answer.possible_dates if data.dates else answer.dates
    found = (
        date
        for date in dates
        if (date.readings[0][2] or not to_the_day) and has_date(subject.data, date)
    )
    lack = tr("the answer has no date from the input")
    if data.dates:
        example = data.quote(data.dates[0])
        lack = tr("the answer has no date from the input, such as {date}", date=example)
    return _first(found, answer, translatable("the answer has the input's date {number}"), lack)
