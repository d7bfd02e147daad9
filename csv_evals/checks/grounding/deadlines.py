"""A date that the input lacks. A deadline may follow from a date and a term that it gives."""

import calendar
import datetime
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice, pairwise, product

from csv_evals.checks.grounding.dates import ANY_WEEKDAY, WEEKDAY, WORKING, Date
from csv_evals.checks.grounding.facts import Facts, facts_of
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lengths import calendar_day, given_lengths
from csv_evals.checks.grounding.periods import Reckoning, Steps, any_steps, plain_steps, reckon
from csv_evals.checks.grounding.rulings import Ruling, Status
from csv_evals.checks.grounding.spans import UNTIL
from csv_evals.checks.grounding.text import Text
from csv_evals.checks.patterns import lazy
from csv_evals.language import current_language, tr
from csv_evals.sheets import date_names

MOST_STARTS = 12
MOST_TERMS = 4  # that are tried in every combination
MOST_RIVALS = 6  # plain results; with more, one fits by luck too often
LONGEST_RANGE = 62  # days
DAYS = {"hour": 1 / 24, "day": 1, "week": 7}
MONTHS = {"month": 1, "year": 12}
WORKING_DAYS = lazy(rf"[ -]?(?:{WORKING})")
TWO_DAYS = lazy(r"(?<![\d-])\d\d?(?: ?[-–] ?| (?:and|to|through|и|по) )\d\d?(?![\d-])")
WEEKDAY_BEFORE = lazy(rf"(?<![-–/])(?<![-–] ){ANY_WEEKDAY}\.?,? (?:the )?$")
WEEKDAY_AFTER = lazy(rf"(?: года| г\.)?(?: \(|, во? ){ANY_WEEKDAY}(?=[).,]|$)")
SETTLEMENT = lazy(r"\b[tт] ?\+ ?[12]\b")
MONTHLY = lazy(
    r"monthly|(?:each|every|per|a|next) month|/month|ежемесячн|(?:кажд|следующ)\w+ (?:месяц|числ)"
)
NEARBY_DAYS = {
    1: lazy(r"tomorrow|(?:next|following) (?:day|morning)|overnight|\bзавтра|следующ\w+ (?:д|утр)"),
    2: lazy(r"day after tomorrow|послезавтра"),
    -1: lazy(r"yesterday|day before|previous day|\bвчера|накануне"),
}


class Deadlines:
    """The days that follow from an input plainly, and those that may. A day is an ordinal here."""

    def __init__(self, facts: Facts) -> None:
        self.facts, text = facts, facts.text
        # In market data, 15.03 is a price.
        dates = text.dates or ([] if facts.is_market else text.possible_dates)
        self.starts = [
            (day, date)
            for date in dates[:MOST_STARTS]
            for reading in date.readings
            if (day := calendar_day(reading, facts))
        ]
        terms = [each for each in given_lengths(facts) if _is_whole_days(each)]
        self.has_sums = bool(self.starts and terms)
        self.plain: dict[int, Reckoning] = {}
        for steps, (start, date) in product(plain_steps(terms, text), self.starts):
            if len(ends := self._ends(start, steps)) == 1:
                self.plain[ends.pop()] = reckon(date, steps, terms, text)
        self.possible = set(self.plain) | set(self._recurring())
        for steps, (start, _) in product(any_steps(terms[:MOST_TERMS]), self.starts):
            # A term may count its first day, or start on the next.
            self.possible |= {end - gap for end in self._ends(start, steps) for gap in (0, 1)}
        # A brief's data often says "yesterday", which is no ground for its dates.
        gaps = [] if facts.is_market else _gaps(text.folded)
        if SETTLEMENT.search(text.folded):
            gaps += range(-4, 5)  # over a weekend too
        if text.times and any(each.unit in ("hour", "minute") for each in given_lengths(facts)):
            gaps.append(1)  # a journey may end after midnight
        self.possible |= self.moved_by(gaps)
        self.within_ranges = set(self._within_ranges())

    def moved_by(self, gaps: list[int]) -> set[int]:
        return {start.toordinal() + gap for (start, _), gap in product(self.starts, gaps)}

    def meanings(self, date: Date) -> set[int]:
        """The days that an answer's date may be. With no year in the input, it may add none."""
        near = {start.year + gap for start, _ in self.starts for gap in range(-1, 6)}
        days = set()
        for year, month, day in date.readings:
            for each in near if not year else [year] if self.facts.years else []:
                with suppress(ValueError):
                    days.add(datetime.date(each, month, day).toordinal())
        return days

    def _ends(self, start: datetime.date, steps: Steps) -> set[int]:
        """One day, unless working days are counted from a day of the week that is not known."""
        days = {start}
        with suppress(ValueError, OverflowError):
            for way, term in steps:
                days = {end for day in days for end in self._after(day, way, term)}
            return {day.toordinal() for day in days}
        return set()

    def _after(self, day: datetime.date, way: int, term: Figure) -> Iterator[datetime.date]:
        if term.unit in MONTHS:
            yield _months_later(day, way * round(term.value * MONTHS[term.unit]))
            return
        count = round(term.value * DAYS[term.unit])
        if not WORKING_DAYS.match(self.facts.text.folded, term.number.end):
            yield day + datetime.timedelta(way * count)
            return
        weeks, rest = divmod(count - 1, 5)
        for weekday in [day.weekday()] if self.facts.years else range(7):
            gaps = [gap for gap in range(1, 8) if (weekday + way * gap) % 7 < 5]
            yield day + datetime.timedelta(way * (7 * weeks + gaps[rest]))

    def _recurring(self) -> Iterator[int]:
        """The same day of later months, and the end of the month."""
        is_monthly = not self.facts.is_market and MONTHLY.search(self.facts.text.folded)
        for start, _ in self.starts if is_monthly else ():
            with suppress(ValueError):
                yield from (_months_later(start, months).toordinal() for months in range(1, 13))
                yield _months_later(start.replace(day=1), 1).toordinal() - 1

    def _within_ranges(self) -> Iterator[int]:
        folded = self.facts.text.folded
        for (start, first), (end, last) in pairwise(self.starts):
            if first.start == last.start or UNTIL.fullmatch(folded, first.end, last.start):
                yield from range(start.toordinal(), end.toordinal())[:LONGEST_RANGE]


