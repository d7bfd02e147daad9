"""Values, however they are spelt: an amount with its unit, a time, a date, a phone number.

A value keeps its unit: `$12` is not "12 days", and `1GB` is "1 GB".
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from csv_evals.checks import clock, fractions, grounding, in_words, ranges
from csv_evals.checks.amounts import (
    NO_NOUN,
    Amount,
    amount_of,
    amounts_in,
    amounts_of,
    are_equal_amounts,
    in_seconds,
    is_same_amount,
    is_same_number,
    unit_sizes,
)
from csv_evals.checks.criterion import Finding, Subject, Test, all_of, any_of, has, lacks
from csv_evals.checks.grounding.claims import phone_digits
from csv_evals.checks.grounding.dates import Date
from csv_evals.checks.grounding.text import Text, read
from csv_evals.checks.in_words import or_in_words
from csv_evals.checks.patterns import lazy
from csv_evals.checks.placeholders import NO_ROW, Row, fill
from csv_evals.checks.words import Words
from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import Record

RANGE = lazy(r" ?(?:[-–—]|to|and|or|до|или) ?")
FROM = lazy(r"(?:from|со?) ")
YEAR_WORD = lazy(r" ?(?:года|г\.?)$|")
CALENDAR_YEAR = lazy(r"((?:19|20)\d\d) ?(?:год[ауе]?|г\.?)")
PHONE = lazy(r"\+?\(?\d(?:[ ()-]{0,2}\d){6,14}")
COMPARISON = lazy(
    r"(?i)[<>≤≥~≈]|\b(?:under|over|above|below|about|around"
    r"|approx\w*|roughly|than|at (?:most|least)"
    r"|max|min|maximum|minimum|exactly|between|около|примерно|более|менее|больше|меньше|выше|ниже"
    r"|дороже|дешевле|максимум|минимум|ровно)\b"
)
LATER_OR_EARLIER = lazy(r"(?i)\b(?:after|before|после|позже|позднее|раньше|ранее) \S*\d")
BELOW_ZERO = lazy(
    r"\(\W?\d[\d,. ]*\)|\b(?:los[st]|down|fell|drop|minus|negative|below zero|owe"
    r"|убыт|потер|минус|упал|сниз|мороз|ниже нуля)"
)
DAY_AND_MONTH = lazy(r"(?:[12]?\d|3[01])\.(?:0[1-9]|1[0-2])")
TIME_OF_DAY = lazy(r" час\w{0,2} (?:утра|дня|вечера|ночи)\b")
SHORTENED = lazy(r" ?(?:к|кал|календ|р|раб|cal|bus)[./] ?[дd](?:\b|н|ень|ay)")  # «28 к. д.»
LONGEST_VALUE = 80  # characters
MONEY_SIGNS = "$€£₽¥₹₸₴"


class Value(Record, frozen=True):
    """The value that a criterion names, and its place in the criterion."""

    reading: str
    start: int
    end: int
    test: Test
    is_count: bool = False  # a small whole number with no unit, as in `three scenarios`


def find_value(typed: str) -> Value | None:
    """The one value in a criterion, if it stands apart from the words: not `Q3` or `GPT-4`."""
    if ("/" in typed or len(typed) == 1) and fractions.is_proper(typed):
        decimal = partial(grounding.has_number, fractions.as_decimal(typed))
        return Value(tr("number"), 0, len(typed), partial(_has_fraction, Words(typed), decimal))
    if numbered := re.fullmatch(r"[#№] ?(\d+)", typed):
        return Value(tr("number"), 0, len(typed), Words(numbered[1]))
    text = Text(typed)
    value = _dates(text) or _date(text) or _time(text) or _quantity(text) or _weekdays(text)
    if PHONE.fullmatch(typed) and not text.dates and not (value and value.end == len(typed)):
        return Value(tr("phone number"), 0, len(typed), partial(_has_phone, typed))
    if value and re.search(r"[^\s(:=#№]$", typed[: value.start]):
        return None
    if value and re.match(r"[^\s).,/]", typed[value.end :]):
        return None
    return value


def whole_value(typed: str) -> Value | None:
    """The value that a text is, with no words beside it."""
    value = find_value(typed) if len(typed) <= LONGEST_VALUE else None
    return value if value and not (value.start or typed[value.end :]) else None


def number_within(text: str, row: Row = NO_ROW) -> Test:
    if not all(map(grounding.is_number, row.values())):
        raise not_a_number(row)
    return grounding.number_within(fill(text, row))


def not_a_number(row: Row) -> UserError:
    name = next((name for name, cell in row.items() if not grounding.is_number(cell)), "")
    what = tr(
        'a number is needed, and the column {name} holds "{cell}".',
        name=name,
        cell=shorten(row.get(name, "")),
    )
    return UserError(what, tr("Type a number there."))


def is_bound(text: str, banned: bool = False) -> bool:
    """`under $50` is met by "$45", which only a reader sees. So is a ban on `times after 6pm`."""
    return bool(COMPARISON.search(text) or (banned and LATER_OR_EARLIER.search(text)))


def are_equal(expected: str, given: str) -> bool | None:
    """Of two texts that are each one value. None where it is a matter of rounding or of form."""
    ours, theirs = (Text(fractions.as_decimal(each) or each) for each in (expected, given))
    if len(ours.dates) == len(theirs.dates) == 2:
        value = whole_value(expected)
        return True if value and value.test(Subject(given)).found else None
    if ours.dates or theirs.dates:
        if len(ours.dates) != 1 or len(theirs.dates) != 1:
            return None
        (first, *others), (second, *more) = ours.dates[0].readings, theirs.dates[0].readings
        if (first, others) != (second, more) and {first, *others} & {second, *more}:
            return True if len({first, *others, second, *more}) == 1 else None  # 03/04/2027
        differ = any(a and b and a != b for a, b in zip(first, second, strict=True))
        return first == second or (False if differ else None)  # one may lack its year
    if len(ours.times) == len(theirs.times) == 1:
        return not {*ours.times[0].readings}.isdisjoint(theirs.times[0].readings)
    if ours.times or theirs.times or len(ours.numbers) != 1 or len(theirs.numbers) != 1:
        value = whole_value(expected)
        is_alike = len(ours.numbers) == len(theirs.numbers) and len(ours.times) == len(theirs.times)
        return True if is_alike and value and value.test(Subject(given)).found else None
    return are_equal_amounts(amount_of(ours.numbers[0], ours), amount_of(theirs.numbers[0], theirs))


def may_be_equal(first: str, second: str) -> bool:
    """Of spellings that have two readings: the date `01/02/2026`, or an accountant's `(500)`."""
    for one, other in ((first, second), (second, first)):
        loss = re.fullmatch(r"\((\W?\d[\d., ]*%?)\)", one)
        if loss and are_equal(f"-{loss[1]}", other):
            return True
    ours, theirs = (
        {day for date in Text(each).dates for day in date.readings} for each in (first, second)
    )
    return not ours.isdisjoint(theirs)


