"""Values that a spreadsheet writes back in its own way: `007` as `7`, `15%` as `15.00%`."""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import combinations, product
from math import ceil, floor, isclose, isfinite

from csv_evals.results.format import HASH_LENGTH, cell_hash
from csv_evals.results.sealing import seal, unseal
from csv_evals.sheets.date_names import MONTH_NUMBERS

LONGEST = 30  # characters
TRUTH = {"true": True, "истина": True, "false": False, "ложь": False}
MONTH = rf"(?:{'|'.join(name for name in MONTH_NUMBERS if len(name) == 3)})[a-zа-я]*"
VALUE = re.compile(rf"(?=.*\d)(?:[\d\s.,:/%()et+$€£₽-]|[ap]m|руб|{MONTH})+")
SHORT_INTEGER = re.compile(r"0|-?[1-9]\d{0,10}")  # no spreadsheet changes it
NUMBER = re.compile(r"([+-]?)(\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?")
UNIT = re.compile(r"[%$€£₽]|руб\.?")
TIME = re.compile(r"[t ]?(\d+):(\d\d?)(?::(\d\d?))? ?([ap]m)?")


def can_be_respelt(text: str) -> bool:
    if len(text) > LONGEST:
        return False
    text = text.strip().lower()
    return text in TRUTH or bool(VALUE.fullmatch(text) and not SHORT_INTEGER.fullmatch(text))


@lru_cache(maxsize=1024)
def seal_value(written: str) -> str:
    """Its hash, then the value itself, which only a respelling of it can unseal."""
    copies = (seal(written.encode(), key) for key in sorted(_invariants(written)))
    return cell_hash("", written) + ".".join(copies)


def unseal_value(sealed: str, cell: str) -> str:
    """What was written, if `cell` may be a respelling of it. Otherwise the cell itself."""
    wanted, copies = sealed[:HASH_LENGTH], sealed[HASH_LENGTH:].split(".")
    if cell_hash("", cell) == wanted or len(cell) > LONGEST:
        return cell
    for key, copy in product(_invariants(cell, may_have_grown=True), copies):
        with suppress(ValueError):
            if cell_hash("", written := unseal(copy, key).decode()) == wanted:
                return written
    return cell


def _invariants(text: str, may_have_grown: bool = False) -> set[str]:
    """The parts of a value that no respelling changes: leading digits, or a date's numbers."""
    text = text.strip().lower()
    if text in TRUTH:
        return {str(TRUTH[text])}
    numbers = list(filter(isfinite, _numbers(text)))
    if UNIT.search(text):  # it may be rounded to two decimals, either way
        numbers += [to(n * 100) for n in numbers if abs(n) < 1e20 for to in (floor, ceil)]
    day, time = _date_and_time(text)
    days = [day, *(combinations(day, len(day) - 1) if may_have_grown and day else ())]
    return {f"{abs(n):.5e}"[:7] for n in numbers} | {f"{sorted(each)} {time}" for each in days}


def is_respelling(written: str, cell: str) -> bool:
    """Whether `cell` is what a spreadsheet may have made of `written`."""
    old, new = written.strip().lower(), cell.strip().lower()
    if old in TRUTH:
        return TRUTH[old] == TRUTH.get(new)
    if len(new) > LONGEST or not VALUE.fullmatch(new):
        return False
    return _same_number(old, new) or _same_date_and_time(old, new)


def _same_number(old: str, new: str) -> bool:
    old_unit, new_unit = ("".join(UNIT.findall(text)) for text in (old, new))
    if new_unit not in ("", old_unit):
        return False
    # Spreadsheets drop leading and trailing zeros, so a number that gained some was retyped.
    if not new_unit and re.fullmatch(r"-?(0\d+|\d+[.,](\d{0,1}|\d{3,})0)", new):
        return False
    scale = 100 if old_unit == "%" and not new_unit else 1
    relative = 1e-5 if "e" in new else 1e-14
    rounding = 0.00501 if new_unit and re.search(r"[.,]\d\d(?!\d)", new) else 0.0
    return any(
        isclose(before, after * scale, rel_tol=relative, abs_tol=rounding)
        for before in _numbers(old)
        for after in _numbers(new)
    )


def _numbers(text: str) -> list[float]:
    """The values that a text may mean, with a point or a comma as its decimal sign."""
    bare = re.sub(r"^\((.*)\)$", r"-\1", re.sub(r"\s", "", UNIT.sub("", text)))
    if not (parts := NUMBER.fullmatch(bare)):
        return []
    sign, digits, exponent = parts.groups("")
    return [
        float(sign + digits.replace(group, "").replace(point, ".") + exponent)
        for point, group in (".,", ",.")
        if re.fullmatch(rf"(\d*|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{point}]\d*)?", digits)
    ]


def _same_date_and_time(old: str, new: str) -> bool:
    """A date may be put in another order, and gain the year or day that it lacked."""
    (old_day, old_time), (new_day, new_time) = _date_and_time(old), _date_and_time(new)
    if old_time != new_time or re.sub(r"\d", "0", old) == re.sub(r"\d", "0", new):
        return False
    if not (old_day or new_day):
        return True
    is_date = len(new_day) == 3 or (len(new_day) == 2 and re.search(MONTH, new))
    if len(old_day) < 2 or not is_date:
        return False
    return all(old_day.count(part) <= new_day.count(part) for part in old_day)


def _date_and_time(text: str) -> tuple[list[int], int]:
    """The numbers in its date, years without their century, and its time in seconds."""
    seconds = 0
    if time := TIME.search(text):
        hour = int(time[1]) % 12 + 12 * (time[4] == "pm") if time[4] else int(time[1])
        seconds = hour * 3600 + int(time[2]) * 60 + int(time[3] or 0)
        text = text.replace(time[0], "")
    months = [number for name, number in MONTH_NUMBERS.items() if name in text]
    numbers = (re.sub(r"^(19|20)(?=\d\d$)", "", each) for each in re.findall(r"\d+", text))
    return [*map(int, numbers), *months], seconds
