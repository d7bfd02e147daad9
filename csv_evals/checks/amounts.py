"""A number with its unit, and whether two of them are the same amount."""

import math
import re
from functools import cache, lru_cache

from msgspec.structs import replace

from csv_evals.checks import lexicon
from csv_evals.checks.grounding.dates import CALENDAR, WORKING
from csv_evals.checks.grounding.numbers import Number, Reading
from csv_evals.checks.grounding.text import Text, read
from csv_evals.checks.patterns import lazy
from csv_evals.records import Record

QUALIFIER = rf"(?:(?P<working>{WORKING})|(?P<calendar>{CALENDAR})|full|more|полн\w+) "
CODE_BEFORE = lazy(r"\b(usd|eur|gbp|rub|jpy|cny|chf|inr) ?$")
# After a number, any other word says what it counts.
SMALL_WORD = (
    r"(?:a|an|and|or|per|for|in|on|at|to|with|is|was|each|monthly|after|before"
    r"|today|as|but|и|или|в|за|на|по|с|до|при|после|а|но)\b"
)
NO_NOUN = lazy(rf"\s*(?:$|[^\w\s]|\d|{SMALL_WORD})|[^\S\n]*\n")
# "10 sick days" and «28 оплачиваемых дней». A plural or a small word would end the phrase.
# In a criterion, such words are a label to look for.
DESCRIBED = lazy(
    rf"(?:(?! {SMALL_WORD}| (?:of|the|by|from|these|those|few|many|every|within|over)\b)"
    r" (?:[a-z-]*[a-rt-z]|business|bonus|[а-я]+[ыи]х)\b){1,3}?"
    rf"(?= (?:{QUALIFIER})?"
    r"(?:(?:minute|hour|day|week|month|year)s|минут|часов|дней|дня|недел|месяц))"
)
IN_PARTS = {"time", "months", "dollars", "roubles"}
DEGREES = {"celsius", "fahrenheit"}
MONTH_SECONDS = 30.4 * 86400


class Amount(Record, frozen=True):
    """A number with what stands beside it."""

    number: Number
    start: int
    end: int
    sizes: dict[str, float]  # of its unit, by the kind of quantity. A pound is of two kinds
    days: str = ""  # "working" or "calendar", where it says so


@cache
def _units() -> tuple[re.Pattern[str], list[tuple[re.Pattern[str], str, float]]]:
    """A pattern for any unit after a number, and each unit's own pattern, kind and size."""
    units, every = [], []
    for kind, sizes in lexicon.load("units").items():
        for size, names in sizes.items():
            patterns = [re.escape(name).replace(r"\*", r"\w*") for name in names.split(", ")]
            units.append((lazy("|".join(patterns)), kind, float(size)))
            every += patterns
    longest_first = "|".join(sorted(every, key=len, reverse=True))
    joint = r" {0,3}(?:-?(?:х|ти|ми)[ -]|-)?"  # 30-day, 2-х часов
    return re.compile(rf"{joint}(?:{QUALIFIER})?(?P<unit>{longest_first})(?!\w|/[hч])"), units


@lru_cache(maxsize=10_000)
def unit_sizes(unit: str) -> dict[str, float]:
    any_unit, units = _units()
    if not any_unit.fullmatch(unit):
        return {}
    return {kind: size for pattern, kind, size in units if pattern.fullmatch(unit)}


def amount_of(number: Number, text: Text, in_answer: bool = False) -> Amount:
    start, end = number.start, number.end
    if number.power and text.original.endswith("mm", 0, end) and not number.currency:
        # The reader of numbers takes 5mm for five million.
        millimetres = replace(number, readings=((number.value / 10**number.power, 1),))
        return Amount(millimetres, start, end, unit_sizes("mm"))
    if number.percent:
        return Amount(number, start, end, {"percent": 1})
    if number.currency:
        return Amount(number, start, end, unit_sizes(number.currency) or {number.currency: 1})
    if code := CODE_BEFORE.search(text.folded, max(start - 5, 0), start):
        return Amount(number, code.start(), end, unit_sizes(code[1]))
    described = DESCRIBED.match(text.folded, end) if in_answer else None
    unit = _units()[0].match(text.folded, end)
    if unit := unit or (described and _units()[0].match(text.folded, described.end())):
        days = "working" if unit["working"] else "calendar" if unit["calendar"] else ""
        return Amount(number, start, unit.end(), unit_sizes(unit["unit"]), days)
    return Amount(number, start, end, {})


