"""What may be a date that the input lacks: 24.03, "the 28th", a weekday or a month alone.

None is certain. 24.03 may be a number, and Tuesday may follow from "tomorrow".
"""

import datetime
from collections.abc import Iterator
from contextlib import suppress

from csv_evals.checks.criterion import Subject
from csv_evals.checks.grounding.dates import MONTH_NAMES, MONTHS, WEEKDAY, Date
from csv_evals.checks.grounding.facts import Facts, facts_of
from csv_evals.checks.grounding.rulings import MET, Status
from csv_evals.checks.grounding.text import Text, read
from csv_evals.checks.grounding.verdicts import verdicts_of
from csv_evals.checks.patterns import lazy

SHORT = lazy(r"\d\d[./]\d\d")
DAY_OF_MONTH = lazy(
    r"\b(?:on|by|until|from) (the (\d\d?)(?:st|nd|rd|th))\b(?! (?!of\b|at\b|and\b|or\b)[a-z])"
    r"|\b((\d\d?)(?:-?(?:го|е|му))? числ[аоу])\b"
)
MONTH = lazy(r"\b(?:in|of|until|by|в|до|конц[ае]|начал[ае]|середин[ые]) (?=(\w{3,9})\b)")
MOST_CLAIMS = 200  # that are searched, so that a long answer stays quick


def unfounded(subject: Subject) -> Iterator[Date]:
    answer = read(subject.answer)
    given = [facts_of(subject.data), facts_of(subject.background)]
    yield from _short_dates(subject, answer, given)
    if not answer.words.isdisjoint(("th", "st", "nd", "rd", "числа", "число", "числу")):
        yield from _days_of_month(answer, given)
    if len(answer.words & MONTH_NAMES) > len(answer.dates):
        yield from _months(answer, given)
    if not given[0].is_market:
        yield from _weekdays(answer, given)


def short_dates(answer: Text) -> list[Date]:
    return [date for date in answer.possible_dates if SHORT.fullmatch(answer.quote(date))]


def _short_dates(subject: Subject, answer: Text, given: list[Facts]) -> Iterator[Date]:
    for date in short_dates(answer):
        typed = answer.quote(date)
        if any(facts.has_date(date) or typed in facts.text.folded for facts in given):
            continue
        is_an_amount = any(
            each.claim.unit or each.status in (*MET, Status.UNPLACED) or each.claim.kinds
            for each in verdicts_of(subject)[:MOST_CLAIMS]
            if (each.claim.number.start, each.claim.number.end) == (date.start, date.end)
            or each.claim.number.start < date.start < each.claim.number.end
        )
        if not (is_an_amount or answer.folded.startswith(("%", " %"), date.end)):
            yield date


def _days_of_month(answer: Text, given: list[Facts]) -> Iterator[Date]:
    for match in DAY_OF_MONTH.finditer(answer.folded):
        day = int(match[2] or match[4])
        known = (
            any(each[2] == day for each in facts.days) or any(facts.between(day, day))
            for facts in given
        )
        if day <= 31 and not any(known) and not _is_within_a_date(match.end() - 1, answer):
            yield Date(*match.span(1 if match[1] else 3), ((0, 0, day),))


def _months(answer: Text, given: list[Facts]) -> Iterator[Date]:
    known = {day[1] for facts in given for day in facts.days}
    known |= {MONTHS[word] for facts in given for word in facts.text.words & MONTH_NAMES}
    for match in MONTH.finditer(answer.folded):
        month = MONTHS.get(match[1])
        if month and month not in known and not _is_within_a_date(match.start(1), answer):
            yield Date(*match.span(1), ((0, month, 0),))


def _weekdays(answer: Text, given: list[Facts]) -> Iterator[Date]:
    """Only where the input names one day, which the answer replaces."""
    named = {day for facts in given for day in facts.weekdays}
    if len(named) != 1:
        return
    said = [day for day in WEEKDAY.finditer(answer.folded) if len(day[0]) > 4]
    for facts in given:
        for day in facts.days:
            with suppress(ValueError):
                named.add(datetime.date(*day).isoweekday())
    if named.isdisjoint(day.lastindex for day in said):
        yield from (Date(*day.span(), ((0, 0, 0),)) for day in said)


def _is_within_a_date(at: int, answer: Text) -> bool:
    return any(date.start <= at < date.end for date in answer.dates[:MOST_CLAIMS])