def _date(text: Text) -> Value | None:
    if len(text.dates) != 1:
        return None
    date = text.dates[0]
    if len(set(date.readings)) > 1:
        return Value(tr("date"), date.start, date.end, partial(_has_either, text.quote(date), date))
    year, month, day = date.readings[0]

    def test(subject: Subject) -> Finding:
        answer = read(subject.answer)
        quotes = [
            answer.quote(each)
            for each in answer.dates
            for its_year, its_month, its_day in each.readings
            if its_month == month
            and day in (0, its_day)
            and (year == its_year or not year * its_year)
        ]
        return _found(quotes, text.quote(date))

    suffix = YEAR_WORD.match(text.folded, date.end)
    end = suffix.end() if suffix else date.end
    return Value(tr("date"), date.start, end, or_in_words(test, text.quote(date), in_words.dates))


def _has_either(typed: str, wanted: Date, subject: Subject) -> Finding:
    """03/04/2027 has two readings, so it is certain only in the same form."""
    answer = read(subject.answer)
    near = [each for each in answer.dates if {*each.readings} & {*wanted.readings}]
    same = [answer.quote(each) for each in near if each.readings == wanted.readings]
    return (
        _found(same, typed) if same or not near else in_words.may_be(typed, [answer.quote(near[0])])
    )