@lru_cache(maxsize=8)
def amounts_in(answer: str) -> list[Amount]:
    return amounts_of(read(answer), in_answer=True)


def amounts_of(text: Text, in_answer: bool = False) -> list[Amount]:
    """The parts of "1 hour 30 minutes" or «99 рублей 90 копеек» make one amount."""
    found: list[Amount] = []
    for number in text.numbers:
        amount = amount_of(number, text, in_answer)
        if found and (kind := _kind_of_both(found[-1], amount, text)):
            first = found.pop()
            total = first.number.value * first.sizes[kind] / amount.sizes[kind] + number.value
            whole = replace(number, readings=((total, 1),))
            amount = replace(amount, number=whole, start=first.start)
        found.append(amount)
    return found


def _kind_of_both(first: Amount, second: Amount, text: Text) -> str:
    """Empty unless the second is the rest of the first."""
    if text.folded[first.end : second.start] in (" ", " and ", " и "):
        for kind in first.sizes.keys() & second.sizes.keys() & IN_PARTS:
            if max(second.number.value, 1) * second.sizes[kind] < first.sizes[kind]:
                return kind
    return ""


def are_equal_amounts(wanted: Amount, given: Amount) -> bool | None:
    ratios = [
        given.sizes[kind] / size for kind, size in wanted.sizes.items() if kind in given.sizes
    ]
    # That "1.085" may be 1085 is not enough to pass it.
    plain = replace(given, number=replace(given.number, readings=given.number.readings[:1]))
    if wanted.sizes and given.sizes:
        if is_same_amount(wanted, plain):
            return True
        if not ratios:
            return None if in_seconds(wanted) and in_seconds(given) else False  # 30 days, a month
    elif is_same_number(wanted.number, plain.number):
        return None if given.number.percent and 0 < wanted.number.value <= 1 else True  # 0.5, 0.5%
    elif wanted.number.percent or given.number.percent:
        ratios = [1, 100, 0.01]
    elif wanted.sizes or given.sizes:
        ratios = [1, 1000, 0.001]  # the unit that is left out may be another
    ratios = ratios or [1]
    if (wanted.number.sign < 0) != (given.number.sign < 0):
        return False
    is_near = any(
        _is_rounding(ours, (value * ratio, step * ratio))
        for ratio in ratios
        for ours in wanted.number.readings
        for value, step in given.number.readings
    )
    return None if is_near else False


def _is_rounding(first: Reading, second: Reading) -> bool:
    """Whether one is the other to fewer digits: 3.14 and 3.14159, but not 3 and 3.4."""
    step, gap = max(first[1], second[1]), abs(first[0] - second[0])
    return gap <= step / 2 * (1 + 1e-9) and gap <= max(first[0], second[0]) / 20


def is_same_number(wanted: Number, other: Number, ratio: float = 1) -> bool:
    """`ratio` is how many of the wanted unit make one of the other's."""
    if (wanted.sign < 0) != (other.sign < 0):
        return False
    if ratio == 1:  # exactly, since long numbers may differ in their last digit
        return any(wanted.value == value for value, _ in other.readings)
    return any(math.isclose(wanted.value, value * ratio) for value, _ in other.readings)


def is_same_amount(wanted: Amount, other: Amount) -> bool:
    if not wanted.sizes:
        return is_same_number(wanted.number, other.number)
    kinds = {*wanted.sizes, *other.sizes}
    if "degrees" in kinds and kinds & DEGREES:
        return is_same_number(wanted.number, other.number)
    return any(
        is_same_number(wanted.number, other.number, other.sizes[kind] / size)
        for kind, size in wanted.sizes.items()
        if kind in other.sizes and {wanted.days, other.days} != {"working", "calendar"}
    )


def in_seconds(amount: Amount) -> float:
    size = amount.sizes.get("time") or amount.sizes.get("months", 0) * MONTH_SECONDS
    return amount.number.value * size
