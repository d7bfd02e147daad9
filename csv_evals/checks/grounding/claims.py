"""An answer's numbers as claims, and which of them are prices."""

import re
from functools import cached_property, lru_cache
from itertools import pairwise

from csv_evals.checks.grounding.clauses import PLURAL
from csv_evals.checks.grounding.currencies import orient
from csv_evals.checks.grounding.dates import MONTHS, Date
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import field_kind, unit_kind
from csv_evals.checks.grounding.reading import Reader
from csv_evals.checks.grounding.roles import MULTIPLE_OF, could_be_year
from csv_evals.checks.grounding.spelt_out import ORDINALS
from csv_evals.checks.grounding.text import Text, read
from csv_evals.checks.grounding.wording import is_near_a_price
from csv_evals.checks.patterns import lazy

FRACTIONS = {"1/2": "½", "1/4": "¼", "3/4": "¾", "1/3": "⅓", "2/3": "⅔", "1/8": "⅛"}
DENOMINATORS = {"2": ("half",), "3": ("third", "thirds"), "4": ("quarter", "quarters")}
FIBONACCI = frozenset({0.236, 0.382, 0.5, 0.618, 0.786, 1.272, 1.618, 23.6, 38.2, 50, 61.8, 78.6})
THRESHOLDS = frozenset({0, 20, 25, 30, 40, 50, 60, 70, 80, 100})
USUAL_LENGTHS = frozenset(
    {1, 2, 3, 4, 5, 7, 9, 10, 12, 14, 15, 20, 21, 24, 30, 48, 50, 72, 52, 100, 200}
)
# After a preposition, with no number, these mean one day and one week.
ONE_PERIOD = lazy(r"\b(?:до|за|через|течение) (?:(сут(?:ки|ок))|недел[юи])\b")
WORD_RANGE = lazy(r"\b([^\W\d]+)(?=(?: ?[-–—] ?| to | по )([^\W\d]+))")
RATIO = lazy(r"(?<![.,\w])\d\d?(?:[.,]\d)? ?(?:[:/]|к) ?\d\d?0?(?:[.,]\d)?(?![.,]?\d)")
WORD_AFTER = lazy(r" [^\W\d]{4}")
PHONE = lazy(r"(?<![\d.,])\+?\(?\d(?:[ ()-]{0,2}\d){9,11}(?![.,]?\d)")
DECADE = lazy(r"'?s\b|-[хе]\b")
OUT_OF = (" out of ", " in ", " из ")
NUMBERED_NAME = lazy(r"[^\W\d]-$")


@lru_cache(maxsize=4)
def _lengths(text: Text) -> set[tuple[float, str]]:
    """Those that it gives with no number, such as the nine months of January-September."""
    found: set[tuple[float, str]] = {
        (24, "hour") if each[1] else (7, "day") for each in ONE_PERIOD.finditer(text.folded)
    }
    for each in WORD_RANGE.finditer(text.folded):
        if each[1] in MONTHS and each[2] in MONTHS:
            found.add(((MONTHS[each[2]] - MONTHS[each[1]]) % 12 + 1, "month"))
    return found


@lru_cache(maxsize=2)
def _shares(facts: Facts) -> set[float]:
    """The 70% of "seven out of ten"."""
    pairs = pairwise(facts.all[:500])
    return {
        round(part.value / whole.value * 100, 6)
        for part, whole in pairs
        if whole.value and facts.text.folded[part.number.end : whole.number.start] in OUT_OF
    }


def phone_digits(phone: str) -> str:
    return "".join(filter(str.isdecimal, phone))[-10:]  # +7 and 8 are one prefix


@lru_cache(maxsize=4)
def _phones(text: Text) -> set[str]:
    """However their digits are grouped."""
    return set(map(phone_digits, PHONE.findall(text.folded)))


