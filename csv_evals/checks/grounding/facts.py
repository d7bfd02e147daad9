"""All that an input gives, ready to be looked up by value, owner, row or date."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice

from csv_evals.checks.grounding.dates import MONTHS, WEEKDAY, Clock, Date, Day, Moment, find_stamps
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import (
    NOTHING,
    Term,
    field_kind,
    find_terms,
    lexicon,
    unit_kind,
)
from csv_evals.checks.grounding.numbers import SYMBOLS, shifted
from csv_evals.checks.grounding.reading import Reader
from csv_evals.checks.grounding.roles import could_be_year
from csv_evals.checks.grounding.text import Text, read
from csv_evals.checks.grounding.vocabulary import Vocabulary
from csv_evals.checks.patterns import lazy

MOST_TRIED = 300  # of the facts that have the right value for one claim
PENCE = lazy(r"\b(?:GB[Xp]|gbx|[Pp]ence)\b|\(p\)|\dp\b")
SPACED = lazy(r"[1-9]\d\d(?: [1-9]\d\d)+(?:\.\d+)?")
REQUEST = lazy(r"\?|^(?:what|how|calculate|compute|find|give|сколько|как|посчитай|рассчитай|найди)")
SUM_REQUEST = lazy(
    r"how (?:much|many|long|often)|calculat|comput|work (?:it )?out|total\?"
    r"|what(?:'s| is) the total|(?<!во )(?<!до )\bсколько|(?:по|рас)счита|итого\?|хватит ли"
)
MARKET_FIELDS = frozenset({"vwap", "rsi", "macd", "pnl", "funding", "open interest"})
TRADERS_FIELDS = frozenset(
    {
        "stop",
        "target",
        "support",
        "resistance",
        "entry",
        "strike",
        "ebitda",
        "eps",
        "close",
        "dividend",
    }
    | {"payrolls", "pmi", "inflation", "unemployment"}
)
BESIDE_A_PRICE = frozenset({"change", "yield", "volume", "high", "open"})
QUOTES = frozenset({"last", "close", "price", "yield", "eps"})

# As in "daily 10-22". With no such word before it, or a unit after it, a range is not of hours.
HOURS = lazy(
    r"\b(?:ежедневно|работаем|работы|открыто?|будни|пт|сб|вс|daily|open|hours|fri|sat|sun)"
    r":? (?:с )?([6-9]|1[0-2])(?: ?[-–—] ?| до )(1[3-9]|2[0-3])(?![.,:/-]?\d| ?[\w%$€£₽])"
)
MARKS = dict.fromkeys("🔴🔻📉⬇▼↓", -1) | dict.fromkeys("🟢🔺📈⬆▲↑", 1)

Column = tuple[frozenset[str], bool, str, str]  # fields, whether in per cent, period, stage


def column_of(figure: Figure) -> Column:
    stage = "" if figure.stage == "latest" else figure.stage
    return figure.fields, figure.is_percent, figure.period, stage


def _may_be_a_size(fact: Figure) -> bool:
    return fact.field in ("", "quantity") and fact.readings[0][1] == 1


class Facts:
    def __init__(self, text: Text) -> None:
        self.text = text
        self.vocabulary = Vocabulary()
        self.all = Reader(text, self.vocabulary, is_input=True).figures()
        self.amounts = [fact for fact in self.all if not fact.role]
        self._peaks: dict[Column, tuple[Figure, Figure]] = {}
        self._by_moment: dict[int, dict[Moment, Figure]] = {}
        self._complete()

    def _complete(self) -> None:
        """Fill in what the input leaves unsaid: "BTC 67,250" is a last price."""
        owners = self.vocabulary.owners
        only = frozenset(owners) if len(owners) == 1 else NOTHING
        priced: set[object] = set()
        for before, fact in zip([None, *self.amounts], self.amounts, strict=False):
            if fact.row:
                fact.owners = fact.owners or only
                continue
            if before and fact.is_percent and not (fact.way or fact.field):
                self._sign_by_mark(fact, before)
            if (
                before
                and before.sentence is fact.sentence
                and fact.field in ("", "range")
                and not fact.is_move
            ):
                self._follow(fact, before)
            if (
                fact.unit in ("share", "lot")
                and not fact.fields
                and fact.owners
                and fact.value < 1e5
            ):
                fact.field, fact.fields = "quantity", frozenset({"quantity"})
            is_bare = not (fact.fields or fact.noun or fact.link in ("from", "versus", "by"))
            is_bare &= not self.text.folded.endswith(("за ", "per "), 0, fact.number.start)
            is_bare &= fact.is_money or fact.unit in ("", "point", "%")
            if (
                is_bare
                and fact.owners
                and (fact.owners, fact.moments) not in priced
                and fact.value < 1e7
            ):
                is_quoted = any(self.vocabulary.is_ticker(o) or o.isupper() for o in fact.owners)
                is_quoted &= not self.text.folded.startswith(" @", fact.number.end)
                if fact.stage == "latest" or (is_quoted and fact.owner_is_sure and not fact.stage):
                    fact.field, fact.fields = "last", frozenset({"last"})
            if fact.moment_is_sure and len(fact.moments) == 1 and fact.field:
                self.vocabulary.moments |= fact.moments
            if fact.field in ("last", "close", "price") and fact.stage != "previous":
                priced.add((fact.owners, fact.moments))

    def _sign_by_mark(self, change: Figure, price: Figure) -> None:
        """In `🔴 SBER 312,45 1,24%`, the colour of the line is the sign of its change."""
        start = change.sentence.start
        if price.sentence is change.sentence and price.field == "last":
            line = self.text.original[max(start, price.number.start - 40) : change.number.end + 3]
            ways = {way for mark, way in MARKS.items() if mark in line.partition("\n")[0]}
            if len(ways) == 1:
                change.way, change.is_move = ways.pop(), True
                change.fields = frozenset({"change"})

    def _follow(self, fact: Figure, before: Figure) -> None:
        """Label a fact by the one before: `profit 21 (27)`, `300 shares, average 268`."""
        joint = self.text.folded[before.number.end : fact.number.start]
        is_aside = joint.endswith("(") and len(joint) < 8 and field_kind(before.field) == "amount"
        is_range = before.field == "range" or (before.period == "year" and not before.field)
        if is_range and joint.strip() in ("-", "–", "—") and before.value < fact.value:
            before.field, before.fields = "low", frozenset({"low"})
            fact.field, fact.fields, fact.period = "high", frozenset({"high"}), before.period
        elif joint.rstrip().endswith("@") and _may_be_a_size(before):
            before.field, before.fields = "quantity", frozenset({"quantity"})
            fact.field, fact.fields = "cost", frozenset({"cost"})
        elif "→" in joint and before.field == "last":
            before.field, before.fields = "cost", frozenset({"cost"})
            fact.field, fact.fields = "last", frozenset({"last"})
        elif fact.moments and fact.moments != before.moments and not before.is_move:
            fact.field, fact.fields = before.field, before.fields
        elif before.unit == "share" and "average" in fact.cues:
            fact.field, fact.fields = "cost", frozenset({"cost"})
            fact.owner_is_sure = before.owner_is_sure
        elif before.is_move or fact.is_percent != before.is_percent:
            return
        elif is_aside or fact.stage in ("previous", "forecast"):
            fact.field, fact.fields = before.field, before.fields
            fact.stage = fact.stage or "previous"
            if before.number.power and not fact.number.power and fact.value < before.value / 100:
                fact.readings = shifted(fact.readings, before.number.power)

    @cached_property
    def fields(self) -> frozenset[str]:
        return NOTHING.union(*{fact.fields for fact in self.amounts})

    @cached_property
    def is_market(self) -> bool:
        """Whether it is market data, where words like "high" and "close" are terms."""
        said = {fact.field for fact in self.amounts}
        tabled = {fact.field for fact in self.amounts if fact.row and not fact.stage}
        if {"high", "low", "close"} <= said or not MARKET_FIELDS.isdisjoint(said):
            return True
        has_ticker = any(map(self.vocabulary.is_ticker, islice(self.vocabulary.owners, 50)))
        if "bid" in said and (has_ticker or "ask" in said or "bid" in self.text.words):
            return True  # «покупка» alone is a purchase
        terms = {fact.field for fact in self.amounts if fact.is_precise and not fact.noun}
        if len(terms & TRADERS_FIELDS) + has_ticker > 1 or {"cost", "quantity"} <= tabled:
            return True
        if "close" in tabled or (tabled & {"last", "price"} and tabled & BESIDE_A_PRICE):
            return True
        listed = NOTHING.union(*{fact.owners for fact in self.amounts if fact.row})
        if len(list(filter(self.vocabulary.is_ticker, listed))) * 2 > max(len(listed), 2):
            return True
        quoted = {
            fact.owners for fact in self.amounts if fact.owner_is_sure and fact.field in QUOTES
        }
        tickers = list(filter(self.vocabulary.is_ticker, NOTHING.union(*quoted)))
        # A shop may have a price for an Apple or a monitor Arm.
        is_traded = len(tickers) > 1 or any(fact.is_move for fact in self.amounts)
        return any(is_traded or ticker.lower() not in lexicon().capitalised for ticker in tickers)

    @cached_property
    def tables(self) -> set[int]:
        return {fact.row.table for fact in self.amounts if fact.row}

    @cached_property
    def tables_with_percents(self) -> set[int]:
        """Those with a heading that says so. Their other columns are not in per cent."""
        given = (fact for fact in self.amounts if fact.is_percent and not fact.number.percent)
        return {fact.row.table for fact in given if fact.row}

    @cached_property
    def _by_value(self) -> dict[float, list[Figure]]:
        facts = defaultdict(list)
        for fact in self.all:
            for value, _ in fact.readings:
                facts[value].append(fact)
            if fact.readings is not fact.number.readings:
                facts[fact.number.value].append(fact)  # as it is written, without its column's unit
            # In a line of numbers, "101 102" is two.
            if fact.value > 1e5 and SPACED.fullmatch(fact.text) and not self.text.is_cyrillic:
                for piece in fact.text.split():
                    facts[float(piece)].append(fact)
        return facts

    @cached_property
    def _values(self) -> list[float]:
        return sorted(self._by_value)

    def between(self, low: float, high: float) -> Iterator[tuple[float, Figure]]:
        first = bisect_left(self._values, low)
        last = min(bisect_right(self._values, high), first + MOST_TRIED)
        for value in self._values[first:last]:
            same = self._by_value[value]
            for fact in same if len(same) <= MOST_TRIED else same[:150] + same[-150:]:
                yield value, fact

    @cached_property
    def by_owner(self) -> dict[str, dict[Column, list[Figure]]]:
        """Each owner's series, oldest first. Facts with no owner are under the empty name."""
        owners: dict[str, dict[Column, list[Figure]]] = defaultdict(lambda: defaultdict(list))
        for fact in self.amounts:
            for owner in fact.owners or ("",):
                owners[owner][column_of(fact)].append(fact)
        for columns in owners.values():
            for series in columns.values():
                if len(series) > 1 and all(fact.moments for fact in series):
                    series.sort(key=lambda fact: max(fact.moments))
        return dict(owners)

    @cached_property
    def columns(self) -> dict[Column, list[Figure]]:
        columns = defaultdict(list)
        for fact in self.amounts:
            columns[column_of(fact)].append(fact)
        return dict(columns)

    def dated(self, series: list[Figure], moments: Iterable[Moment]) -> list[Figure]:
        """The facts of a series at some moments."""
        if id(series) not in self._by_moment:
            self._by_moment[id(series)] = {at: fact for fact in series for at in fact.moments}
        known = self._by_moment[id(series)]
        return [known[moment] for moment in sorted(islice(moments, 40)) if moment in known]

    def series_of(self, fact: Figure) -> list[Figure]:
        return self.by_owner.get(min(fact.owners, default=""), {}).get(column_of(fact), [fact])

    @cached_property
    def values_in(self) -> Counter[str]:
        """How many different values there are in each unit."""
        return Counter(unit for unit, _ in {(fact.unit, fact.value) for fact in self.amounts})

    @cached_property
    def question(self) -> list[Term]:
        """A bare "6.5%" takes its meaning from the question, which opens or ends the input."""
        text = self.text.folded
        edges = re.split(r"\n|(?<=[.?]) ", f"{text[:300]}\n{text[-400:]}")
        asked = " ".join(part for part in dict.fromkeys(edges) if REQUEST.search(part.strip()))
        return find_terms(asked, asked, 0, len(asked))

    @cached_property
    def asks_for_a_sum(self) -> bool:
        """As in "how much will it be?", from an input that has something to work with."""
        edges = f"{self.text.folded[:300]}\n{self.text.folded[-400:]}"
        material = len(self.amounts) + len(self.text.dates) + len(self.text.times)
        return material > 1 and bool(SUM_REQUEST.search(edges))

    def around(self, fact: Figure) -> list[Figure]:
        """It, and the amount on each side of it."""
        at = bisect_left(self.amounts, fact.number.start, key=lambda each: each.number.start)
        return self.amounts[max(at - 1, 0) : at + 2]

    def peaks(self, column: Column) -> tuple[Figure, Figure]:
        """The lowest and the highest."""
        if column not in self._peaks:
            by_value = sorted(self.columns[column], key=lambda fact: fact.value)
            self._peaks[column] = by_value[0], by_value[-1]
        return self._peaks[column]

    def extremes(self, column: Column) -> tuple[float, float]:
        low, high = self.peaks(column)
        return low.value, high.value

    @cached_property
    def has_cents(self) -> bool:
        """Whether prices may be in cents or pence."""
        is_said = self.has_pence or "cents" in self.text.words or "(c/" in self.text.folded
        return is_said or any(fact.unit == "cent" and not fact.is_move for fact in self.amounts)

    @cached_property
    def has_pence(self) -> bool:
        has_cue = not self.text.words.isdisjoint(("gbx", "gbp", "pence", "p"))
        return has_cue and bool(PENCE.search(self.text.original))

    @cached_property
    def units(self) -> set[str]:
        return {fact.unit for fact in self.amounts}

    @cached_property
    def currencies(self) -> set[str]:
        """Those that it names anywhere: in a heading, a caption or a ticker such as CNYRUB."""
        named = ";".join([*self.text.words, *filter(self.text.folded.__contains__, SYMBOLS)])
        units = {term.meaning.unit for term in find_terms(named, named, 0, len(named))}
        units |= {word[3:].upper() for word in self.text.words if len(word) == 6} | self.units
        units |= {"GBP"} if self.has_pence else set()
        return {unit for unit in units if unit_kind(unit) == "currency"}

    @cached_property
    def stated_currency(self) -> str:
        """The only one that it names, if it does so apart from any number: "prices in EUR"."""
        given = {fact.unit for fact in self.amounts if fact.number.currency or not fact.row}
        is_stated = len(self.currencies) == 1 and (self.has_pence or not self.currencies & given)
        quoted = (fact.sentence.currencies for fact in self.amounts[:200] if fact.owner_is_said)
        is_stated &= self.currencies.isdisjoint(NOTHING.union(*quoted))  # as in "yuan 11.05"
        return min(self.currencies) if is_stated else ""

    @cached_property
    def days(self) -> set[Day]:
        days = {day for date in self.text.dates + self.text.possible_dates for day in date.readings}
        days |= {moment[:3] for moment in self.vocabulary.moments if moment[1] and moment[2]}
        return days | {(at.year, at.month, at.day) for at in find_stamps(self.text.folded)}

    @cached_property
    def weekdays(self) -> set[int | None]:
        return {day.lastindex for day in WEEKDAY.finditer(self.text.folded)}

    @cached_property
    def years(self) -> set[float]:
        years = {number.value for number in self.text.numbers if could_be_year(number)}
        # "2019/20", "FY20" and the season "23/24" name years too.
        for pair in re.finditer(r"\b(?:20)?(\d\d)[-–/](\d\d)\b|\bfy ?(\d\d)\b", self.text.folded):
            if pair[3] or int(pair[2]) - int(pair[1]) == 1:
                years |= {2000 + int(year) for year in pair.groups() if year}
        for span in re.finditer(r"\b(1[89]|20)(\d\d)[-–](\d\d)\b(?![-–])", self.text.folded):
            years |= {int(span[1] + span[3])} if span[3] > span[2] else set()  # 1914-18
        for short in re.findall(r" '(\d\d)\b(?!')", self.text.folded):
            years |= {1900 + int(short), 2000 + int(short)}
        return years | {day[0] for day in self.days if day[0]}

    @cached_property
    def clocks(self) -> set[Clock]:
        clocks = {clock for time in self.text.times for clock in time.readings}
        named = {"noon": 12, "полдень": 12, "midnight": 0, "полночь": 0, "полуночи": 0}
        clocks |= {(hour, 0) for word, hour in named.items() if word in self.text.words}
        for hours in HOURS.finditer(self.text.folded):
            clocks |= {(int(hour), 0) for hour in hours.groups()}
        clocks |= {divmod(moment[3], 60) for moment in self.vocabulary.moments if moment[3] > 0}
        return clocks | {(at.hour, at.minute) for at in find_stamps(self.text.folded) if at.tzinfo}

    @cached_property
    def _partial_days(self) -> set[Day]:
        return {part for y, m, d in self.days for part in ((y, m, d), (0, m, d), (y, m, 0))}

    def has_date(self, date: Date) -> bool:
        for year, month, day in date.readings:
            if (year, month, day) in self._partial_days:
                return True
            # The year may stand apart, as it does over the columns of a table.
            if day:
                yearless = (0, month, day) in self.days
            else:
                yearless = not any(known[0] and known[1] == month for known in self.days) and any(
                    MONTHS[word] == month for word in self.text.words & MONTHS.keys()
                )
            if yearless and year in self.years:
                return True
        return False


@lru_cache(maxsize=6)
def facts_of(text: str) -> Facts:
    return Facts(read(text))


def has_date(text: str, date: Date) -> bool:
    """A date that is plainly there needs no facts to be read."""
    return date.readings[0] in read(text).days or facts_of(text).has_date(date)
