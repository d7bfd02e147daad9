"""Times of day and ranges of hours: `9am`, `9am-5pm`, «с 9 до 18»."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import product

from csv_evals.checks import in_words, negation, ranges
from csv_evals.checks.amounts import NO_NOUN, amounts_of
from csv_evals.checks.criterion import Finding, Subject, has
from csv_evals.checks.grounding.dates import Clock
from csv_evals.checks.grounding.text import Text, read
from csv_evals.checks.patterns import lazy
from csv_evals.checks.spoken_times import AFTER_HOUR, taken
from csv_evals.display import shorten
from csv_evals.language import tr

Hour = ranges.End[tuple[Clock, ...]]  # "6:30" has two readings, the one as written first
Hours = tuple[Clock, Clock]

ABOUT_HOURS = lazy(
    r"\b(?:open|clos[ei]|hours|staffed|daily|weekday|mon(?:day)?\b|fri(?:day)?\b"
    r"|работа|открыт|открыва|график|режим|ежедневно|будн|пн\b|понедельник)"
)
# 9.30 and 9-00 are times only to someone who is looking for one.
LOOSE_TIME = lazy(r"(?<![\d.,:$€£])([01]?\d|2[0-4])(?:\.([0-5]\d)|-(00|30))(?![\d%]|[.,]\d)")
CLOSED = lazy(r"\b(?:closed|закрыт|не работа)")
FROM = lazy(r"\b(?:с|со|до|в|к) $")
DAYTIME = range(6, 18)  # the hours at which "9 to 5" is taken to begin


@lru_cache(maxsize=8)
def hour_ends(text: Text) -> list[Hour]:
    """All that may be a time of day, in order."""
    folded = text.folded
    ends: list[Hour] = [ranges.End(time.start, time.end, time.readings) for time in text.times]
    for word in in_words.NOON_OR_MIDNIGHT.finditer(folded):
        ends.append(ranges.End(*word.span(), ((12 if word[1] else 0, 0),)))
    for time in LOOSE_TIME.finditer(folded):
        readings = _readings(int(time[1]), int(time[2] or time[3]))
        ends.append(ranges.End(*time.span(), readings, is_bare=True))
    for amount in amounts_of(text):
        number = amount.number
        after = AFTER_HOUR.match(folded, number.end)
        assert after  # it may be empty
        # «до 18 часов» and «до 2 дня» are times, and "18 hours" is not.
        unit = folded[number.end : amount.end].strip()
        is_after_from = FROM.search(folded, max(number.start - 4, 0), number.start)
        is_oclock = unit == "ч" or (is_after_from and unit.startswith(("час", "дня")))
        is_named = bool(after["am"] or after["pm"])
        if number.value in range(25) and (not amount.sizes or is_oclock or is_named):
            hour = int(number.value)
            readings = ((hour % 12 + 12 * bool(after["pm"]), 0),) if is_named else _readings(hour)
            ends.append(
                ranges.End(number.start, max(after.end(), amount.end), readings, not is_named)
            )
    kept: list[Hour] = []
    for end in sorted(ends, key=lambda end: (end.start, end.is_bare, -end.end)):
        if (not kept or end.start >= kept[-1].end) and end.start not in taken(text):
            kept.append(end)
    return kept


def _readings(hour: int, minute: int = 0) -> tuple[Clock, ...]:
    hours = (hour, (hour + 12) % 24) if 0 < hour <= 12 else (hour % 24,)
    return tuple((each, minute) for each in hours)


def hours_of(first: Hour, last: Hour, text: Text) -> list[Hours]:
    """What a range may mean, the likeliest first: the shortest, and then the one by day."""
    written = re.findall(r"(?<![\d:.])\d+", text.folded[first.start : last.end])
    if any(12 < int(hour) <= 24 or hour.startswith("0") for hour in written):  # a 24-hour clock
        return [(first.value[0], last.value[0])]

    def rank(hours: Hours) -> tuple[int, bool]:
        (hour, minute), (last_hour, last_minute) = hours
        length = ((last_hour - hour) * 60 + last_minute - minute) % 1440
        return length or 1440, hour not in DAYTIME

    return sorted(product(first.value, last.value), key=rank)


def _are_hours(first: Hour, last: Hour, text: Text) -> bool | None:
    """Two bare numbers are hours where the sentence speaks of hours and they count nothing."""
    if not (first.is_bare and last.is_bare):
        return True
    sentence = negation.sentence_of(text.original, (first.start, last.end))
    signs = (ABOUT_HOURS.search(sentence), NO_NOUN.match(text.folded, last.end))
    if all(signs):
        return True
    is_backwards = first.value[0] > last.value[0]  # nobody counts "9 to 5 people"
    return None if any(signs) or is_backwards else False


def has_hours(typed: str, wanted: list[Hours], subject: Subject) -> Finding:
    text = read(subject.answer)
    ends = hour_ends(text)

    def is_range(first: Hour, last: Hour) -> bool | None:
        given = hours_of(first, last, text)
        if {*wanted}.isdisjoint(given):
            # "Closed from 5pm to 9am" may give the same hours.
            sentence = negation.sentence_of(text.original, (first.start, last.end))
            return None if wanted[0][::-1] in given and CLOSED.search(sentence) else False
        are_hours = _are_hours(first, last, text)
        return None if are_hours and given[0] != wanted[0] else are_hours

    # Standing alone, a number after "at" is as good as a time.
    alone = [
        ranges.End(end.start, end.end, end.value) if _follows_at(end, text) else end for end in ends
    ]
    lows, highs = ([end for end in alone if time in end.value] for time in wanted[0])
    return ranges.find_range(typed, text, ends, is_range, lows, highs)


def _follows_at(end: Hour, text: Text) -> bool:
    return bool(in_words.BEFORE_HOUR.search(text.folded, max(end.start - 14, 0), end.start))


def has_time(typed: str, wanted: Collection[Clock], subject: Subject) -> Finding:
    text = read(subject.answer)
    ends = [end for end in hour_ends(text) if not {*end.value}.isdisjoint(wanted)]
    verdicts = {end: _is_time(end, wanted, text) for end in ends}
    # In "9-5pm", each end says which half of the day the other is in.
    for first, last in ranges.joined(hour_ends(text), text) if ends else ():
        for end, likeliest in zip((first, last), hours_of(first, last, text)[0], strict=True):
            if end not in verdicts or _are_hours(first, last, text) is False:
                continue
            is_time = verdicts[end] or not (first.is_bare and last.is_bare)
            verdicts[end] = True if is_time and likeliest in wanted else None
    quotes = {end: text.original[end.start : end.end] for end in ends}
    if same := [quotes[end] for end in ends if verdicts[end]]:
        return has(same[0], others=same)
    if doubtful := [quotes[end] for end in ends if verdicts[end] is None]:
        return in_words.may_be(typed, doubtful)
    return Finding(False, tr("the answer lacks {words}", words=shorten(typed)))


def _is_time(end: Hour, wanted: Collection[Clock], text: Text) -> bool | None:
    """Of "at 9.30" and «в 9 часов». "At nine" is left to `in_words`."""
    if not end.is_bare:
        return True
    written = text.folded[end.start : end.end]
    is_clock = LOOSE_TIME.fullmatch(written) or re.fullmatch(r"\d+ ?ч\w*", written)
    if not (is_clock and _follows_at(end, text)):
        return False
    return True if end.value[0] in wanted else None
