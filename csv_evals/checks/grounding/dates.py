"""Dates and times of day, each read as a whole. Patterns here expect lower-case text."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from heapq import merge

from csv_evals.checks.grounding.spelt_out import ORDINAL, place_of
from csv_evals.checks.patterns import lazy
from csv_evals.records import Record
from csv_evals.sheets.date_names import MONTH_NUMBERS

Day = tuple[int, int, int]  # year, month and day; 0 for a part that is not given
Clock = tuple[int, int]
Moment = tuple[int, int, int, int]  # a day, and the minute of that day or -1

MONTHS = MONTH_NUMBERS
MONTH_NAMES = frozenset(MONTHS)
_MONTH = "|".join(sorted(MONTHS, key=len, reverse=True))
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_TH = r"(?:st|nd|rd|th|-?го|-?е)?"
_ENDS = r"(?!\w|[.,:]\d| ?%| \d{3}\b)"
_YEAR = rf"(?:1[5-9]|20)\d\d(?:(?=г)|{_ENDS})"
_UNTIL = r"(?: ?[-–] ?| (?:and|to|through|и|по) )"
_DAY_FIRST = (
    rf"(?<![.,:$])(?:(?P<from>{_DAY}){_TH}{_UNTIL})?(?P<day>{_DAY}){_TH}(?: of |»?[ -])?"
    rf"(?P<month>{_MONTH})(?![^\W\d])(?:\.?,?[ -]?(?P<year>{_YEAR})|(?:-| ')(?P<short>\d\d)\b)?"
)
_MONTH_FIRST = (
    rf"(?P<month2>{_MONTH})\b\.?(?:(?:,| of)?[ -](?P<year3>{_YEAR})"
    rf"| (?:the )?(?P<day2>{_DAY}){_TH}(?:(?=,\d{{4}}\b| \d{{3}}[.,]\d)|{_ENDS})"
    rf"(?:{_UNTIL}(?P<to>{_DAY}){_TH}(?= *[,.;:)]\D|\.? *(?:$|\n)| (?:and|as|in|at|of|for)\b))?"
    rf"(?: ?,? ?(?P<year2>{_YEAR}))?)"
)
NAMED = lazy(rf"\b(?:(?=\d){_DAY_FIRST}|(?=[adfjmnosадимносфя]){_MONTH_FIRST})")
# "The first March since 2019" and "in May first responders" date nothing.
IN_WORDS = (
    lazy(rf"\b{ORDINAL}(?: of | (?=[а-я]))(?P<month>{_MONTH})\b(?:,? (?P<year>{_YEAR}))?"),
    lazy(rf"\b(?P<month>{_MONTH}) (?:the )?{ORDINAL}(?:,? (?P<year>{_YEAR})|(?![ -]\w))"),
)
NUMERIC = lazy(
    r"([0-9](?<![\d.]\d)\d{0,3})([-./])(\d\d?)(?:\2(\d{4}|\d\d?))?(?![\d%]|\2\d)(?:t(?=\d))?"
)
DATED = lazy(
    r"\b(?:as of|dated?|updated|состоянию на|(?:данные|обзор) (?:на|за|от)|дата|(?P<on>on))[: ]*$"
)
_HALF = r"[ap]\.?m\b|утра|вечера|ночи"
WEEKDAYS = (
    "mon(?:days?)?|пн|понедельник[аи]?",
    "tue(?:s|sdays?)?|вт|вторник[аи]?",
    "wed(?:nesdays?)?|ср|сред[аыу]",
    "thu(?:rs?|rsdays?)?|чт|четверг[аи]?",
    "fri(?:days?)?|пт|пятниц[аыу]",
    "sat(?:urdays?)?|сб|суббот[аыу]",
    "sun(?:days?)?|вс|воскресень[ея]",
)
ANY_WEEKDAY = rf"\b(?:({')|('.join(WEEKDAYS)}))\b"  # a match's `lastindex` is 1 for Monday
WEEKDAY = lazy(ANY_WEEKDAY)
WORKING = r"business|working|рабоч\w+|банковск\w+"  # of days
CALENDAR = r"calendar|календарн\w+"
HOUR_LEAD = lazy(r"(?:^|\b(?:в|до|с|к|после|около) )$")
ON_24_HOURS = lazy(r" ?(?:[-–] ?(?:1[3-9]|2[0-4]):|utc|gmt|мск)")
TIME = lazy(
    rf"([0-9](?<![\d.a-su-z]\d)(?<!\d\d:\d)\d?)(?:"
    rf"(?::([0-5]\d|0)(?!\.\d|,\d{{3}}\b)"
    rf"(?::[0-5]\d(?:\.\d+)?(?:[+-]\d\d:?00(?![:\d]))?)?(?!\d)"
    rf"|\.([0-5]\d)(?= ?(?:{_HALF}|мск|utc|gmt))"
    rf"|(?= ?(?:{_HALF}|o'clock))"
    rf"|(?=(?: ?[-–] ?| to )\d\d?(?::\d\d)? ?[ap]\.?m\b))"
    rf")(?: ?({_HALF}))?"
)


class Date(Record, frozen=True):
    start: int
    end: int
    readings: tuple[Day, ...]  # 03/04/2026 has two
    sure: bool = True  # 15.03 may as well be a number


class Time(Record, frozen=True):
    start: int
    end: int
    readings: tuple[Clock, ...]  # 6:30 has two


def _year(digits: str | None) -> int:
    year = int(digits or 0)
    return year if not digits or year > 99 else year + (2000 if year < 70 else 1900)


def find_named_dates(text: str, original: str, months: Collection[str]) -> Iterator[Date]:
    """`months` are the names that the text is known to have, so most of it can be skipped."""
    first, last = min(map(text.find, months)), max(map(text.rfind, months))
    for match in NAMED.finditer(text, max(first - 30, 0), last + 50):
        group = "month" if match["month"] else "month2"
        year = _year(match["year"] or match["short"] or match["year2"] or match["year3"])
        if original[match.start(group) : match.end(group)] == "may" and not year:
            continue  # "RSI 14 may turn"
        month, day = MONTHS[match[group]], int(match["day"] or match["day2"] or 0)
        start = match.start()
        if match["day"] and not year and text.endswith(("long ", "short "), 0, start):
            continue  # "long 3 December contracts"
        if match["from"] and int(match["from"]) >= day:
            start = match.start("day")
        elif other := match["from"] or match["to"]:
            yield Date(*match.span(), ((year, month, int(other)),))
        yield Date(start, match.end(), ((year, month, day),))


def find_dates_in_words(text: str, original: str) -> Iterator[Date]:
    """As in "the fifth of May" and «двадцатого марта»."""
    for match in merge(*(each.finditer(text) for each in IN_WORDS), key=re.Match.start):
        if original[slice(*match.span("month"))] != "may" and place_of(match) <= 31:
            day = _year(match["year"]), MONTHS[match["month"]], place_of(match)
            yield Date(*match.span(), (day,))


def find_numeric_dates(text: str) -> Iterator[Date]:
    for match in NUMERIC.finditer(text):
        first, mark, second, third = match.groups("")
        one, two = int(first), int(second)
        if len(first) == 4:
            if len(third) > 2 or not 1500 < one < 2200 or (not third and mark == "."):
                continue
            days = [(one, two, int(third or 0))]
        elif len(third) == 1 or not one or (mark == "." and len(second) < 2 and len(third) < 4):
            continue
        else:
            year = _year(third)
            days = [(year, two, one)] if mark == "." else [(year, one, two), (year, two, one)]
        if days := [day for day in days if 1 <= day[1] <= 12 and day[2] <= 31 and day[0] < 2200]:
            sure = bool(third) and (4 in (len(first), len(third)) or mark != "-")
            if not sure and (
                dated := DATED.search(text, max(match.start() - 20, 0), match.start())
            ):
                # "Based on 3.10" and "on 1/3 of the position" date nothing.
                sure = (mark == "/" and not one < two <= 4) if dated["on"] else mark != "-"
            # With no word to say so, 5.03 is a number; 05.03 and 15.03 may be either.
            if sure or mark != "." or len(first) == 2:
                yield Date(match.start(), match.end(4 if third else 3), tuple(days), sure)


def find_times(text: str) -> Iterator[Time]:
    for match in TIME.finditer(text):
        hour, minute, half = int(match[1]), int(match[2] or match[3] or 0), match[4]
        # Some exports write 9:00 as 9:0, but a lone 3:0 is a score.
        around = text[max(match.start() - 1, 0) : match.end() + 1]
        if hour > 24 or (match[2] == "0" and hour < 8 and "-" not in around):
            continue
        if half == "ночи" and not (
            match[2] or HOUR_LEAD.search(text, max(match.start() - 7, 0), match.start())
        ):
            continue  # «за 4 ночи» is a stay
        if half and hour <= 12:
            late = half[0] in "pв" or (half == "ночи" and 9 < hour < 12)
            hours = [hour % 12 + 12 * late]
        elif (
            hour > 12
            or "0" in (match[1][0], match[2])
            or match[0].count(":") > 1
            or ON_24_HOURS.match(text, match.end())
        ):
            hours = [hour % 24]
        else:
            hours = [hour, (hour + 12) % 24]
        yield Time(*match.span(), tuple((hour, minute) for hour in hours))


def find_stamps(text: str) -> Iterator[datetime]:
    """Unix times and dates such as 20260315, as exports write them."""
    for match in re.finditer(r"[12](?<![\w.].)\d{7,12}\b", text):
        digits = match[0]
        if len(digits) in (10, 13) and digits[0] == "1":
            yield datetime.fromtimestamp(int(digits[:10]), UTC)
        elif len(digits) == 8 and digits.startswith("20"):
            with suppress(ValueError):
                yield datetime.fromisoformat(digits)
