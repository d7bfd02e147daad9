"""Lengths of time that an input gives, and those between its dates or its times of day."""

import datetime
from contextlib import suppress
from functools import lru_cache
from itertools import combinations, pairwise

from msgspec.structs import replace

from csv_evals.checks.grounding.dates import Date, Day, Time
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.implied import written
from csv_evals.checks.grounding.lexicon import unit_kind
from csv_evals.checks.grounding.numbers import Number
from csv_evals.checks.grounding.roles import NO_SENTENCE
from csv_evals.checks.grounding.text import Text
from csv_evals.checks.patterns import lazy

MOST_LENGTHS = 8
MOST_MOMENTS = 4  # with more, some pair of them is any length apart
MINUTES_A_DAY = 24 * 60
COMMON_YEAR = 2001  # for a date that has none
SMALLER_UNITS = {"hour": ("minute", 60), "year": ("month", 12), "minute": ("second", 60)}
NEXT_PART = lazy(r" ?[^\W\d]+\.?,? (?:and |и )?")
NET_DAYS = lazy(r"\bnet[ -]?(7|10|14|15|30|45|60|90)\b(?![.,]?\d|%)")  # an invoice's terms
# Lengths that need no number.
IN_WORDS = (
    (lazy(r"\b(?:half an hour|полу?часа)\b"), 30, "minute"),
    (
        lazy(r"\b(?:(?:in|within|takes|lasts|about) an hour|(?:через|за) час|течение часа)\b"),
        1,
        "hour",
    ),
    (lazy(r"\b(?:через|за|течение) сут(?:ки|ок)\b|\bсутки\b"), 24, "hour"),
    (lazy(r"\b(?:(?:in|within) a week|(?:через|за|на) неделю|течение недели)\b"), 1, "week"),
    (lazy(r"\bfortnight\b"), 2, "week"),
    (lazy(r"\b(?:(?:in|within) a month|(?:через|на) месяц|течение месяца)\b"), 1, "month"),
    (lazy(r"\b(?:half a year|полу?года)\b"), 6, "month"),
    (lazy(r"\bdecade\b"), 10, "year"),
    (lazy(r"\bcentury\b"), 100, "year"),
)


def _length(value: float, unit: str, start: int, end: int, working: str = "") -> Figure:
    readings = ((value, 1),)
    number = Number(start, end, readings)
    return Figure(number, readings, written(value, ""), NO_SENTENCE, unit=unit, working=working)


def joined(larger: Figure, smaller: Figure, text: Text) -> Figure | None:
    """Two numbers that make one amount, as in "2 h 20 min" and «5 рублей 70 копеек»."""
    unit, size = SMALLER_UNITS.get(larger.unit, ("", 0))
    if larger.is_money and smaller.unit == "cent":
        unit, size = "cent", 1
    start, end = larger.number.start, smaller.number.end
    if smaller.unit != unit or smaller.value >= size:
        return None
    is_next = NEXT_PART.fullmatch(text.folded, larger.number.end, smaller.number.start)
    whole = larger.value * size + smaller.value
    return _length(whole, larger.unit if size == 1 else unit, start, end) if is_next else None


@lru_cache(maxsize=2)
def given_lengths(facts: Facts) -> list[Figure]:
    """In order. In market data, the "14-day" of an indicator is none."""
    found: list[Figure] = []
    for fact in facts.all[:500]:
        if unit_kind(fact.unit) == "time" and not (fact.role and facts.is_market):
            if found and (whole := joined(found[-1], fact, facts.text)):
                found[-1] = whole
            else:
                found.append(fact)
    for words, value, unit in IN_WORDS:
        if match := words.search(facts.text.folded):
            found.append(_length(value, unit, *match.span()))
    if match := NET_DAYS.search(facts.text.folded):
        found.append(_length(int(match[1]), "day", *match.span()))
    return sorted(found, key=lambda each: each.number.start)[:MOST_LENGTHS]


def calendar_day(day: Day, facts: Facts) -> datetime.date | None:
    """One with no year takes the input's, if that has just one."""
    usual = int(min(facts.years)) if len(facts.years) == 1 else COMMON_YEAR
    with suppress(ValueError):
        return datetime.date(day[0] or usual, day[1], day[2])
    return None


@lru_cache(maxsize=2)
def elapsed(facts: Facts) -> list[Figure]:
    """From check-in to check-out, or from departure to arrival."""
    text, found = facts.text, []
    days = {calendar_day(date.readings[0], facts): date for date in text.dates}
    dated = sorted((day, date) for day, date in days.items() if day) if days else []
    for (start, first), (end, last) in combinations(dated, 2) if len(dated) < MOST_MOMENTS else ():
        found.append(_between(first, last, (end - start).days, "day", text))
    for opens, closes in pairwise(text.times) if len(text.times) <= MOST_MOMENTS else ():
        minutes = min(
            (minute_of(end) - minute_of(start)) % MINUTES_A_DAY
            for start in opens.readings
            for end in closes.readings
        )
        if minutes > MINUTES_A_DAY * 0.75:  # "moved from 16:20 to 15:35"
            opens, closes, minutes = closes, opens, MINUTES_A_DAY - minutes
        found.append(_between(opens, closes, minutes / 60, "hour", text))
    return [each for each in found if each.value]


def minute_of(clock: tuple[int, int]) -> int:
    return clock[0] * 60 + clock[1]


def _between(first: Date | Time, last: Date | Time, size: float, unit: str, text: Text) -> Figure:
    ends = dict.fromkeys((text.quote(last), text.quote(first)))  # "3-8 May" is one piece of text
    return _length(size, unit, first.start, last.end, " − ".join(ends))


@lru_cache(maxsize=2)
def multipliers(facts: Facts) -> list[Figure]:
    """What a price may be multiplied by, though it is no amount: nights, "two of us"."""
    if facts.is_market:
        return []
    periods = (each for each in given_lengths(facts) if each.role == "period")
    counts = [each for each in facts.all[:500] if each.role == "count" and each.value > 1]
    return [*elapsed(facts), *(replace(each, role="") for each in (*periods, *counts[:2]))]
