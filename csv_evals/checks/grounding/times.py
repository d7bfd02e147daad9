"""A time of day that the input lacks, or gives in another zone. An arrival may follow from it."""

from functools import lru_cache
from itertools import product

from csv_evals.checks.grounding.dates import Time
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.lengths import MINUTES_A_DAY, given_lengths, minute_of
from csv_evals.checks.grounding.periods import Steps, any_steps, plain_steps, reckon
from csv_evals.checks.grounding.rulings import Ruling, Status
from csv_evals.checks.grounding.text import Text, read
from csv_evals.checks.patterns import lazy
from csv_evals.language import tr

MOST_STARTS = 12
MOST_RIVALS = 4  # results with the same minutes; with more, one fits by luck too often
MOST_ROUNDING = 20  # minutes, in "about 4 am"
MINUTES = {"minute": 1, "hour": 60}
HALF_A_DAY = MINUTES_A_DAY // 2
ZONES = {"utc": "UTC", "gmt": "UTC", "msk": "MSK", "мск": "MSK", "cet": "CET", "cest": "CET"}
ZONES |= {"et": "ET", "est": "ET", "edt": "ET", "pst": "PT", "pdt": "PT"}
ZONE_NAME = lazy(rf"\.? ?\(?({'|'.join(ZONES)})\b(?![-+])")
ANY_ZONE = r"(?:utc|gmt|[ecp][sd]?t|ces?t|msk|мск|eastern|pacific|local|по моск\w+|по местному)\b"
ZONE_AFTER = lazy(
    rf"\.? ?\(?(?:{ANY_ZONE}|(?:[-–] ?|до |to )\d\d?:\d\d \(?{ANY_ZONE}|(?:\w+ ){{1,2}}time\b)"
)
OFFSET = lazy(r"(?:utc|gmt|мск|msk) ?([-+]\d\d?)")
ABOUT = lazy(r"(?:about|around|(?:just|shortly) (?:before|after)|около|примерно в) $")
# A timetable, or a count that stops overnight, gives more times than can be tried.
REPEATING = lazy(r"every \d|(?:business|working) hours|каждые \d|\bпо \d+ мин|рабочих час")
WITHOUT_COLON = lazy(r"(?<![\w.,$€£])(?:(\d\d?)\.([0-5][05])|([012]\d)([0-5][05]))(?![\w%]|[.,]\d)")
BARE_HOURS = lazy(
    r"(?:\b(?:by|at|until|till|from|after|before|до|с|в|к|после) (\d\d?)|\b(\d\d?)[-–](\d\d?))"
    r"(?= *(?:$|[\n;?!)]|[.,](?!\d)))"
)


class Timetable:
    """The minutes of the day that follow from an input plainly, and those that may."""

    def __init__(self, facts: Facts) -> None:
        text = facts.text
        starts = [(minute_of(c), time) for time in text.times[:MOST_STARTS] for c in time.readings]
        lengths = [each for each in given_lengths(facts) if each.unit in MINUTES]
        self.plain = {
            (start + _minutes(steps)) % MINUTES_A_DAY: reckon(time, steps, lengths, text)
            for steps, (start, time) in product(plain_steps(lengths, text), starts)
        }
        offsets = {0, *map(int, OFFSET.findall(text.folded)[:4])}
        shifts = {(one - other) * 60 for one, other in product(offsets, repeat=2)}
        moves = {0, *map(_minutes, any_steps(lengths))}
        self.possible = {
            (start + move + shift) % MINUTES_A_DAY
            for (start, _), move, shift in product(starts, moves, shifts)
        }
        self.possible |= self.plain.keys() | (set() if facts.is_market else _bare_hours(text))
        self.has_sums = bool(starts and lengths)
        self.has_too_many = self.has_sums and bool(REPEATING.search(text.folded))


timetable_of = lru_cache(maxsize=2)(Timetable)


def rule_on_time(time: Time, answer: Text, facts: Facts) -> Ruling:
    timetable, said = timetable_of(facts), set(map(minute_of, time.readings))
    rivals = {each % HALF_A_DAY for each in timetable.plain if each % 60 == time.readings[0][1]}
    for minute in sorted(said & timetable.plain.keys()) if len(rivals) <= MOST_RIVALS else ():
        if timetable.plain[minute].is_meant(time, answer):
            return Ruling(time, Status.UNPLACED, working=timetable.plain[minute].working)
    slack = MOST_ROUNDING if ABOUT.search(answer.folded, max(time.start - 20, 0), time.start) else 0
    near = ((each + gap) % MINUTES_A_DAY for each in said for gap in range(-slack, slack + 1))
    if not timetable.possible.isdisjoint(near):
        return Ruling(time, Status.UNEXPLAINED, is_given=True)
    is_converted = ZONE_AFTER.match(answer.folded, time.end) and (facts.clocks or facts.is_market)
    if is_converted or timetable.has_too_many:
        return Ruling(time, Status.UNEXPLAINED)
    return Ruling(time, Status.INVENTED, is_certain=not timetable.has_sums)


def other_zone(time: Time, answer: Text, data: str, background: str) -> str:
    """Why a time of the input is in doubt, if it is in another zone than the input's only one."""
    if not (said := ZONE_NAME.match(answer.folded, time.end)):
        return ""
    words = {name for name in ZONES if name in read(data).words or name in read(background).words}
    given = {ZONES[name] for name in words}
    # "Est" is an estimate as often as a zone.
    if len(given) != 1 or ZONES[said[1]] in given or words == {"est"}:
        return ""
    return tr("the input gives {time} in {zone}", time=answer.quote(time), zone=given.pop())


def _minutes(steps: Steps) -> int:
    return round(sum(way * length.value * MINUTES[length.unit] for way, length in steps))


def _bare_hours(text: Text) -> set[int]:
    """Numbers that may be times: "can we stay till 6?", «интервалы 10-14», "0900-2000"."""
    clocks = [(int(hour), 0) for match in BARE_HOURS.findall(text.folded) for hour in match if hour]
    for match in WITHOUT_COLON.finditer(text.folded):
        clocks.append((int(match[1] or match[3]), int(match[2] or match[4])))
    minutes = {minute_of(clock) % MINUTES_A_DAY for clock in clocks if clock[0] <= 24}
    return minutes | {minute + HALF_A_DAY for minute in minutes if minute < HALF_A_DAY}