def _range(reading: str, text: Text, start: int, end: int, test: Test) -> Value:
    """In `from 9am to 5pm`, "from" is part of the value."""
    return Value(reading, 0 if FROM.fullmatch(text.folded, 0, start) else start, end, test)


def _dates(text: Text) -> Value | None:
    ends = ranges.date_ends(text)
    if len(ends) != 2 or any(len(date.readings) > 1 for date in text.dates):
        return None
    for first, last in ranges.joined(ends, text):
        typed = text.original[first.start : last.end]
        test = any_of(partial(ranges.has_dates, typed, first.value, last.value), Words(typed))
        suffix = YEAR_WORD.match(text.folded, last.end)
        return _range(tr("date"), text, first.start, suffix.end() if suffix else last.end, test)
    return None


def _weekdays(text: Text) -> Value | None:
    ends = ranges.weekday_ends(text)
    for first, last in ranges.joined(ends, text) if len(ends) == 2 else ():
        typed = text.original[first.start : last.end]
        test = partial(ranges.has_weekdays, typed, first.value, last.value)
        return _range(tr("days of the week"), text, first.start, last.end, test)
    return None


def _time(text: Text) -> Value | None:
    """A time of day, a range of hours, or two times with "and" between them."""
    if not 0 < len(text.times) < 3:
        return None
    ends = clock.hour_ends(text)
    for opens, closes in ranges.joined(ends, text):
        if len(text.times) == 1 or not (opens.is_bare or closes.is_bare):
            typed = text.original[opens.start : closes.end]
            test = partial(clock.has_hours, typed, clock.hours_of(opens, closes, text))
            return _range(tr("time"), text, opens.start, closes.end, test)
    first, last = text.times[0], text.times[-1]
    if first is not last and not RANGE.fullmatch(text.folded, first.end, last.start):
        return None
    typed = text.original[first.start : last.end]
    tests = [
        or_in_words(partial(clock.has_time, typed, time.readings), typed, in_words.times)
        for time in text.times
    ]
    return Value(tr("time"), first.start, last.end, all_of(*tests))


def _quantity(text: Text) -> Value | None:
    amounts = amounts_of(text)
    if not 0 < len(amounts) < 3 or text.dates or text.times:
        return None
    if re.match(r"0\d", text.quote(amounts[0].number)):
        return None  # 007 is a name
    first, last = amounts[0], amounts[-1]
    if first is not last and not RANGE.fullmatch(text.folded, first.end, last.start):
        return None
    typed = text.original[first.start : last.end]
    if first is not last:
        test = _amount_range(text, first, last)
    elif year := CALENDAR_YEAR.fullmatch(typed):
        test = any_of(partial(_has_amount, typed, first), partial(_has_year, typed, int(year[1])))
    elif (first.sizes and not first.number.percent) or not grounding.is_number(typed):
        test = partial(_has_amount, typed, first)
    else:
        test = any_of(partial(grounding.has_number, typed), *_other_readings(typed, first))
    phrases = in_words.amounts if first.sizes and not first.number.percent else in_words.numbers
    test = or_in_words(test, typed, phrases)
    is_count = not (first.sizes or last.sizes) and last.number.value in range(1, 11)
    is_whole_range = first is not last and FROM.fullmatch(text.folded, 0, first.start)
    return Value(tr("number"), 0 if is_whole_range else first.start, last.end, test, is_count)


def _other_readings(typed: str, amount: Amount) -> Iterator[Test]:
    """Tests for what else a bare number may be: a phone, metres, a date or a fraction."""
    if re.fullmatch(r"[78]?\d{10}", typed):
        yield partial(_has_phone, typed)
    if metres := re.fullmatch(r"(\d+) ?[mм]", typed):  # or millions
        length = amounts_of(Text(f"{metres[1]} metres"))[0]
        yield or_in_words(partial(_has_amount, typed, length), typed, in_words.amounts)
    if DAY_AND_MONTH.fullmatch(typed):
        yield partial(_has_as_a_date, typed)
    if re.fullmatch(r"0[.,]\d+", typed):
        yield fractions.as_fraction(amount.number.value)


