"""Ranges of amounts, dates and weekdays: `5-7 days`, `March 5-7`, `Mon-Fri`. Hours are in `clock`.

A range is found where the answer joins its two ends, in order. Ends that stand apart are a doubt.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product
from typing import Generic, TypeVar

from msgspec.structs import replace

from csv_evals.checks import in_words
from csv_evals.checks.amounts import Amount, amounts_in, amounts_of, is_same_amount, is_same_number
from csv_evals.checks.criterion import Finding, Subject, has
from csv_evals.checks.grounding.dates import WEEKDAY, Day
from csv_evals.checks.grounding.numbers import shifted
from csv_evals.checks.grounding.text import Text, read
from csv_evals.checks.patterns import lazy
from csv_evals.display import shorten
from csv_evals.language import tr
from csv_evals.records import Record

T = TypeVar("T")

ENDING = r"(?:st|nd|rd|th|-?(?:х|ти|ми|го|е)|\.)?"  # 5th, 5-ти, Mon.
ZONE = r"(?: (?:[ecmp][sd]?t|utc|gmt|cet|bst|мск))?"
UNTIL = r"[-–—~]|--|\.{2,3}|…|(?:up |through )?to|(?:un)?till?|through|thru|or|(?:и )?до|по|или"
UPPER_END = (
    r"at most|up to|no (?:more|later|longer) than|(?:a )?max(?:imum)?(?: of)?"
    r"|(?:clos|end|finish)\w* (?:at|on)|не (?:более|больше|дольше|позже|позднее)|максимум"
    r"|(?:закрыва|заканчива)\w+(?: в)?"
)
JOINT = lazy(
    rf"{ENDING}{ZONE} *(?:{UNTIL}|,? *(?:(?:and|but|to|и|но|а) )?(?:{UPPER_END})|(?P<and>and|и))"
    r"(?: the)? *"
)
BETWEEN = lazy(r"\b(?:between|между)(?: \w+)? +$")
PARTS_OF_WEEK = {
    (1, 5): lazy(r"\b(?:weekdays?|(?:business|working) days|будн\w+|рабочи\w+ дн\w+)\b"),
    (6, 7): lazy(r"\b(?:weekends?|выходн\w+)\b"),
    (1, 7): lazy(r"\b(?:daily|every day|(?:7|seven) days a week|ежедневно|без выходных)\b"),
}


class End(Record, Generic[T], frozen=True):
    """A value in a text that may open or close a range."""

    start: int
    end: int
    value: T
    is_bare: bool = False  # only a number: the other end must say what it counts


def joined(ends: Sequence[End[T]], text: Text) -> Iterator[tuple[End[T], End[T]]]:
    """The pairs that make a range. `ends` are in the order of the text."""
    for first, last in pairwise(ends):
        if (first.start, first.end) == (last.start, last.end):  # "March 5-7" is read in one piece
            yield first, last
        elif joint := JOINT.fullmatch(text.folded, first.end, last.start):
            is_between = BETWEEN.search(text.folded, max(first.start - 24, 0), first.start)
            if is_between or not joint["and"]:
                yield first, last


def find_range(
    typed: str,
    text: Text,
    ends: Sequence[End[T]],
    is_range: Callable[[End[T], End[T]], bool | None],
    lows: Sequence[End[T]],
    highs: Sequence[End[T]],
) -> Finding:
    """`is_range` judges two joined ends. `lows` and `highs` are those that fit when taken alone."""
    pairs = list(joined(ends, text))
    verdicts = [(text.original[a.start : b.end], is_range(a, b)) for a, b in pairs]
    if same := [quote for quote, verdict in verdicts if verdict]:
        return has(same[0], others=same)
    doubtful = [quote for quote, verdict in verdicts if verdict is None]
    # The ends of two other ranges, as in "3-5 or 7-10 days", do not make a third.
    paired = {end.start for pair in pairs for end in pair}
    for low, high in product(_one_of_each_kind(lows, paired), _one_of_each_kind(highs, paired)):
        is_free = not paired.issuperset((low.start, high.start))
        if is_free and low.start != high.start and not (low.is_bare and high.is_bare):
            doubtful.append(text.original[min(low.start, high.start) : max(low.end, high.end)])
    if doubtful:
        return in_words.may_be(typed, doubtful[:1])
    return Finding(False, tr("the answer lacks {words}", words=shorten(typed)))


def _one_of_each_kind(ends: Sequence[End[T]], paired: set[int]) -> list[End[T]]:
    """Keeps the search linear in an answer that repeats a number."""
    return list({(end.is_bare, end.start in paired): end for end in reversed(ends)}.values())


def _with_phrases(
    ends: list[End[T]],
    text: Text,
    phrases: Sequence[in_words.Phrase],
    ends_of: Callable[[Text], list[End[T]]],
) -> list[End[T]]:
    """Adds the values that are given in words, as in "5 days to a week"."""
    taken = {at for end in ends for at in range(end.start, end.end)}
    for phrase in phrases:
        place = re.search(rf"\b{re.escape(phrase.quote)}\b", text.original)
        if place and taken.isdisjoint(range(*place.span())):
            ends += [End(*place.span(), end.value) for end in ends_of(Text(phrase.in_digits))]
    return sorted(ends, key=lambda end: end.start)


def has_amounts(typed: str, low: Amount, high: Amount, subject: Subject) -> Finding:
    low, high = _share_unit(low, high)
    text = read(subject.answer)
    ends = _amount_ends(amounts_in(subject.answer), low)
    phrases = in_words.amounts(subject.answer) if low.sizes else []
    ends = _with_phrases(ends, text, phrases, lambda each: _amount_ends(amounts_of(each), low))

    def is_range(first: End[Amount], last: End[Amount]) -> bool | None:
        start, end = _share_unit(first.value, last.value)
        if is_same_amount(low, start) and is_same_amount(high, end):
            return None if high.days == "working" and not end.days else True
        is_reversed = is_same_amount(low, end) and is_same_amount(high, start)
        lacks_unit = first.is_bare and last.is_bare and fits(low, first) and fits(high, last)
        return None if is_reversed or lacks_unit else False

    def fits(wanted: Amount, end: End[Amount]) -> bool:
        if end.is_bare:
            return is_same_number(wanted.number, end.value.number)
        return is_same_amount(wanted, end.value)

    lows, highs = ([end for end in ends if fits(wanted, end)] for wanted in (low, high))
    return find_range(typed, text, ends, is_range, lows, highs)


def _amount_ends(amounts: Sequence[Amount], wanted: Amount) -> list[End[Amount]]:
    return [End(a.start, a.end, a, bool(wanted.sizes) and not a.sizes) for a in amounts]


def _share_unit(low: Amount, high: Amount) -> tuple[Amount, Amount]:
    """A range names its unit once: `$10-20`, `5-7 days`, "at least 5 and at most 7 million"."""
    scaled = shifted(low.number.readings, high.number.power)
    if not low.number.power and scaled[0][0] < high.number.value:
        low = replace(low, number=replace(low.number, readings=scaled, power=high.number.power))
    days = low.days or high.days
    return (
        replace(low, sizes=low.sizes or high.sizes, days=days),
        replace(high, sizes=high.sizes or low.sizes, days=days),
    )


def date_ends(text: Text) -> list[End[Day]]:
    ends = [End(date.start, date.end, date.readings[0]) for date in text.dates]
    return sorted(ends, key=lambda end: (end.start, end.value))


def has_dates(typed: str, low: Day, high: Day, subject: Subject) -> Finding:
    text = read(subject.answer)
    ends = _with_phrases(date_ends(text), text, in_words.dates(subject.answer), date_ends)
    ends += [
        End(amount.start, amount.end, (0, 0, int(amount.number.value)), is_bare=True)
        for amount in amounts_in(subject.answer)
        if amount.number.value in range(1, 32) and not amount.sizes
    ]
    ends.sort(key=lambda end: end.start)
    other_readings = {date.start: date.readings[1:] for date in text.dates}  # 03/04/2027 has two

    def fits(wanted: Day, end: End[Day]) -> bool:
        return any(
            all(
                ours == theirs or not ours * theirs
                for ours, theirs in zip(wanted, day, strict=True)
            )
            and bool(day[2] or not wanted[2])
            for day in (end.value, *other_readings.get(end.start, ()))
        )

    def is_range(first: End[Day], last: End[Day]) -> bool:
        if first.is_bare and last.is_bare:
            return False
        is_month_known = low[1] == high[1] or not (first.is_bare or last.is_bare)
        return is_month_known and fits(low, first) and fits(high, last)

    lows, highs = ([end for end in ends if fits(wanted, end)] for wanted in (low, high))
    return find_range(typed, text, ends, is_range, lows, highs)


def weekday_ends(text: Text) -> list[End[int]]:
    """Monday is 1."""
    return [End(*day.span(), day.lastindex or 0) for day in WEEKDAY.finditer(text.folded)]


def days_around(day: str, answer: str) -> str:
    """A piece of the answer that takes in a day of the week: "Tue to Thu", "weekdays"."""
    if not (named := WEEKDAY.fullmatch(day.lower())):
        return ""
    text, wanted = read(answer), named.lastindex or 0
    for first, last in joined(weekday_ends(text), text):
        if (wanted - first.value) % 7 <= (last.value - first.value) % 7:
            return text.original[first.start : last.end]
    for (low, high), words in PARTS_OF_WEEK.items():
        if low <= wanted <= high and (part := words.search(text.folded)):
            return text.original[part.start() : part.end()]
    return ""


def has_weekdays(typed: str, low: int, high: int, subject: Subject) -> Finding:
    text = read(subject.answer)
    ends = weekday_ends(text)
    lows, highs = ([end for end in ends if end.value == wanted] for wanted in (low, high))
    finding = find_range(
        typed, text, ends, lambda a, b: (a.value, b.value) == (low, high), lows, highs
    )
    if finding.found is not False:
        return finding
    if (low, high) in PARTS_OF_WEEK and (part := PARTS_OF_WEEK[low, high].search(text.folded)):
        return in_words.may_be(typed, [text.original[part.start() : part.end()]])
    return replace(finding, tentative=True)  # "every day but Sunday" takes a reader
