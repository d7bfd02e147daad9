"""Values that an answer gives in words: "half an hour", «до девяти вечера», "the fifth of May".

Each is rewritten in digits, so that the usual test of a value can be applied to it.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from csv_evals.checks.amounts import NO_NOUN, amounts_in, unit_sizes
from csv_evals.checks.criterion import Finding, Subject, Test, has
from csv_evals.checks.grounding.spelt_out import ORDINAL, PLACE_WORDS, VALUES, place_of
from csv_evals.checks.grounding.text import read
from csv_evals.checks.normalize import Cued
from csv_evals.checks.patterns import lazy
from csv_evals.checks.spoken_times import AFTER_HOUR, half_of, spoken_times, taken
from csv_evals.display import shorten
from csv_evals.language import tr
from csv_evals.records import Record


class Phrase(Record, frozen=True):
    quote: str
    in_digits: str
    is_certain: bool = True  # not "at six", which may be either six, nor "half", of who knows what


MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
DAY_FIRST = lazy(rf"\b{ORDINAL} (?:of )?(?P<month>\w+)")
MONTH_FIRST = lazy(rf"\b(?P<month>\w+) (?:the )?{ORDINAL}")
HOLIDAYS = {
    "christmas eve": "24 Dec",
    "christmas(?: day)?|xmas": "25 Dec",
    "boxing day": "26 Dec",
    r"new year's eve|новогодн\w+ ноч\w+": "31 Dec",
    r"new year(?:'s day)?|нов\w+ год\w*": "1 Jan",
    r"рождеств\w+": "7 Jan",
    "valentine's day": "14 Feb",
    r"(?:день|дн\w+) победы": "9 May",
    "independence day": "4 Jul",
    "halloween": "31 Oct",
}
HOLIDAY = lazy(r"\b(?:" + "|".join(f"({names})" for names in HOLIDAYS) + r")\b")
NOON_OR_MIDNIGHT = lazy(r"\b(?:(noon|midday|полдень|полудн\w+)|midnight|полночь|полу?ноч\w+)\b")
DOTTED_TIME = lazy(r"(?<![\d.,$€£-])([01]?\d|2[0-3])[.-]([0-5][05])(?![\d%]|[.,]\d)")
BEFORE_HOUR = lazy(r"\b(?:at|until|till|by|from|to|до|с|в|к) $")
PART_OF_UNIT = lazy(
    r"\b(?:(?P<half>half an? |(?:a )?half[ -]|полу?-?(?=\w{3}))"
    r"|(?P<three_quarters>three[ -]quarters of an? |три четверти )"
    r"|(?P<quarter>(?:a )?quarter of an? |четверт[ьи] )|(?P<couple>a couple of |пар[ауы] )"
    r"|an? |(?=[а-я]{3}))"
    r"(?P<unit>[^\W\d]+)"
    r"(?:(?P<and_a_half> and a half)|(?P<and_a_quarter> and a quarter| с четвертью)"
    r"|(?P<and_three_quarters> and three[ -]quarters))?"
)
SHARES = {"half": 0.5, "quarter": 0.25, "couple": 2, "and_a_half": 1.5}
SHARES |= {"three_quarters": 0.75, "and_a_quarter": 1.25, "and_three_quarters": 1.75}
# "$5 a month" and «три раза в день» name no length of time.
RATE = lazy(r"(?:\d\S*|times|once|twice|per|раза? в|\d \w+ в|кажд\w+|добр\w+|хорош\w+|эт\w+) $")
NUMBER_WORDS = Cued(
    "dozen|дюжин|half|пол|quarter|четверт|fortnight|decade|десятилет|401(",
    r"(?i)\b(?:(?P<six>half a dozen|полдюжины)|(?P<twelve>a dozen|дюжин[ауы])|(?P<weeks>fortnight)"
    r"|(?P<plan>401\(k)"
    r"|(?P<years>a decade|десятилетие)"
    r"|(?:half a |пол-?)(?P<scale>(?:m|b)illion(?: \w+)?|милли(?:она|арда)(?: \w+)?)"
    r"|(?P<half>half(?! an? |[ -]past)|половин[ауые]|наполовину|полцены)"
    r"|(?P<quarter>a quarter(?! of an? )|четверть))\b",
)
DIALLED = lazy(r"(?<![\d-])(?:9-1-1|9-9-9|1-1-[12]|9-8-8)(?![\d-])")
ROMAN_NUMERALS = ("II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
ROMAN = lazy(rf"\b(?=[IVX]{{2}})(?:{'|'.join(ROMAN_NUMERALS)})\b")
FREE = lazy(r"(?i)\b(?:(?<!feel )free|no (?:charge|cost|fees?)|бесплатн\w+)\b")
IN_CENTS = ("dollars", "roubles")  # «92 рубля 50 копеек» is read as one amount of the smaller
COUNTED_TERM = lazy(r"\b(\w{3,14}?)((?:минут|часов|днев|суточ|недель|месяч|лет)н?\w{2,3})\b")
IN_DIGITS = {
    "plan": "401k",
    "six": "6",
    "twelve": "12",
    "weeks": "14 days",
    "years": "10 years",
    "half": "50%, 50 bp",
    "quarter": "25%, 25 bp",
}


def or_in_words(test: Test, typed: str, phrases: Callable[[str], list[Phrase]]) -> Test:
    """`test` looks for the value in digits. Where it is absent, the answer's phrases are tried."""

    def in_any_spelling(subject: Subject) -> Finding:
        if (finding := test(subject)).found is not False:
            return finding
        same = [each for each in phrases(subject.answer) if test(Subject(each.in_digits)).found]
        if certain := [each.quote for each in same if each.is_certain]:
            return has(certain[0], others=certain)
        return may_be(typed, [each.quote for each in same]) if same else finding

    return in_any_spelling


