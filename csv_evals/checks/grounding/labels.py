"""What a heading, a row's name or a JSON key says of the values under it."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from csv_evals.checks.grounding.dates import MONTHS, Moment, find_stamps
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import (
    NOTHING,
    Term,
    field_kind,
    find_terms,
    lexicon,
    stem,
    unit_kind,
)
from csv_evals.checks.grounding.numbers import power_of, shifted
from csv_evals.checks.grounding.text import Text
from csv_evals.checks.patterns import lazy
from csv_evals.records import Record

CAMEL_CASE = lazy(r"(?<=[a-z]{2})(?=[A-Z])|(?<=\w)(?=[A-Z][a-z]{2})")
QUARTERS = {"q1": 3, "q2": 6, "q3": 9, "q4": 12}  # by their last month
ISO_DATE = lazy(r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d).*)?")
DAY_AND_MONTH = lazy(r"(?:^|[^\W\d][ .]+)\d\d\.[01]\d$")
SCALE_LETTER = lazy(r"(?:[($€£_]|, |usd )(mm|mn|bn|[kmb])\b(?!/)")
SCALED_CURRENCY = lazy(r"(?i)(?<=[ _(])(k|m|mn|bn)(usd|eur|gbp|chf|rub)\b")  # revenue_musd
MONTH_CODES = "FGHJKMNQUVXZ"
FUTURE = lazy(rf"([A-Z][A-Za-z])([{MONTH_CODES}])\d\d?")  # CLZ5, SiH5
YEAR = lazy(r"(?<![\d.,])(?:19|20)\d\d(?![\d.,]?\d)")
# As price feeds shorten their keys.
SHORT_KEYS = {
    "o": "open",
    "h": "high",
    "l": "low",
    "c": "close",
    "v": "volume",
    "p": "price",
    "vw": "vwap",
    "pc": "previous close",
    "dp": "change %",
    "+/-": "change",
    "1M%": "month %",
    "1M": "month",
    "price24hPcnt": "24h change",  # a fraction, whatever its name says
}
# As they end a key such as `warranty_months`.
LENGTHS_OF_TIME = frozenset(
    {"seconds", "minutes", "hours", "days", "weeks", "months", "years"}
    | {"минут", "часов", "дней", "мес", "месяцев", "лет"}
)
DURATION = lazy(r"duration|length|delay|wait|eta|time|длительност|задержк|время")
PLANS = ("plus", "max", "плюс", "макс")  # as often a tariff's name as a field
SMALL_WORDS = frozenset({"filler", "break", "of", "for", "to", "from", "by", "at", "versus"})


class Label(Record, frozen=True):
    known: frozenset[str] = NOTHING  # the lexicon's fields
    fields: frozenset[str] = NOTHING  # those, and the stems of its other words
    keys: frozenset[str] = NOTHING  # by which an answer may name it, if it is an owner
    is_ticker: bool = False
    unit: str = ""
    power: int = 0
    period: str = ""
    stage: str = ""  # previous, forecast, or nothing for what is so now
    way: int = 0
    cues: frozenset[str] = NOTHING
    moment: Moment | None = None


def _spelt_out(written: str) -> str:
    written = SCALED_CURRENCY.sub(r"\2_\1", SHORT_KEYS.get(written, written[:120]))
    return CAMEL_CASE.sub(" ", written)


def label_terms(written: str) -> list[Term]:
    written = _spelt_out(written)
    folded = written.replace("İ", "i").lower().replace("ё", "е")
    return find_terms(folded, written, 0, len(folded))


@lru_cache(maxsize=20_000)
def read_label(written: str) -> Label:
    if (future := FUTURE.fullmatch(written)) and (root := read_label(future[1])).is_ticker:
        keys = {written.lower().rstrip("0123456789"), f"month {MONTH_CODES.index(future[2]) + 1}"}
        return Label(keys=root.keys | keys, is_ticker=True)
    written = _spelt_out(written)
    folded, terms = written.lower(), label_terms(written)
    meanings = [term.meaning for term in terms]
    cues = NOTHING.union(*(meaning.cues for meaning in meanings))
    units = [m.unit for m in meanings if unit_kind(m.unit) not in ("", "time", "bar", "multiple")]
    units.sort(key=lambda unit: unit_kind(unit) not in ("rate", "fraction", "currency"))
    unit = units[0] if units else ""
    if any(mark in folded for mark in ("(p)", "(c/", "¢")):
        unit = "cent"
    elif len(terms) > 1 and terms[-1].word in ("min", "мин") and DURATION.search(folded):
        unit = "minute"
    elif (
        not unit
        and len(terms) > 1
        and terms[-1].word in LENGTHS_OF_TIME
        and not terms[-2].word.isdecimal()
    ):
        unit = meanings[-1].unit
    period = next((meaning.period for meaning in meanings if meaning.period), "")
    moment = read_moment(written, is_time=bool(DAY_AND_MONTH.search(written)))
    if period in QUARTERS:
        moment, period = (moment[0] if moment else 0, QUARTERS[period], 0, -1), ""
    elif len(terms) == 1 and meanings[0].weekday:
        moment = 0, 0, meanings[0].weekday, -1
    way = sum({meaning.way for meaning in meanings})
    known = _known_fields(terms, cues, unit, period, way)
    others = {stem(term.word) for term in terms if _is_plain_word(term)}
    stage = next((cue for cue in ("previous", "forecast") if cue in cues), "")
    tickers = _tickers(terms, written)
    scales = [term.word for term in terms if len(term.word) > 2] + SCALE_LETTER.findall(folded)
    return Label(
        known,
        known | others,
        tickers | {key_of(term) for term in terms if _is_part_of_name(term)},
        bool(tickers),
        unit,
        max(map(power_of, scales), default=0),
        period,
        "" if "change" in known else stage,
        way,
        cues,
        moment,
    )


def _known_fields(
    terms: list[Term], cues: frozenset[str], unit: str, period: str, way: int
) -> frozenset[str]:
    fields = {term.field for term in terms} - {""}
    if "ma" in fields and (days := [term.word for term in terms if term.word.isdecimal()]):
        return frozenset({f"ma{days[0]}"})
    if [term.word for term in terms] == ["net"]:
        return frozenset({"change"})
    if "pnl" not in fields and ((way and not terms[0].word.endswith("es")) or "change" in fields):
        return frozenset({"change", *(f for f in fields if field_kind(f) != "price")})
    if len(fields) > 1:
        fields -= {"price", "level"}
    if fields <= {"price"} and "latest" in cues and not period.startswith(("w", "m", "y")):
        return frozenset({"last"})
    if fields or any(map(_is_plain_word, terms)):
        return frozenset(fields)
    if unit_kind(unit) == "rate" or period in ("hour", "day", "week", "month", "ytd"):
        return frozenset({"change"} if "previous" not in cues else ())
    if unit_kind(unit) == "currency" and len(terms) == 1:
        return frozenset({"price"})
    if not cues.isdisjoint(("previous", "forecast")):
        return frozenset({"last"})
    if unit_kind(unit) == "holding":
        return frozenset({"quantity"})
    return frozenset({"cost"} if "average" in cues else ())


def _is_plain_word(term: Term) -> bool:
    meaning = term.meaning
    if meaning.field or meaning.unit or meaning.period or meaning.way or not term.word.isalpha():
        return False
    said = meaning.cues - {"total", "product", "difference", "share", "ratio", "name key"}
    return len(term.word) > 1 and not (said or power_of(term.word) or term.word in MONTHS)


def _is_part_of_name(term: Term) -> bool:
    if term.meaning.names or not term.word[0].isalnum():
        return False
    return term.meaning.cues.isdisjoint(SMALL_WORDS) and unit_kind(term.meaning.unit) != "currency"


def _tickers(terms: list[Term], written: str) -> frozenset[str]:
    """`Brent crude` is Brent, though crude may be WTI too."""
    if written in lexicon().currencies:
        return frozenset({written})
    tickers: frozenset[str] = NOTHING
    for term in terms:
        if (names := term.meaning.names) and term.end - term.start > 1:
            is_quote_currency = tickers and unit_kind(term.meaning.unit) == "currency"
            tickers = tickers if is_quote_currency else (tickers & names) or (tickers | names)
    return tickers


def give_unit(figure: Figure, label: Label) -> None:
    """Give a figure the unit and scale of its label, where it has none of its own."""
    power = 0 if figure.number.power or figure.is_percent else label.power
    # Feeds put a change in per cent under `usd_24h_change`.
    is_doubtful = "change" in label.known and label.period and unit_kind(label.unit) == "currency"
    if not figure.unit and not is_doubtful:
        figure.unit = label.unit
        power = -2 if label.unit in ("bp", "cent") else power
    if power:
        figure.readings = shifted(figure.readings, power)


def key_of(term: Term) -> str:
    month = MONTHS.get(term.word)
    return f"month {month}" if month else stem(term.word)


def read_moment(written: str, is_time: bool = False) -> Moment | None:
    """`is_time` if a heading says so, which makes 250602 a date."""
    if iso := ISO_DATE.fullmatch(written):
        year, month, day, hour, minute = (int(part or 0) for part in iso.groups())
        return year, month, day, hour * 60 + minute if iso[4] else -1
    if not re.search(r"\d", written):
        month = MONTHS.get(written.lower().strip(". "), 0)
        return (0, month, 0, -1) if month else None
    if is_time and (digits := re.fullmatch(r"(?:20)?(\d{6})(?: (\d\d)(\d\d)\d\d)?", written)):
        with suppress(ValueError):
            at = datetime.fromisoformat(f"20{digits[1]}")
            return at.year, at.month, at.day, int(digits[2] or 0) * 60 + int(digits[3] or 0)
    for at in find_stamps(written):
        return at.year, at.month, at.day, at.hour * 60 + at.minute
    text = Text(written.replace(".", " ", 1) if re.match(r"[^\W\d]+\.\d", written) else written)
    dates = text.dates or (text.possible_dates if is_time else [])
    clock = next((hour * 60 + minute for t in text.times for hour, minute in t.readings), -1)
    if dates:
        return (*dates[0].readings[0], clock)
    if fiscal := re.search(r"\bFY ?(\d\d)\b", written):
        return 2000 + int(fiscal[1]), 0, 0, -1
    if named_year := YEAR.search(written):
        return int(named_year[0]), 0, 0, -1
    return (0, 0, 0, clock) if text.times else None