deadlines_of = lru_cache(maxsize=2)(Deadlines)


def rule_on_date(date: Date, answer: Text, facts: Facts) -> Ruling:
    deadlines = deadlines_of(facts)
    said = deadlines.meanings(date)
    is_clear = len(deadlines.plain) <= MOST_RIVALS and not facts.is_market
    for day in sorted(said & deadlines.plain.keys()) if is_clear else ():
        if deadlines.plain[day].is_meant(date, answer):
            return Ruling(date, Status.UNPLACED, working=deadlines.plain[day].working)
    possible = [deadlines.possible, deadlines.moved_by(_gaps_beside(date, answer, facts))]
    # "April 18-19" for "April 18 to 26" moves an end, where "on the 19th" names a day within.
    if not TWO_DAYS.search(answer.folded, date.start, date.end):
        possible.append(deadlines.within_ranges)
    if not all(map(said.isdisjoint, possible)):
        return Ruling(date, Status.UNEXPLAINED, is_given=True)
    return Ruling(date, Status.INVENTED, is_certain=not deadlines.has_sums)


def other_weekday(date: Date, answer: Text, data: str) -> str:
    """Why the day of the week beside a date is not the calendar's. The input's own is trusted."""
    before = WEEKDAY_BEFORE.search(answer.folded, max(date.start - 24, 0), date.start)
    weekday = before or WEEKDAY_AFTER.match(answer.folded, date.end)
    if not weekday or len(date.readings) > 1:
        return ""
    facts = facts_of(data)
    if weekday.lastindex in facts.weekdays:
        return ""
    year, month, day = date.readings[0]
    years = {year} if year else {known[0] for known in facts.days if known[1:] == (month, day)}
    is_range = sum(each.start == date.start for each in answer.dates[:MOST_STARTS]) > 1
    with suppress(ValueError):
        (year,) = years - {0}
        right = datetime.date(year, month, day).isoweekday()
        if right != weekday.lastindex and not is_range:
            name = date_names.WEEKDAYS[current_language()].full[right - 1]
            return tr("{date} is a {weekday}", date=answer.quote(date), weekday=name)
    return ""


def _gaps(words: str) -> list[int]:
    return [gap for gap, pattern in NEARBY_DAYS.items() if pattern.search(words)]


def _gaps_beside(date: Date, answer: Text, facts: Facts) -> list[int]:
    """How many days from one of the input's it may be, by the answer's words around it."""
    beside = answer.folded[max(date.start - 25, 0) : date.end + 20]
    gaps = _gaps(beside)
    if facts.is_market:
        at = bisect_left(answer.numbers, date.start, key=lambda number: number.start)
        nearest = (number.value for number in answer.numbers[max(at - 1, 0) : at + 1])
        dated = (fact for value in nearest for _, fact in islice(facts.between(value, value), 9))
        return [*gaps, -1] if any(fact.stage == "previous" for fact in dated) else gaps
    weekday = WEEKDAY.search(beside)
    if weekday and weekday.lastindex in facts.weekdays:
        gaps += range(1, 8)
    if answer.folded.endswith((" с ", "from "), 0, date.start):
        gaps.append(1)  # a delay runs from the day after its deadline
    return gaps


def _is_whole_days(length: Figure) -> bool:
    size = DAYS.get(length.unit) or MONTHS.get(length.unit)
    return size is not None and round(length.value * size, 6) % 1 == 0


def _months_later(day: datetime.date, months: int) -> datetime.date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return datetime.date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
