"""Dates and times that the input lacks: a deadline or an arrival may follow from what it gives."""

import calendar
import datetime
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, pairwise, product

from csv_evals.checks.grounding.dates import Date, Time
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lengths import MINUTES_A_DAY, calendar_day, given_lengths, minute_of
from csv_evals.checks.grounding.rulings import Ruling, Status
from csv_evals.checks.grounding.spans import UNTIL
from csv_evals.checks.grounding.text import Span, Text
from csv_evals.checks.patterns import lazy
from csv_evals.language import tr

MOST_STARTS = 12
MOST_STEPS = 3  # lengths in one sum
MOST_RIVALS = 3  # other results of the same sort; with more, one fits by luck too often
MOST_ROUNDING = 20  # minutes, in "about 4 am"
MINUTES = {"minute": 1, "hour": 60}
DAYS = {"hour": 1 / 24, "day": 1, "week": 7}
MONTHS = {"month": 1, "year": 12}
UNIT_WORDS = r"[ -]?(?:[^\W\d]+\.? ){1,3}?"
EARLIER = lazy(rf"{UNIT_WORDS}(?:before|prior|earlier|behind|in advance|раньше|заранее|до \D)")
LATER = lazy(rf"{UNIT_WORDS}(?:from|after|later|после|позже|с (?:момента|даты|дня))")
# "Closes 40 minutes ahead" and «за 40 минут» may count back, or forward.
EITHER_WAY = lazy(r"clos|cancel|notice|\bago\b|ahead of|\b(?:за|на) \d|закры|отмен|назад")
WORKING_DAYS = lazy(r"[ -]?(?:business|working|рабоч|банковск)")
MONTHLY = lazy(
    r"monthly|(?:each|every|per|a|next) month|ежемесячн|(?:кажд|следующ)\w+ (?:месяц|числ)"
)
NEARBY_DAYS = (
    (
        lazy(
            r"tomorrow|(?:next|following) (?:day|morning)|overnight|\bзавтра|следующ\w+ (?:д|утр)"
        ),
        1,
    ),
    (lazy(r"day after tomorrow|послезавтра"), 2),
    (lazy(r"yesterday|day before|previous day|\bвчера|накануне"), -1),
)
WEEKDAY = lazy(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|понедельник|вторник|сред[ау]\b|четверг"
    r"|пятниц|суббот|воскресень"
)
ZONE = r"(?:utc|gmt|[ecp][sd]?t|ces?t|msk|мск|eastern|pacific|local|по моск\w+|по местному)\b"
ZONE_AFTER = lazy(
    rf"\.? ?\(?(?:{ZONE}|(?:[-–] ?|до |to )\d\d?:\d\d \(?{ZONE}|(?:\w+ ){{1,2}}time\b)"
)
ZONES = {
    name: zone
    for zone, names in {
        "UTC": "utc gmt",
        "MSK": "msk мск",
        "ET": "et est edt",
        "CET": "cet cest",
        "PT": "pst pdt",
    }.items()
    for name in names.split()
}
ZONE_NAME = lazy(rf"\.? ?\(?({'|'.join(ZONES)})\b(?![-+])")
OFFSET = lazy(r"(?:utc|gmt|мск|msk) ?([-+]\d\d?)")
ABOUT = lazy(r"(?:about|around|(?:just|shortly) (?:before|after)|около|примерно в) $")
BARE_HOURS = lazy(
    r"(?:\b(?:by|at|until|till|from|after|before|до|с|в|к|после) (\d\d?)|\b(\d\d?)[-–](\d\d?))"
    r"(?= *(?:$|[\n;?!)]|[.,](?!\d)))"
)