def may_be(typed: str, quotes: list[str]) -> Finding:
    what = tr(
        'the answer has "{quote}", which may or may not be {value}:'
        " set a judge, or put the value in quotes to look for just that",
        quote=shorten(quotes[0]),
        value=typed,
    )
    return Finding(None, what, tuple(dict.fromkeys(quotes)))


def as_a_place(label: str, number: int, answer: str) -> list[str]:
    """A label with its number: "the third floor", «в седьмом вагоне», "gate B12", "T3"."""
    root, ordinal = re.escape(label[:4]), PLACE_WORDS.get(number, "(?!)")
    code = rf"(?:(?i:{root})\w* [A-ZА-Я]|{re.escape(label[0].upper())})-?{number}\b(?![.,]\d)"
    return re.findall(rf"\b(?:(?i:(?:{ordinal})[ -]{root})\w*|{code})", answer)


def day_of(holiday: re.Match[str]) -> str:
    return list(HOLIDAYS.values())[(holiday.lastindex or 1) - 1]


def _cached(find: Callable[[str], Iterator[Phrase]]) -> Callable[[str], list[Phrase]]:
    """Each phrase once, and one search for all of a row's criteria."""
    return lru_cache(maxsize=4)(lambda answer: list(dict.fromkeys(find(answer))))


def _quote(answer: str, match: re.Match[str]) -> str:
    """Of a match in the folded text, which has every character in its place."""
    return answer[match.start() : match.end()]


@_cached
def dates(answer: str) -> Iterator[Phrase]:
    text = read(answer)
    for date in (*DAY_FIRST.finditer(text.folded), *MONTH_FIRST.finditer(text.folded)):
        yield Phrase(_quote(answer, date), f"{place_of(date)} {answer[slice(*date.span('month'))]}")
    for holiday in HOLIDAY.finditer(text.folded):
        yield Phrase(_quote(answer, holiday), day_of(holiday), False)
    for short in re.finditer(r"(?<![\d.,])(\d\d?)\.(0[1-9]|1[0-2])(?![\d%]|[.,]\d)", answer):
        # 15.11 may as well be a number.
        yield Phrase(short[0], f"{short[1]} {MONTHS.split()[int(short[2]) - 1]}", False)