class Claims:
    def __init__(self, text: Text, facts: Facts) -> None:
        self.text, self.facts = text, facts
        reader = Reader(text, facts.vocabulary, is_input=False)
        self.all = reader.figures()
        for claim in self.all if facts.vocabulary.owners else ():
            if claim.sentence.currencies:
                orient(claim, facts.vocabulary)
        self.named = reader.prose.named

    @cached_property
    def by_start(self) -> dict[int, Figure]:
        return {claim.number.start: claim for claim in self.all}

    def is_claim(self, claim: Figure) -> bool:
        """Whether it states anything that the input would have to give."""
        if claim.role in ("name", "count") or (
            claim.role == "code" and (claim.value < 100 or claim.number.power)
        ):
            return False
        facts, said = self.facts, claim.sentence.fields
        is_length = unit_kind(claim.unit) in ("time", "bar") or claim.role == "period"
        if is_length and claim.field != "duration":
            is_term = any(field_kind(field) in ("price", "reading") for field in said)
            is_term |= "volume" in said
            if claim.role == "period" and (is_term or not self._is_plain_length(claim)):
                return False
            has_history = bool(facts.tables) and (
                len(facts.vocabulary.moments) > 2
                or any(period and "change" in fields for fields, _, period, _ in facts.columns)
            )
            if (facts.is_market or has_history) and (
                claim.value in USUAL_LENGTHS or claim.value <= 12
            ):
                return False
        if claim.value in FIBONACCI and "fibonacci" in said:
            return False
        if claim.value in THRESHOLDS and not claim.unit and self._is_threshold(claim):
            return False
        return not (facts.is_market and self._is_small_talk(claim)) and not self._is_known_date(
            claim
        )

    def _is_small_talk(self, claim: Figure) -> bool:
        """A brief counts its own rows, ranks them, and says "check 2 sources"."""
        value, step = claim.readings[0]
        if claim.is_money or claim.is_percent or step != 1 or value > 31:
            return False
        if MULTIPLE_OF.match(self.text.folded, claim.number.end):
            return False
        if claim.role == "ordinal" or (claim.number.in_words and not claim.field):
            return True
        if claim.unit or self._is_near_a_price(claim):
            return False
        if value <= 3 and (WORD_AFTER.match(self.text.folded, claim.number.end) or not claim.field):
            return True
        return not claim.field and self._counts_rows(claim)

    def _is_plain_length(self, claim: Figure) -> bool:
        """The "30 days" of a refund is a claim, though the same words can name a period."""
        after = self.text.folded[claim.number.end : claim.number.end + 12]
        return bool(re.match(r"[ -](?:day|hour|year|month|week|дн|час|лет|год)", after))

    def _counts_rows(self, claim: Figure) -> bool:
        vocabulary = self.facts.vocabulary
        is_counted = claim.noun or claim.unit or "of" in claim.cues
        most = max(len(vocabulary.owners), len(vocabulary.moments))
        return bool(is_counted) and claim.readings[0][1] == 1 and claim.value <= most

    def _is_threshold(self, claim: Figure) -> bool:
        """The 70 of "RSI is 62, short of 70"."""
        said = claim.sentence.fields | (
            self.facts.fields if claim.hedge and claim.value in (30, 50, 70) else set()
        )
        has_oscillator = not said.isdisjoint(("rsi", "oscillator", "pmi"))
        if "threshold" in claim.sentence.cues or has_oscillator:
            is_reading = claim.field in ("rsi", "oscillator", "pmi") and not claim.hedge
            return not is_reading and not (
                field_kind(claim.field) == "price" and self._is_near_a_price(claim)
            )
        return False

    def _is_known_date(self, claim: Figure) -> bool:
        """15.03 is a date if the input has that day."""
        date = self._possible_dates.get(claim.number.start)
        if not date or claim.unit:
            return False
        is_a_level = field_kind(claim.field) == "level" and claim.is_bare
        return not is_a_level and bool(self.facts.days) and self.facts.has_date(date)

    @cached_property
    def _possible_dates(self) -> dict[int, Date]:
        dates = self.text.possible_dates
        return {at: date for date in dates for at in range(date.start, date.end)}

    def is_implied(self, claim: Figure, facts: Facts) -> bool:
        """Whether a text has the number in a date, a time, a phone number or "third"."""
        number, words = claim.number, facts.text.words
        if claim.is_percent:
            return (claim.value == 50 and "half" in words) or claim.value in _shares(facts)
        if unit_kind(claim.unit) == "time" and (claim.value, claim.unit) in _lengths(facts.text):
            return True
        if number.power or claim.is_money or number.readings[0][1] < 1:
            return False
        phones = PHONE.finditer(self.text.folded, max(number.start - 20, 0), number.end + 20)
        if any(
            phone_digits(p[0]) in _phones(facts.text)
            for p in phones
            if number.start in range(*p.span())
        ):
            return True
        around = self.text.folded[max(number.start - 2, 0) : number.end + 2]
        if fraction := re.search(r"\b\d/\d\b", around):
            is_spelt = not words.isdisjoint(DENOMINATORS.get(fraction[0][-1], ()))
            return is_spelt or FRACTIONS.get(fraction[0], "\0") in facts.text.original
        if claim.role == "ordinal" and self.text.folded.startswith("centur", number.end + 3):
            return any(year // 100 + 1 == claim.value for year in facts.years)
        if (
            claim.value % 10 == 0
            and could_be_year(number)
            and DECADE.match(self.text.folded, number.end)
        ):
            return any(0 <= year - claim.value < 10 for year in facts.years)
        if claim.role == "year" and claim.value + 1 in facts.years:
            return claim.value in facts.years or any(
                fact.stage == "previous" for fact in facts.amounts[:200]
            )
        if claim.value > 31:
            return claim.value in facts.years and field_kind(claim.field) not in ("price", "level")
        ends_dates = claim.link == "to" and any(
            0 < number.start - d.end < 12 for d in self.text.dates
        )
        if claim.role == "ordinal" or claim.noun == "числа" or ends_dates:
            is_spelt = ORDINALS.get(int(claim.value)) in words
            return is_spelt or any(day[2] == claim.value for day in facts.days)
        is_hour = not facts.clocks.isdisjoint(((claim.value, 0), (claim.value + 12, 0)))
        return (
            is_hour
            and claim.noun in ("", "утра", "вечера")
            and bool(claim.link or "for" in claim.cues)
        )

    def is_price(self, claim: Figure) -> bool:
        """A number with nothing around it is a price."""
        value, step = claim.readings[0]
        kind = field_kind(claim.field)
        if claim.role or value >= 1e9:
            return False
        if claim.is_percent:
            return kind == "price" and self.facts.is_market and not claim.is_move and value > 20
        if claim.is_money:
            is_sum = claim.number.power >= 6 or (value >= 1e5 and "amount" in claim.kinds)
            return kind == "level" or not is_sum
        if claim.unit == "point":
            return not claim.is_move and (value >= 1000 or kind in ("price", "level"))
        if claim.unit or (claim.number.in_words and value <= 100):
            return False
        if kind in ("price", "level"):
            is_grade = claim.field == "level" and step == 1 and value <= 10
            return not is_grade and not (value <= 12 and self._is_in_ratio(claim))
        is_quoted = bool(claim.owners & claim.sentence.owners) and not claim.noun
        if claim.field or claim.kinds & {"amount", "reading"} or "identifier" in claim.cues:
            is_carried = not claim.field and (is_quoted or "level" in claim.kinds)
            if not (is_carried or claim.field in ("change", "range", "spread")):
                return self._is_near_a_price(claim) and not claim.field
        before = self.text.folded[max(claim.number.start - 2, 0) : claim.number.start]
        if (value <= 100 and self._is_in_ratio(claim)) or NUMBERED_NAME.search(before):
            return False
        if "threshold" in claim.sentence.cues and value <= 100:
            return False
        if self.facts.is_market and not (is_quoted or claim.is_bare or claim.link in ("at", "to")):
            return is_near_a_price(claim, self.facts) or claim.is_move or step < 1
        if step < 1 or is_quoted or (claim.link in ("at", "to") and value > 12):
            return True
        is_count = bool(claim.noun) and (value <= 31 or bool(PLURAL.fullmatch(claim.noun)))
        if is_count or value <= 12 or (could_be_year(claim.number) and 1990 < value < 2040):
            return self._is_near_a_price(claim)
        return True

    def _is_in_ratio(self, claim: Figure) -> bool:
        number = claim.number
        ratios = RATIO.finditer(self.text.folded, max(number.start - 8, 0), number.end + 8)
        return any(r.start() <= number.start and number.end <= r.end() for r in ratios)

    def _is_near_a_price(self, claim: Figure) -> bool:
        nearby = self.facts.between(claim.value * 0.8, claim.value * 1.25)
        is_telling = claim.value > 12 or claim.readings[0][1] < 0.01
        return is_telling and any("price" in fact.kinds or fact.is_money for _, fact in nearby)


@lru_cache(maxsize=4)
def claims_of(answer: str, facts: Facts) -> Claims:
    return Claims(read(answer), facts)
