"""A text with its numbers, dates and times. Each part is read when first asked for, and once."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import filterfalse

from csv_evals.checks.grounding import dates, tables
from csv_evals.checks.grounding.dates import Date, Day, Time
from csv_evals.checks.grounding.listed import find_listed, part_cells
from csv_evals.checks.grounding.numbers import (
    SCALE,
    SYMBOLS,
    Number,
    Reading,
    find_numbers,
    power_of,
)
from csv_evals.checks.grounding.spelt_out import ORDINAL_WORDS, STARTERS, WORD, find_spelt_out
from csv_evals.checks.patterns import lazy

Span = Number | Date | Time

LONGEST_TAIL = 80  # characters after its last digit that can bear on a number, date or time
# Every swap keeps the length, so that a place in the folded text is that place in the original.
SWAPS = dict(zip("\xa0\u202f\u2009\u2007−‑‐－’ё％", "    ----'е%", strict=True))
EMPHASIS = lazy(r"\*(?:(?<!\d\*)|(?!\d))")
LINK = lazy(
    r"[hw.](?:(?<=h)ttps?://|(?<=w)ww\.|(?<=\.)(?:com|org|net|gov|edu|info|io|ai|co|ru|uk)/)"
    r"[^\s\"'<>|,)]+"
)
MARKER = lazy(
    r"([0-9](?<![^\s(#_|]\d)\d?)(?:(?:\.\d\d?(?=\.))?[.)](?= +[^\s|])|(?= *\|)"
    r"|(?P<loose>[.)]|/ | [—–] |\.[1-9] )(?=[^\W\d]))"
)
NOT_AMOUNTS = lazy(r"\d\ufe0f?\u20e3|\[\^\d+\]|</?(?:t[dhr]|table|div|span|p|img|font) [^<>\n]*>")
ENGLISH = frozenset(
    {"the", "is", "was", "are", "of", "at", "and", "to", "with", "for", "from"}
    | {"thousands", "million", "millions", "billion", "billions"}
)
DECIMAL_COMMA = lazy(r",(?<=\d,)(?:\d\d?|\d{4,})(?![.,]?\d)")
DECIMAL_POINT = lazy(r"\.(?<=\d\.)(?:\d\d?|\d{4,})(?![.,]?\d)")
# Brokers' APIs give 214.3 as `"units": "214", "nano": 300000000`.
UNITS_AND_NANO = lazy(r"""units["']?[:=] ?["']?(-?\d{1,18})[\s"',]*nano["']?[:=] ?(-?\d{1,9})""")
TOKEN = lazy(r"\w+")
CYRILLIC = lazy("[а-я]")
CODES = "usd[tc]?|eur|gbp|jpy|chf|cny|rmb|rub|rur|cad|aud|inr|uah|kzt"
CURRENCIES = (
    rf"u\.?s\b|[{SYMBOLS}]"
    rf"|(?:\w+ )?(?:dollars|euros|pounds|yen|shares|units|tonnes|tons|barrels|jobs|{CODES})"
)
# A scale with no number of its own is a table's unit: "in thousands", "$m", "£'000", "млн руб."
TABLE_UNIT = lazy(
    rf"(?<![\d)] )(?<![^\W_])(?P<word>{SCALE})(?![^\W_])(?:(?! of )|(?= of (?:{CURRENCIES})))"
    rf"|(?:[{SYMBOLS}]|\b(?:{CODES}))[ ']?(?P<letter>mm|[kmb]|mn|bn|million)\b"
    r"|(?<![\d,.])(?<!\d[ '])000'?s?\b"
)


def _fold(original: str) -> str:
    folded = original.replace("İ", "i").lower().replace("`", " ")
    if not folded.isascii():
        for odd, usual in SWAPS.items():
            folded = folded.replace(odd, usual)
    return EMPHASIS.sub(" ", folded) if "*" in folded else folded


def _words(folded: str) -> tuple[frozenset[str], str]:
    """Its words, and the few pieces between spaces that hold more than letters."""
    pieces = frozenset(folded.split())
    others = list(filterfalse(str.isalpha, pieces))
    mixed = " ".join(others)
    return pieces.difference(others).union(WORD.findall(mixed)), mixed


