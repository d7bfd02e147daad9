"""The cells that hold a value, read as people type them. Each reader raises UserError."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date, timedelta

from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.settings import MOST_REPEATS
from csv_evals.sheets.date_names import MONTH_NUMBERS

LAYERS = ("core", "stable", "dynamic")
RUSSIAN_LAYERS = ("ядро|базов|основн", "стабильн", "динами")
YES = {"pass", "passed", "ok", "okay", "yes", "y", "true", "good", "correct", "1", "+"}
YES |= {"да", "ок", "истина", "верно", "хорошо", "пройден", "пройдено", "зачет", *"✓✔✅👍"}
YES |= {"годится", "норм", "нормально", "подходит", "принято", "правильно", "отлично", "пойдет"}
YES |= {"прошел", "сойдет", "fine", "accept", "accepted", "approve", "approved", "right", "lgtm"}
NO = {"fail", "failed", "not ok", "no", "n", "false", "bad", "wrong", "incorrect", "0", "-"}
NO |= {"нет", "не ок", "ложь", "неверно", "плохо", "не пройден", "не пройдено", "незачет", "провал"}
NO |= {"не годится", "не норм", "не подходит", "не принято", "неправильно", "не пойдет"}
NO |= {"не прошел", "ошибка", "брак", "reject", "rejected", "nok"}
NO |= {*"✗✘✕✖×❌👎"}
NOTHING = {"-", "–", "—", "n/a", "#n/a", "na", "nan", "none", "null", "never"}
NOTHING |= {"нет", "н/д", "#н/д", "никогда", "бессрочно"}
DAY_ZERO = date(1899, 12, 30)  # a spreadsheet's dates count from here


class AmbiguousDate(UserError):
    """It is a date, but the day cannot be told from the month."""


def _normalised(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("ё", "е").split())


def is_nothing(text: str) -> bool:
    """A dash or `n/a`, typed to say that a value does not apply."""
    return _normalised(text) in NOTHING


def read_yes_no(text: str) -> bool | None:
    word = _normalised(text).rstrip(".!\ufe0f")
    return True if word in YES else False if word in NO else None


def read_layer(text: str) -> str:
    for layer, russian in zip(LAYERS, RUSSIAN_LAYERS, strict=True):
        if re.fullmatch(rf"{layer}|({russian})\w*", _normalised(text).rstrip(".")):
            return layer
    what = tr('"{text}" is not a layer.', text=shorten(text))
    raise UserError(what, tr("Write core, stable or dynamic."))


def read_tags(text: str) -> tuple[str, ...]:
    tags = (tag.strip(" \t\r#[]'\"") for tag in re.split(r"[,;|\n]|\s#", text.casefold()))
    return tuple(dict.fromkeys(filter(None, tags)))


def read_repeats(text: str) -> int:
    count = re.fullmatch(
        r"[x×х]? ?(\d{1,3})([.,]0+)?(e\+?0+)? ?([x×х]|times?|раза?)?", _normalised(text)
    )
    if not (count and 1 <= int(count[1]) <= MOST_REPEATS):
        fix = tr("Write a number from 1 to {most}.", most=MOST_REPEATS)
        raise UserError(tr('"{text}" is not a count.', text=shorten(text)), fix)
    return int(count[1])


def read_feedback(text: str) -> float:
    plain = _normalised(text).replace("\ufe0f", "")
    rating = re.fullmatch(r"(\d([.,]\d+)?(e\+?0+)?) ?((/|of|из) ?5|stars?|[★⭐])?", plain)
    stars = len(plain.rstrip("☆")) if re.fullmatch("[★⭐]+☆*", plain) else 0
    value = float(rating[1].replace(",", ".")) if rating else float(stars)
    if not 1 <= value <= 5:
        fix = tr("Write a number from 1 to 5, or rename the column if it holds something else.")
        raise UserError(tr('"{text}" is not a rating.', text=shorten(text)), fix)
    return value


def read_date(text: str) -> date:
    day = re.sub(r"[t ,]+\d\d?:\d\d.*", "", _normalised(text))
    numbers = re.findall(r"\d+", day)
    starts = (word[:3] for word in re.findall(r"[^\W\d]+", day))
    named = [MONTH_NUMBERS[start] for start in starts if start in MONTH_NUMBERS]
    try:
        if re.fullmatch(r"[3-7]\d{4}([.,]\d+)?", day):
            return DAY_ZERO + timedelta(int(numbers[0]))
        if re.fullmatch(r"\d{8}", day):
            return date.fromisoformat(day)
        if named:
            numbers.insert(1, str(named[0]))
        first, second, year = map(int, numbers)
        if len(numbers[0]) == 4:
            return date(first, second, year)
        if len(numbers[2]) not in (2, 4):
            raise ValueError
        year += 2000 if year < 100 else 0
        # Dots are day-first wherever they are used; slashes and dashes go both ways.
        if named or "." in day or first > 12 or first == second:
            return date(year, second, first)
        if second > 12:
            return date(year, first, second)
        fix = tr(
            "Write it as {value} or {other}.",
            value=date(year, second, first),
            other=date(year, first, second),
        )
        raise AmbiguousDate(tr('"{text}" could be either of two dates.', text=shorten(text)), fix)
    except (ValueError, OverflowError):
        what = tr('"{text}" is not a date.', text=shorten(text))
        raise UserError(what, tr("Write it as 2027-03-31.")) from None


READERS: dict[str, Callable[[str], object]] = {
    "layer": read_layer,
    "repeats": read_repeats,
    "expires": read_date,
    "feedback": read_feedback,
}


def could_be(column: str, text: str) -> bool:
    """Whether a cell is of the column's kind, even if it is ambiguous."""
    try:
        READERS[column](text)
    except UserError as problem:
        return isinstance(problem, AmbiguousDate)
    return True