def _found(quotes: Sequence[str], typed: str) -> Finding:
    if quotes:
        return has(quotes[0], others=quotes)
    return Finding(False, tr("the answer lacks {words}", words=shorten(typed)))


def _has_fraction(as_typed: Words, as_decimal: Test, subject: Subject) -> Finding:
    """`3/4` may be "three quarters" or a date too, so its absence is not certain."""
    for finding in (as_typed(subject), as_decimal(subject)):
        if finding.found:
            return finding
    return lacks(as_typed.typed, tentative=True)


def _has_as_a_date(typed: str, subject: Subject) -> Finding:
    """`15.03` is a number, or 15 March."""
    answer, (day, month) = read(subject.answer), map(int, typed.split("."))
    dates = [each for each in answer.dates if any(r[1:] == (month, day) for r in each.readings)]
    quotes = list(map(answer.quote, dates))
    is_certain = any(typed in quote for quote in quotes)
    return in_words.may_be(typed, quotes) if quotes and not is_certain else _found(quotes, typed)


def _has_year(typed: str, year: int, subject: Subject) -> Finding:
    answer = read(subject.answer)
    return _found([answer.quote(d) for d in answer.dates if d.readings[0][0] == year], typed)


def _has_phone(typed: str, subject: Subject) -> Finding:
    digits = phone_digits(typed)
    return _found(re.findall(r"[ ().\u00a0-]{0,2}".join(digits) + r"(?!\d)", subject.answer), typed)


def _has_amount(typed: str, wanted: Amount, subject: Subject) -> Finding:
    answer = subject.answer
    verdicts = [(answer[a.start : a.end], _matches(wanted, a, answer)) for a in amounts_in(answer)]
    same = [quote for quote, verdict in verdicts if verdict]
    doubtful = [quote for quote, verdict in verdicts if verdict is None]
    return in_words.may_be(typed, doubtful) if doubtful and not same else _found(same, typed)


def _matches(wanted: Amount, other: Amount, answer: str) -> bool | None:
    """None where the answer leaves out the unit, or gives one that is only roughly the same."""
    folded = read(answer).folded
    if is_same_amount(wanted, other):
        if TIME_OF_DAY.match(folded, other.number.end):
            return False
        return None if wanted.days == "working" and not other.days else True
    if wanted.number.sign < 0 and not other.number.sign:
        around = folded[max(other.start - 20, 0) : other.end + 20]
        negative = replace(other, number=replace(other.number, sign=-1))
        if is_same_amount(wanted, negative) and BELOW_ZERO.search(around):
            return None
    if SHORTENED.match(folded, other.number.end) and is_same_number(wanted.number, other.number):
        return None
    if other.sizes:
        # 30 days, a month
        is_close = math.isclose(in_seconds(wanted), in_seconds(other), rel_tol=0.02)
        is_other_kind = wanted.sizes.keys() != other.sizes.keys()
        return None if in_seconds(wanted) and is_close and is_other_kind else False
    if other.number.in_words or not is_same_number(wanted.number, other.number):
        return False
    if not NO_NOUN.match(folded, other.end):
        return False
    # A bare 1250 is the $1,250 that was asked for. A bare 12 could be anything.
    is_money = any(wanted.sizes.keys() & unit_sizes(sign) for sign in MONEY_SIGNS)
    return True if is_money and wanted.number.value not in range(100) else None


def _amount_range(text: Text, low: Amount, high: Amount) -> Test:
    typed = text.original[low.start : high.end]
    tests: list[Test] = [partial(ranges.has_amounts, typed, low, high)]
    if PHONE.fullmatch(typed):  # 555-1234
        tests.append(partial(_has_phone, typed))
    if " and " in typed:  # no range, unless the answer puts "between" before it
        tests.append(Words(typed))
    for first, last in ranges.joined(clock.hour_ends(text), text):  # `9-5` may be hours
        tests.append(partial(clock.has_hours, typed, clock.hours_of(first, last, text)))
    return any_of(*tests)