@_cached
def times(answer: str) -> Iterator[Phrase]:
    text = read(answer)
    for time in NOON_OR_MIDNIGHT.finditer(text.folded):
        yield Phrase(_quote(answer, time), "12 pm" if time[1] else "12 am")
    for dotted in DOTTED_TIME.finditer(answer):
        yield Phrase(dotted[0], f"{dotted[1]}:{dotted[2]}", False)  # it may as well be a number
    for said in spoken_times(text):
        is_certain = bool(said.half_of_day) and not said.may_be_a_range
        yield Phrase(answer[said.start : said.end], f"{said.clock} {said.half_of_day}", is_certain)
    for hour in text.numbers:
        is_amount = hour.currency or hour.percent
        if hour.value not in range(1, 25) or is_amount or hour.start in taken(text):
            continue
        before = BEFORE_HOUR.search(text.folded, max(hour.start - 14, 0), hour.start)
        after = AFTER_HOUR.match(text.folded, hour.end)
        assert after  # it may be empty
        half_of_day = half_of(after)
        stands_alone = before and NO_NOUN.match(text.folded, after.end())
        if half_of_day or "clock" in after[0] or stands_alone:
            quote = answer[before.start() if before else hour.start : after.end()]
            yield Phrase(quote, f"{hour.value:.0f}:00 {half_of_day}", bool(half_of_day))


@_cached
def numbers(answer: str) -> Iterator[Phrase]:
    for word in NUMBER_WORDS.find_all(answer):
        in_digits = f"0.5 {word['scale']}" if word["scale"] else IN_DIGITS[str(word.lastgroup)]
        yield Phrase(word[0], in_digits, "%" not in in_digits)
    for dialled in DIALLED.finditer(answer):
        yield Phrase(dialled[0], dialled[0].replace("-", ""))
    for amount in amounts_in(answer):
        is_in_parts = any(map(str.isdecimal, answer[amount.start : amount.number.start]))
        if is_in_parts and not amount.sizes.keys().isdisjoint(IN_CENTS):
            yield Phrase(answer[amount.start : amount.end], f"{amount.number.value / 100:.2f}")
    for roman in ROMAN.finditer(answer):
        yield Phrase(roman[0], str(ROMAN_NUMERALS.index(roman[0]) + 2), False)


@_cached
def amounts(answer: str) -> Iterator[Phrase]:
    """A unit with no number is one of it: "within a week", «полкило»."""
    yield from numbers(answer)
    for free in FREE.finditer(answer):
        yield Phrase(free[0], "$0, €0, £0, 0 ₽", False)
    folded, counted = read(answer).folded, {each.end: each for each in amounts_in(answer)}
    for amount in counted.values():
        if amount.sizes and folded.startswith(" and a half", amount.end):
            unit = answer[amount.number.end : amount.end]
            quote = answer[amount.start : amount.end + len(" and a half")]
            yield Phrase(quote, f"{amount.number.value + 0.5:g}{unit}")
    for term in COUNTED_TERM.finditer(folded) if not folded.isascii() else ():  # «трёхмесячный»
        if count := VALUES.get(term[1]):
            yield Phrase(_quote(answer, term), f"{count:g}-{term[2]}")
    for part in PART_OF_UNIT.finditer(folded):
        if part.end("unit") in counted or not unit_sizes(part["unit"]):
            continue
        count = next((share for name, share in SHARES.items() if part[name]), 1)
        if count != 1 or not RATE.search(folded, max(part.start() - 24, 0), part.start()):
            yield Phrase(_quote(answer, part), f"{count} {part['unit']}", count not in (1, 2))