def _blank(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in spans:
        if end > done:
            pieces += [text[done:start], "\0" * (end - max(start, done))]
            done = end
    return "".join([*pieces, text[done:]]) if pieces else text


def _find_units_and_nano(text: str) -> Iterator[Number]:
    for match in UNITS_AND_NANO.finditer(text):
        value = round(int(match[1]) + int(match[2]) / 1e9, 9)
        yield Number(match.start(1), match.end(), ((abs(value), 0.01),), sign=-(value < 0))


class Text:
    def __init__(self, original: str) -> None:
        self.original = original
        folded = _fold(original)
        self.listed = list(find_listed(folded, original)) if "\n" in folded else []
        self.folded = tables.mark_cells(part_cells(folded, self.listed) if self.listed else folded)
        self.words, mixed = _words(folded)

        # Each reader blanks what it took, so that no digit is read twice.
        rest = self.folded
        # Prose often runs on long after its last digit, and the patterns need not scan that.
        digits = filter(str.isdecimal, set(mixed))
        self._reach = reach = max(map(rest.rfind, digits), default=0) + LONGEST_TAIL
        if "/" in rest or "www." in rest:
            rest = _blank(rest, (link.span() for link in LINK.finditer(rest)))
        numeric = list(dates.find_numeric_dates(rest[:reach]))
        self.possible_dates = [date for date in numeric if not date.sure]
        self.dates = [date for date in numeric if date.sure]
        rest = _blank(rest, ((date.start, date.end) for date in self.dates))
        if months := self.words & dates.MONTH_NAMES:
            named = list(dates.find_named_dates(rest, original, months))
            rest = _blank(rest, ((date.start, date.end) for date in named))
            self.dates += named
            if not self.words.isdisjoint(ORDINAL_WORDS):
                spelt = list(dates.find_dates_in_words(rest, original))
                rest = _blank(rest, ((date.start, date.end) for date in spelt))
                self.dates += spelt
        self.times = list(dates.find_times(rest[:reach]))
        self._rest = _blank(rest, ((time.start, time.end) for time in self.times))

    @cached_property
    def numbers(self) -> list[Number]:
        """In order, without list numbers and the parts of dates, times and links."""
        rest = _blank(self._rest, self._list_markers())
        if "\u20e3" in rest or "[^" in rest or "<" in rest:  # keycaps, footnotes, HTML attributes
            rest = _blank(rest, (match.span() for match in NOT_AMOUNTS.finditer(rest)))
        numbers: list[Number] = []
        if "nano" in self.words:
            numbers += _find_units_and_nano(rest)
            rest = _blank(rest, ((number.start, number.end) for number in numbers))
        numbers += find_numbers(rest[: self._reach], self.original, self._choose)
        if not self.words.isdisjoint(STARTERS):
            numbers += find_spelt_out(_blank(rest, ((n.start, n.end) for n in numbers)))
        return sorted(numbers, key=lambda number: number.start)

    def _list_markers(self) -> Iterable[tuple[int, int]]:
        """A lone "42. That is all" opens with an answer, and no list."""
        seen, matches = {0}, list(MARKER.finditer(self._rest, 0, self._reach))
        for match in matches:
            start = match.start()
            before = f"\n{self._rest[:start]}" if start < 12 else self._rest[start - 12 : start]
            before, counts_up = before.rstrip(" \t#_(>-"), int(match[1]) - 1 in seen
            if match[0].isdecimal():  # the first cell of a Markdown table's row
                marks = counts_up and before.endswith("\n|")
            elif match["loose"]:  # "1 — BTC" and "2.1 Support", but not "2.1 USD"
                word = self.original[match.end() : match.end() + 2]
                section = match["loose"][1:2].isdecimal()
                fits = int(match[1]) in seen and word.istitle() if section else counts_up
                marks = fits and word[:1].isupper() and before.endswith("\n") and len(matches) > 1
            elif before.endswith("\n"):
                marks = counts_up or len(matches) > 1
            else:
                marks = counts_up and (before.endswith((":", ";", ".")) or match[0][-1] == ")")
            if marks:
                seen.add(int(match[1]))
                yield match.span()

    def _choose(self, digits: str, readings: tuple[Reading, ...]) -> tuple[Reading, ...]:
        """What `1,085` or `1.085` may mean here, the likeliest first."""
        if self.may_have_decimal_comma:
            return readings[::-1] if "," in digits and digits.index(",") < 3 else readings
        return readings[:1] if digits.find(",") > 1 or self._looks_english else readings

    @cached_property
    def _looks_english(self) -> bool:
        return not self.words.isdisjoint(ENGLISH) or bool(
            DECIMAL_POINT.search(self._rest, 0, self._reach)
        )

    @cached_property
    def may_have_decimal_comma(self) -> bool:
        return self.is_cyrillic or bool(DECIMAL_COMMA.search(self._rest, 0, self._reach))

    @cached_property
    def is_cyrillic(self) -> bool:
        return not self._rest.isascii() and bool(CYRILLIC.search(self._rest))

    @cached_property
    def days(self) -> set[Day]:
        """Of its dates, with and without the year."""
        days = [day for date in self.dates for day in date.readings]
        return {*days, *((0, month, day) for _, month, day in days)}

    @cached_property
    def table_units(self) -> set[int]:
        """The powers of ten that some of its numbers may be given in."""
        if "000" not in self.folded and not any(map(power_of, self.words)):
            return set()
        units = TABLE_UNIT.finditer(self.folded)
        return {power_of(unit["word"] or unit["letter"] or "k") for unit in units}

    @cached_property
    def has_a_table(self) -> bool:
        """Even one whose rows cannot be read."""
        return "|" in self.folded or "(in thousands" in self.folded

    def quote(self, span: Span) -> str:
        return self.original[span.start : span.end]

    def beside(self, span: Span) -> tuple[list[str], list[str]]:
        """The word or number on each side of a span."""
        before = self.folded[max(span.start - 30, 0) : span.start]
        return TOKEN.findall(before)[-1:], TOKEN.findall(self.folded, span.end, span.end + 30)[:1]

    def around(self, span: Span) -> str:
        """The words beside a span, on its line."""
        before = self.original[max(span.start - 70, 0) : span.start].rpartition("\n")[2]
        after = self.original[span.end : span.end + 40].partition("\n")[0]
        if len(before) == 70:
            before = before.partition(" ")[2]
        if len(after) == 40:
            after = after.rpartition(" ")[0]
        return " ".join(f"{before}{self.quote(span)}{after}".split())


@lru_cache(maxsize=8)
def read(text: str) -> Text:
    return Text(text)