def rule_on_time(time: Time, answer: Text, facts: Facts) -> Ruling:
    said = set(map(minute_of, time.readings))
    starts = [
        (minute_of(clock), facts.text.quote(each))
        for each in facts.text.times[:MOST_STARTS]
        for clock in each.readings
    ]
    lengths = [each for each in given_lengths(facts) if each.unit in MINUTES]
    plain = {
        round(start + _minutes(steps)) % MINUTES_A_DAY: _working(quote, steps, facts)
        for steps, (start, quote) in product(_plain_steps(lengths, facts), starts)
    }
    alike = {minute % 720 for minute in plain if minute % 60 == time.readings[0][1]}
    if (fitting := said & plain.keys()) and len(alike) <= MOST_RIVALS + 1:
        return Ruling(time, Status.UNPLACED, working=plain[min(fitting)])
    moves = [0, *(round(_minutes(steps)) for steps in _any_steps(lengths))]
    near = {start + move for (start, _), move in product(starts, moves)}
    slack = MOST_ROUNDING if ABOUT.search(answer.folded, max(time.start - 20, 0), time.start) else 0
    shifted = {minute + shift for minute, shift in product(near, _zone_shifts(facts.text))}
    shifted |= _bare_hours(facts)
    if any(_is_within(one - other, slack) for one, other in product(said, shifted)):
        return Ruling(time, Status.UNEXPLAINED, is_given=True)
    if ZONE_AFTER.match(answer.folded, time.end) and (facts.clocks or facts.is_market):
        return Ruling(time, Status.UNEXPLAINED)
    return Ruling(time, Status.INVENTED, is_certain=not (starts and lengths))


def other_zone(time: Time, answer: Text, data: Text) -> str:
    """A time of the input, in another zone than the only one that the input uses."""
    said = ZONE_NAME.match(answer.folded, time.end)
    given = {ZONES[name] for name in data.words & ZONES.keys() - {"est"}} if said else set()
    if not said or len(given) != 1 or ZONES[said[1]] in given or OFFSET.search(data.folded):
        return ""
    return tr("the input gives {time} in {zone}", time=answer.quote(time), zone=given.pop())


def _is_within(minutes: int, slack: int) -> bool:
    return (minutes + slack) % MINUTES_A_DAY <= 2 * slack


Steps = Sequence[tuple[int, Figure]]  # lengths, each after its sign


def _minutes(steps: Steps) -> float:
    return sum(way * length.value * MINUTES[length.unit] for way, length in steps)


def _way(length: Figure, text: Text) -> int:
    """1 if it counts forward, -1 if back, and 0 if the words do not say."""
    number = length.number
    if EARLIER.match(text.folded, number.end):
        return -1
    if LATER.match(text.folded, number.end):
        return 1
    lead = text.folded[max(number.start - 40, 0) : number.start].rpartition(". ")[2]
    around = lead.rpartition("\n")[2] + text.folded[number.start : number.end + 20]
    return 0 if EITHER_WAY.search(around) else 1


def _plain_steps(lengths: list[Figure], facts: Facts) -> Iterator[Steps]:
    """Each length as its words have it, and those that follow one another added up."""
    known = [(way, length) for length in lengths if (way := _way(length, facts.text))]
    forward = [step for step in known if step[0] > 0]
    yield from (forward[:count] for count in range(2, len(forward) + 1))
    yield from ([step] for step in known)


def _any_steps(lengths: list[Figure]) -> Iterator[Steps]:
    for count in range(1, MOST_STEPS + 1):
        for some, ways in product(combinations(lengths, count), product((1, -1), repeat=count)):
            yield list(zip(ways, some, strict=True))


def _working(start: str, steps: Steps, facts: Facts) -> str:
    terms = (f"{'+' if way > 0 else '−'} {_with_unit(each, facts.text)}" for way, each in steps)
    return " ".join([start, *terms])


def _with_unit(length: Figure, text: Text) -> str:
    number = length.number
    unit = UNIT.match(text.original, number.end) if text.quote(number)[-1].isdecimal() else None
    return text.quote(number) + (unit[0] if unit else "")


UNIT = lazy(r"[ -]?(?:(?:business|working|calendar|рабочих|календарных) )?[^\W\d]+")


def _zone_shifts(text: Text) -> set[int]:
    """Between the time zones whose offsets it gives, in minutes."""
    offsets = {0, *map(int, OFFSET.findall(text.folded))}
    return {(one - other) * 60 for one, other in product(offsets, repeat=2)}


def _bare_hours(facts: Facts) -> set[int]:
    """Numbers that may be hours of the day: "can we stay till 6?", «интервалы 10-14, 14-18»."""
    matches = () if facts.is_market else BARE_HOURS.findall(facts.text.folded)
    hours = {int(hour) for match in matches for hour in match if hour and int(hour) <= 24}
    return {hour * 60 for hour in hours} | {(hour + 12) * 60 for hour in hours if hour < 12}


