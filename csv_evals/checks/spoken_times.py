"""Times with their minutes in words: "ten past six", «без четверти семь вечера»."""

import re
from functools import lru_cache

from csv_evals.checks.grounding.spelt_out import ORDINAL, VALUES, place_of
from csv_evals.checks.grounding.text import Text
from csv_evals.checks.patterns import lazy
from csv_evals.records import Record

AFTER_HOUR = lazy(
    r"( o'clock| час\w*)?(?: (?:(?P<am>a\.?m|in the morning|утра)"
    r"|(?P<pm>p\.?m|in the (?:afternoon|evening)|tonight|вечера)|(дня|ночи|at night))\b)?"
)
PARTS_OF_HOUR = {"half": 30, "пол": 30, "quarter": 15, "четверт": 15}
_COUNT = "|".join(word for word, value in VALUES.items() if value in range(1, 51))
_MINUTES = (
    rf"(?P<minutes>half|половин\w|пол|quarter|четверт[ьи]|\d\d?|(?:{_COUNT})(?:[ -](?:{_COUNT}))?)"
    r"(?P<unit> minutes?| минут\w*)?"
)
_HOUR = rf"(?P<hour>\d\d?|{_COUNT}|час)\b"
PAST = lazy(rf"\b{_MINUTES} (?:past|after) {_HOUR}")
TO = lazy(rf"\b{_MINUTES} to {_HOUR}")
WITHOUT = lazy(rf"\bбез {_MINUTES} {_HOUR}")
INTO = lazy(rf"\b{_MINUTES}[ -]?(?=[а-я]){ORDINAL}")  # половина третьего is 2:30
HOUR_FIRST = lazy(rf"\b(?:at|by|until|в|до|к) {_HOUR} (?!\d){_MINUTES}\b")  # "at six thirty"


class SpokenTime(Record, frozen=True):
    start: int
    end: int
    clock: str  # in digits
    half_of_day: str
    may_be_a_range: bool  # "ten to six" may be opening hours


@lru_cache(maxsize=4)
def spoken_times(text: Text) -> list[SpokenTime]:
    found = []
    for pattern in (PAST, TO, WITHOUT, INTO, HOUR_FIRST):
        for match in pattern.finditer(text.folded):
            hour = place_of(match) - 1 if pattern is INTO else _count(match["hour"])
            parts = [n for word, n in PARTS_OF_HOUR.items() if match["minutes"].startswith(word)]
            minutes = parts[0] if parts else _count(match["minutes"])
            is_bare = pattern is TO and not (parts or match["unit"])
            if hour > 12 or minutes > 59 or (is_bare and minutes not in (5, 10, 20, 25)):
                continue
            way = -1 if pattern in (TO, WITHOUT) else 1
            hour, minutes = divmod(hour * 60 + way * minutes, 60)
            after = AFTER_HOUR.match(text.folded, match.end())
            assert after  # it may be empty
            clock = f"{hour % 12 or 12}:{minutes:02}"
            found.append(SpokenTime(match.start(), after.end(), clock, half_of(after), is_bare))
    return found


@lru_cache(maxsize=4)
def taken(text: Text) -> set[int]:
    """The places within spoken times: "a quarter to seven" does not name seven o'clock."""
    sure = (time for time in spoken_times(text) if not time.may_be_a_range)
    return {at for time in sure for at in range(time.start, time.end)}


def half_of(after_hour: re.Match[str]) -> str:
    return "am" if after_hour["am"] else "pm" if after_hour["pm"] else ""


def _count(words: str) -> int:
    """«Час» alone is one o'clock."""
    if words.isdecimal():
        return int(words)
    return int(sum(VALUES.get(word, 1) for word in re.split("[ -]", words)))
