"""Numbers in digits, however they are spelt. Patterns here expect lower-case text."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

import msgspec

from csv_evals.checks.patterns import lazy

# A value without its sign, and the worth of the last digit shown: 67.25k is (67250, 10).
Reading = tuple[float, float]
Choice = Callable[[str, tuple[Reading, ...]], tuple[Reading, ...]]

SYMBOLS = "$€£¥₽₹₴₸₩₺"
SCALES = {
    3: r"thousands?|тысяч[аиу]?|тысячах|тыс|т\.\ ?р|тыщ[аи]?|косар(?:ь|я|ей)|tsd",
    6: r"millions?|millionen|mln|mn|mio|миллион\w{0,3}|млн|лям(?:а|ов)?",
    9: r"billions?|milliarden?|bln|bn|mrd|миллиард\w{0,3}|млрд|л?ярд(?:а|ов)",
    12: r"trillions?|trn|tn|триллион\w{0,3}|трлн",
}
LETTERS = {"k": 3, "к": 3, "m": 6, "mm": 6, "м": 6, "b": 9, "t": 12}
SCALE = "|".join(SCALES.values())
SCALE_WORD = lazy("|".join(f"(?P<e{power}>{words})" for power, words in SCALES.items()))
PERCENT = (
    r"\\?%|per\ ?cent\b|percentage[ -]points?|pct\b|pp\b|p\.p\.|процентн\w+\ пункт\w*|процент\w*"
    r"|п\.\ ?п\b\.?"
)
HUNDREDTHS = (
    r"bps?\b|basis[ -]points?|б\.\ ?п\b\.?|бп\b|базисн\w+\ пункт\w*"
    r"|cents?\b|¢|цент(?:а|ов)?\b|коп(?:е\w+)?\b"
)
FRACTIONS = {"¼": 0.25, "½": 0.5, "¾": 0.75, "1/4": 0.25, "1/2": 0.5, "3/4": 0.75}
LATEX_GAP = lazy(r"\{,\}|,?\\[,!]")
TWO_WAYS = lazy(r"[1-9]\d{0,2}[.,]\d{3}")
RANGE = lazy(r" ?(?:[-–—]|to|and|or|до|и|или) ?")

# Searching for this is several times quicker than searching for NUMBER.
OPENING = lazy(rf"[-+–.\d{SYMBOLS}](?:(?<=\d)|(?=[ -]{{0,2}}\.?[\d{SYMBOLS}]))")
NUMBER = lazy(
    rf"""
    (?P<sign>(?<![\w%)+/–-])[-+–])?
    (?:(?P<symbol>[{SYMBOLS}])\ ?(?P<late_sign>-)?)?
    (?P<digits>
        (?<!,)[1-9]\d{{0,2}}(?:,\d\d){{0,3}}(?:,\d{{3}}){{1,9}}(?!,?\d)(?:\.\d{{1,30}})?
      | [1-9]\d{{0,2}}(?:(?:\.\d{{3}}){{1,9}},\d{{1,30}}(?![.,]?\d)|(?:\.\d{{3}}){{2,9}}(?!\d))
      | (?<![^\W\d])[1-9]\d{{0,2}}(?:[\ ']\d{{3}}(?!\d)){{1,9}}(?:[.,]\d{{1,30}})?
      | [1-9]\d{{0,2}}(?:(?:{LATEX_GAP.pattern})\d{{3}}){{1,9}}(?:\.\d{{1,30}})?
      | \d{{2,4}}'[0-7](?![\d.,]\d|\d)
      | (?<![,\d])\d{{1,30}},\d{{1,30}}(?![.,]?\d)
      | \d{{1,60}}(?:\.\d{{1,30}})?(?:e[-+]?\d\d?\b)?
      | (?<![\w.)])\.\d{{1,30}}
    )
    (?P<fraction>\ ?[½¼¾]|[-\ ](?:1/2|[13]/4)(?![\d/]))?
    (?:\ {{0,2}}\)?[\ -]?(?P<scale>{SCALE})\b|(?P<letter>mm|[kкmмbt]|\ k)\b)?
    (?:\ {{0,2}}\)?[\ -]?(?:(?P<percent>{PERCENT})|(?P<hundredths>{HUNDREDTHS})))?
    (?:\ ?(?P<late_symbol>[{SYMBOLS}])(?!\ ?\d))?""",
    re.VERBOSE,
)


class Number(msgspec.Struct, gc=False):
    start: int
    end: int
    readings: tuple[Reading, ...]  # the likeliest first
    sign: int = 0  # 0 if none is written
    percent: bool = False
    currency: str = ""
    power: int = 0  # of its scale word
    in_words: bool = False
    hundredths: bool = False  # basis points or cents

    @property
    def value(self) -> float:
        return self.readings[0][0]


@lru_cache(maxsize=50_000)
def power_of(word: str) -> int:
    """3 for `тыс` or `k`; 0 for a word that is no scale."""
    scale = SCALE_WORD.fullmatch(word)
    return int((scale.lastgroup or "")[1:]) if scale else LETTERS.get(word, 0)


def shifted(readings: tuple[Reading, ...], power: int) -> tuple[Reading, ...]:
    # Through text, because 1.1 * 1000 is not 1100 in binary.
    return tuple((float(f"{v * 10.0**power:.15g}"), step * 10.0**power) for v, step in readings)


def grain(reading: Reading) -> float:
    """The worth of the last digit that is not a trailing zero: 100 for 3,400."""
    value, step = reading
    while value and step >= 1 and value % (step * 10) == 0:
        step *= 10
    return step


def _reading(digits: str, point: str) -> Reading:
    whole, _, fraction = digits.partition(point)
    whole = "".join(filter(str.isdecimal, whole))
    return float(f"{whole}.{fraction}"), 10.0 ** -len(fraction)


@lru_cache(maxsize=4096)
def _spelt(digits: str) -> tuple[Reading, ...]:
    """Two readings, the English one first, for `1,085` and `1.085`; else one."""
    if "\\" in digits or "{" in digits:
        digits = LATEX_GAP.sub("", digits)
    if digits.isdecimal():
        # A float would take two long account numbers for one.
        return ((int(digits), 1),)
    if digits[-2:-1] == "'":  # grain is quoted in eighths
        return ((int(digits[:-2]) + int(digits[-1]) / 8, 0.01),)
    if "e" in digits:
        mantissa, exponent = digits.split("e")
        return shifted(_spelt(mantissa)[:1], int(exponent))
    if TWO_WAYS.fullmatch(digits):
        return _reading(digits, "."), _reading(digits, ",")
    last = max(".,", key=digits.rfind)
    return (_reading(digits, last if digits.count(last) == 1 else "_"),)


def find_numbers(text: str, original: str, choose: Choice | None = None) -> Iterator[Number]:
    """`choose` is asked about digits that can be read two ways."""
    previous, at = None, 0
    while opening := OPENING.search(text, at):
        if not (match := NUMBER.match(text, opening.start())):
            at = opening.end()
            continue
        at = match.end()
        sign, symbol, late_sign, digits, fraction, scale, letter, percent, hundredths, late = (
            match.groups()
        )
        readings = _spelt(digits)
        if len(readings) == 2 and choose:
            readings = choose(digits, readings)
        if fraction:  # of the last digit, as in 8½ and $10.31¾
            value, step = readings[0]
            readings = (
                (round(value + FRACTIONS[fraction.strip(" -")] * step, 9), step / 10),
                *readings,
            )
        number = Number(*match.span(), readings, 0, bool(percent), symbol or late or "")
        if sign or late_sign:
            number.sign = 1 if sign == "+" else -1
        if letter == "t" and not number.currency and original[number.end - 1] == "t":
            number.end, letter = number.end - 1, ""  # tonnes
        if scale or letter:
            number.power = power_of(scale or letter.strip())
            number.readings = shifted(readings, number.power)
            if letter and original[match.end("letter") - 1] in "mмt" and not number.currency:
                number.readings += readings  # 15m may be minutes or metres
        if hundredths:
            number.readings += shifted(readings, -2)
            number.hundredths = True
            number.percent = hundredths[0] in "bб"
            number.currency = "" if number.percent else "¢"
        if previous and scale and _goes_on(previous, number, text):
            previous.readings = ((previous.value + number.value, number.readings[0][1]),)
            previous.end, previous.power = number.end, number.power
            continue
        if previous and (number.power or percent or hundredths):
            _share_unit(previous, number, text)
        yield (previous := number)


def _goes_on(first: Number, second: Number, text: str) -> bool:
    """`1 млн 200 тыс.` is one number."""
    smaller = second.value < 10**first.power and first.value % 10**first.power == 0
    return smaller and text[first.end : second.start] == " " and not second.currency


def _share_unit(first: Number, second: Number, text: str) -> None:
    """In `5–7%` and `$67 to 68k`, the unit is that of both ends."""
    if first.power or first.percent or not RANGE.fullmatch(text, first.end, second.start):
        return
    scaled = shifted(first.readings, second.power)
    if not second.value / 20 <= scaled[0][0] <= second.value * 20:
        return
    joint = text[first.end : second.start].strip()
    if second.power:
        first.readings = scaled + first.readings
    elif joint in ("to", "до") or (joint not in ("and", "и") and first.value < second.value):
        first.percent = second.percent and not first.currency
        if second.hundredths and not first.currency:
            first.hundredths, first.currency = True, second.currency
            first.readings += shifted(first.readings, -2)