def rule_on_date(date: Date, answer: Text, facts: Facts) -> Ruling:
    starts = [
        (day, each)
        for each in (facts.text.dates or _short_dates(facts))[:MOST_STARTS]
        for reading in each.readings
        if (day := calendar_day(reading, facts))
    ]
    lengths = [each for each in given_lengths(facts) if _is_whole_days(each)]
    plain = {
        day: _working(facts.text.quote(given), steps, facts)
        for steps, (start, given) in product(_plain_steps(lengths, facts), starts)
        for day in _ends(start, steps, facts)
        if len(_ends(start, steps, facts)) == 1
    }
    fitting = [day for day in plain if _is_on(date, day, facts)]
    if fitting and len(plain) <= 2 * MOST_RIVALS and not facts.is_market:
        return Ruling(date, Status.UNPLACED, working=plain[fitting[0]])
    if any(
        _is_on(date, day, facts) for day in _possible_days(date, starts, lengths, answer, facts)
    ):
        return Ruling(date, Status.UNEXPLAINED, is_given=True)
    return Ruling(date, Status.INVENTED, is_certain=not (starts and lengths))


def _short_dates(facts: Facts) -> list[Date]:
    """Such as 15.03, which in market data is a price."""
    return [] if facts.is_market else facts.text.possible_dates


def _is_whole_days(length: Figure) -> bool:
    size = DAYS.get(length.unit) or MONTHS.get(length.unit)
    return size is not None and round(length.value * size, 6) % 1 == 0


def _is_on(date: Date, day: datetime.date, facts: Facts) -> bool:
    """With no year in the input, the answer may not add one."""
    years = (0, day.year) if facts.years else (0,)
    return any(year in years and rest == [day.month, day.day] for year, *rest in date.readings)


def _ends(start: datetime.date, steps: Steps, facts: Facts) -> set[datetime.date]:
    """One day, unless working days are counted from a day of the week that is not known."""
    days = {start}
    with suppress(ValueError, OverflowError):
        for way, length in steps:
            days = {end for day in days for end in _after(day, way, length, facts)}
        return days
    return set()


def _after(day: datetime.date, way: int, length: Figure, facts: Facts) -> Iterator[datetime.date]:
    if length.unit in MONTHS:
        yield _months_later(day, way * round(length.value * MONTHS[length.unit]))
        return
    count = round(length.value * DAYS[length.unit])
    if not WORKING_DAYS.match(facts.text.folded, length.number.end):
        yield day + datetime.timedelta(way * count)
        return
    for weekday in [day.weekday()] if facts.years else range(7):
        weeks, rest = divmod(count - 1, 5)
        working = [gap for gap in range(1, 8) if (weekday + way * gap) % 7 < 5]
        yield day + datetime.timedelta(way * (7 * weeks + working[rest]))


def _months_later(day: datetime.date, months: int) -> datetime.date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return datetime.date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _possible_days(
    date: Span,
    starts: list[tuple[datetime.date, Date]],
    lengths: list[Figure],
    answer: Text,
    facts: Facts,
) -> Iterator[datetime.date]:
    text = facts.text
    beside = answer.folded[max(date.start - 25, 0) : date.end + 20]
    # A brief's data often says "yesterday", which is no ground for its dates.
    said = beside if facts.is_market else f"{beside}\n{text.folded}"
    gaps = [gap for words, gap in NEARBY_DAYS if words.search(said)]
    if (
        not facts.is_market
        and (weekday := WEEKDAY.search(beside))
        and weekday[0][:5] in text.folded
    ):
        gaps += range(1, 8)
    is_monthly = not facts.is_market and MONTHLY.search(text.folded)
    for start, _ in starts:
        yield from (start + datetime.timedelta(gap) for gap in gaps)
        yield from (_months_later(start, months) for months in range(1, 13) if is_monthly)
        for steps in _any_steps(lengths[:4]):
            # A term may count its first day, or start on the next.
            ends = _ends(start, steps, facts)
            yield from (end + datetime.timedelta(gap) for end in ends for gap in (-1, 0))
    # "April 18-19" for "April 18 to 26" moves an end, where "open on the 19th" names a day within.
    is_an_end = sum(each.start == date.start for each in answer.dates) > 1
    for (start, first), (end, last) in pairwise(starts if not is_an_end else ()):
        if first.start == last.start or UNTIL.fullmatch(text.folded, first.end, last.start):
            yield from (start + datetime.timedelta(n) for n in range(min((end - start).days, 62)))
