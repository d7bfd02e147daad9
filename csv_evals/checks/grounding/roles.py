"""A number's unit, and whether it is an amount at all: it may be a name, a period or a year."""

from msgspec.structs import replace

from csv_evals.checks.grounding.dates import MONTHS
from csv_evals.checks.grounding.figures import Figure, Sentence
from csv_evals.checks.grounding.lexicon import SPELT_OUT, UNKNOWN, Term, find_terms, unit_kind
from csv_evals.checks.grounding.numbers import Number, shifted
from csv_evals.checks.grounding.text import Text
from csv_evals.checks.grounding.vocabulary import Vocabulary
from csv_evals.checks.patterns import lazy

SYMBOL_UNITS = {"$": "USD", "€": "EUR", "£": "GBP", "₽": "RUB", "₹": "INR", "¢": "cent"}
SYMBOL_UNITS |= {"₴": "UAH", "₸": "KZT", "₩": "KRW", "₺": "TRY", "¥": "¥"}
DOLLARS = {"hk": "HKD", "c": "CAD", "ca": "CAD", "a": "AUD", "au": "AUD", "nz": "NZD", "s": "SGD"}
DOLLARS |= {"nt": "TWD", "r": "BRL", "mx": "MXN"}
DOLLAR_PREFIX = lazy(r"\b([a-z]{1,2})$")
SHORT_MEASURES = {"t": "tonne", "gal": "gallon", "pound": "pound", "фунт": "pound", "унц": "ounce"}
DEGREES = {"c": "celsius", "f": "fahrenheit"}
TEMPERATURE = ("temp", "temperature", "fever", "weather", "oven", "температура")
PER = lazy(
    r"(?: ?(?:[$€£₽]|руб\w*\.?|долл\w*\.?|cents?|цент\w+))?"
    r" ?(?:/| an? | per | за | в (?=год|мес|нед|сутки|день|час|минуту))([^\W\d]+)"
)
INDICATORS = frozenset({"ma", "rsi", "atr", "macd", "oscillator", "band", "volatility"})
USUAL_PERIODS = frozenset({5, 7, 8, 9, 10, 12, 13, 14, 20, 21, 26, 30, 34, 50, 55, 100, 150, 200})
ORDINAL_ENDINGS = frozenset({"st", "nd", "rd", "th", "й", "я", "е", "го", "м", "ю"})
PERCENTAGE_POINTS = lazy(r"points?$|pp$|p\.p|п\. ?п|пункт")
# The 2 of "(a + b) / 2 =" and the 100 of "× 100 =".
OPERATOR = lazy(r"(?:(?P<count>\) ?/)|×|\*|\\times) ?$")
FORMULA_END = lazy(r"%?\)? ?(?:=|≈|\\approx)")
YEAR_AFTER = lazy(r" ?(?:год|гг?\b)|s\b| (?:highs?|lows?|peak|crisis|crash|halving)\b")
NUMBERED_LEVEL = lazy(r" *(?:[=—–|-] *\D?\d|:)| at ")
DECADE = lazy(r"s\b")
TIME_FRAME = lazy(r"(?:[135]|15|30)m\b|(?:[369]|12)(?:М\b|M ?(?:20)?[23]\d\b)")
RANGE = lazy(r" ?(?:[-–—]|to|до) ?")
NOT_A_FACT = lazy(
    r"out of (?:a possible (?:5|10|100)(?:\.0)?|(?:5|10)\.0)\b"
    r"|(?:scale (?:of|from)|шкале от) [01] ?(?:to|до|[-–]) ?(?:5|10|100)\b"
    r"|\b(?:5|10|100|five|ten)-(?:point|star) scale"
    r"|(?:in|under) \d+ words|word count:? \d+"
)
MULTIPLE_OF = lazy(
    r" (?:times (?:its|the|that|as|higher|more)|раза? (?:выше|ниже|больше|меньше))\b"
)
NO_TERM = Term(0, 0, "", UNKNOWN)
NO_SENTENCE = Sentence()


def plain_figure(number: Number, text: Text) -> Figure:
    """With what its own spelling says."""
    written = text.quote(number)
    if "nano" in written:
        written = f"{number.value * (number.sign or 1):.12g}"
    figure = Figure(number, number.readings, written, NO_SENTENCE, way=number.sign)
    if number.hundredths:
        figure.readings = number.readings[len(number.readings) // 2 :]
        figure.unit = "bp" if number.percent else "cent"
    elif number.percent:
        figure.unit = "pp" if PERCENTAGE_POINTS.search(written.lower()) else "%"
    elif number.currency:
        figure.unit = SYMBOL_UNITS.get(number.currency, "")
        if prefix := DOLLAR_PREFIX.search(text.folded, max(number.start - 3, 0), number.start):
            figure.unit = DOLLARS.get(prefix[1], figure.unit)
    if (per := PER.match(text.folded, number.end)) and not number.percent:
        unit = find_terms(text.folded, text.original, *per.span(1))[0].meaning.unit
        unit = SHORT_MEASURES.get(per[1], unit)
        figure.per = unit if unit_kind(unit) in ("mass", "time") else ""
    return figure


def could_be_year(number: Number) -> bool:
    return number.end - number.start == 4 and 1800 < number.value < 2100 and not number.power


def take_figures(
    terms: list[Term], text: Text, vocabulary: Vocabulary
) -> tuple[list[Term], list[Figure]]:
    """A figure for each number, and the terms without those that are its unit."""
    kept: list[Term] = []
    figures: list[Figure] = []
    at = 0
    while at < len(terms):
        term = terms[at]
        at += 1
        if not term.number:
            kept.append(term)
            continue
        if term.meaning is UNKNOWN:
            figure = plain_figure(term.number, text)
            earlier = figures[-1] if figures else None
            place = _Place(figure, term, kept[-2:], terms[at : at + 6], earlier, text, vocabulary)
            at += place.take_unit()
            figure.role = place.role()
            if figure.role not in ("", "name"):
                term.word = "0"
        else:
            figure = _part_of_phrase(term.number, term, text)
        figures.append(figure)
        if figure.role and [each.word for each in kept[-1:] + terms[at : at + 1]] == ["(", ")"]:
            kept.pop()  # RSI(14) is one label
            at += 1
        kept.append(term)
    return kept, figures


def _part_of_phrase(number: Number, phrase: Term, text: Text) -> Figure:
    """As in S&P 500, 10-year and 24h."""
    figure = plain_figure(number, text)
    figure.role = "name"
    if phrase.start == number.start + abs(number.sign) and "fixed name" not in phrase.meaning.cues:
        rest = find_terms(text.folded, text.original, number.end, phrase.end)
        figure.role, figure.unit = "period", rest[-1].meaning.unit if rest else ""
    return figure


class _Place:
    """A number among its neighbours."""

    def __init__(
        self,
        figure: Figure,
        term: Term,
        before: list[Term],
        following: list[Term],
        earlier: Figure | None,
        text: Text,
        vocabulary: Vocabulary,
    ) -> None:
        self.figure, self.number, self.term = figure, figure.number, term
        self.before, self.following, self.earlier = before, following, earlier
        self.text, self.vocabulary = text, vocabulary
        self.last = before[-1] if before else NO_TERM
        self.next = following[0] if following else NO_TERM
        self.joint = text.folded[self.last.end : term.start] if before else " "

    def _since_earlier(self) -> str:
        start = self.earlier.number.end if self.earlier else 0
        return self.text.folded[max(start, self.number.start - 12) : self.number.start]

    def take_unit(self) -> int:
        """How many of the following terms the unit takes up."""
        figure, vocabulary = self.figure, self.vocabulary
        gap = self.text.folded[self.number.end : self.next.start]
        is_joined = gap in ("", " ", "-", " - ") or (gap == ". " and self.number.power)  # тыс. руб.
        noun = self.next if is_joined else NO_TERM
        may_be_field = vocabulary.abbreviations and not figure.unit and noun.word.isalpha()
        if may_be_field and (field := vocabulary.field_of_noun(noun.word)):
            noun.field, noun.meaning = field, SPELT_OUT
            return 0
        is_before_a_number = len(self.following) > 1 and self.following[1].number
        unit = "times" if noun.word == "atrs" else noun.meaning.unit
        if noun.word in ("min", "мин") and not (is_before_a_number or figure.unit):
            unit, noun.field = "minute", ""  # and not a minimum
        unit = unit or self._unit_of_letter(noun)
        unit = "cent" if self.text.original[self.number.end : noun.end] == "p" else unit  # pence
        if unit_kind(unit) == "currency" and figure.value in (1, 10, 100) and vocabulary.keys(noun):
            return 0  # "100 tenge cost 18 roubles" is about the tenge
        kinds = {unit_kind(unit), unit_kind(self.last.meaning.unit)}
        if kinds == {"currency"} and is_before_a_number and self.last.meaning.unit != unit:
            return 0  # a list of rates: "dollar 92.45 euro 100.12"
        if unit and figure.unit in ("", unit) and not noun.number:
            self._set_unit(unit)
            noun.meaning = replace(noun.meaning, period="")
            return 0 if unit_kind(unit) in ("time", "bar") else 1
        if not figure.unit and noun.word in ("btc", "eth", "sol") and not is_before_a_number:
            figure.unit = "item"
        elif not figure.unit and self._follows_currency_code():
            figure.unit = self.last.meaning.unit
        return 0

    def _unit_of_letter(self, noun: Term) -> str:
        """«г» may be a year, and `C` a close."""
        if noun.word == "г":
            is_a_year = could_be_year(self.number) or self.text.folded.startswith("/", noun.end)
            return "" if is_a_year or self.last.word in MONTHS else "gram"
        if noun.word in DEGREES and not self.text.words.isdisjoint(TEMPERATURE):
            return DEGREES[noun.word]
        return ""

    def _set_unit(self, unit: str) -> None:
        figure, earlier = self.figure, self.earlier
        figure.unit = unit
        if unit in ("cent", "bp") and not self.number.hundredths:
            figure.readings = shifted(figure.readings, -2)
        elif (
            earlier
            and not (earlier.unit or earlier.role)
            and RANGE.fullmatch(self._since_earlier())
        ):
            earlier.unit = unit

    def _follows_currency_code(self) -> bool:
        code = self.last
        if unit_kind(code.meaning.unit) != "currency" or code.word != code.meaning.unit.lower():
            return False
        is_pair = self.text.folded[code.start - 1 : code.start] == "/"
        return not is_pair and not self.vocabulary.keys(code)

    def role(self) -> str:
        figure, number = self.figure, self.number
        value, step = number.readings[0]
        is_decade = value % 10 == 0 and value < 1000 and DECADE.match(self.text.folded, number.end)
        if is_decade and self.last.word in ("mid", "low", "high", "upper", "the"):
            figure.readings, self.last.field = ((value + 5, 10),), ""  # the mid-70s
        if self._is_constant() or self._is_scale_or_length():
            return "name"
        if number.percent or figure.is_money or number.power:
            return "period" if TIME_FRAME.match(self.text.original, number.start) else ""
        if self._is_suffix() or (step == 1 and self._is_name()):
            return "name"
        if step != 1:
            return ""
        if value <= 365 and (self._follows_indicator() or self._precedes_indicator()):
            return "period"
        if not self.joint and self.last.word.isalpha() and self.last.word.isascii():
            return "name" if value < 100 else "code"  # Q3, and a model's or an order's number
        if self.next.word in ORDINAL_ENDINGS and self.next.start - number.end < 1 + (
            not self.next.word.isascii()
        ):
            self.term.moments, self.next.field = self.vocabulary.moments_at(("day", int(value))), ""
            return "ordinal"
        if value >= 1000 and self.last.word in ("#", "№"):
            return "code"
        if could_be_year(number) and self._is_year():
            return "year"
        return "count" if value <= 20 and self._counts_its_own() else ""

    def _is_constant(self) -> bool:
        number = self.number
        if not FORMULA_END.match(self.text.folded, number.end):
            return False
        operator = OPERATOR.search(self.text.original, max(number.start - 8, 0), number.start)
        return bool(operator and (number.value <= 12 if operator["count"] else number.value == 100))

    def _is_scale_or_length(self) -> bool:
        """The ends of a rating's scale, and the answer's count of its own words."""
        folded, number = self.text.folded, self.number
        if self.text.words.isdisjoint(("out", "scale", "word", "words", "шкале")):
            return False
        found = NOT_A_FACT.finditer(folded, max(number.start - 24, 0), number.end + 16)
        return any(each.start() <= number.start and number.end <= each.end() for each in found)

    def _is_suffix(self) -> bool:
        """As in Si-9.25 and ERC-20."""
        last = self.last
        if self.joint != "-":
            return False
        is_acronym = self.text.original[last.start : last.end].isupper() and self.number.value < 100
        return is_acronym or bool(last.meaning.names or self.vocabulary.keys(last))

    def _is_name(self) -> bool:
        number, last, earlier, value = self.number, self.last, self.earlier, self.number.value
        digits, folded = self.term.word, self.text.folded
        if len(digits) > 3 and digits.isdecimal() and self.vocabulary.keys(self.term):
            return True  # a bond's number
        if (last.word in ("out", "из") or self.joint == "/") and value in (5, 10, 100):
            return earlier is None or earlier.value <= value  # the top of a scale
        if earlier and self.joint == "/" and earlier.readings[0][1] < 0.1 and 1 < len(digits) < 4:
            return True  # the last digits of an ask, as in 1.0842/44
        if earlier and value == 1 and self._since_earlier() in (":", " to ", " к "):
            return earlier.value < 20 and not self.figure.unit  # odds of 3 to 1
        if self.next.word in ORDINAL_ENDINGS and len(self.following) > 1:
            return self.following[1].meaning.unit == "bar"  # the 4th quarter
        if value > 20:
            return False
        if folded[number.start - 1 : number.end + 1] == f"[{digits}]":
            return True
        if last.word in ("t", "т") or ("numbered" in last.meaning.cues and not self.figure.unit):
            return True  # T+1, step 2
        if earlier and earlier.role == "name" and earlier.value < value:
            return self._since_earlier().strip(" ,") in ("", "and", "и", "&")
        return bool(last.field and value < 5 and NUMBERED_LEVEL.match(folded, number.end))

    def _is_year(self) -> bool:
        """Gold and ether have traded at prices that look like years, so something must say so."""
        self.term.moments = self.vocabulary.moments_at((int(self.number.value), 0, 0))
        is_price = "of" in self.last.meaning.cues and bool(self.before[0].field)
        is_said = "year" in self.last.meaning.cues and not is_price
        is_said |= bool(YEAR_AFTER.match(self.text.folded, self.number.end))
        return is_said or bool(self.term.moments)

    def _counts_its_own(self) -> bool:
        """In "two things stand out" the answer counts its points; "five years" is a fact."""
        number, noun = self.number, self.next
        is_listed = any("own count" in term.meaning.cues for term in self.following[:2])
        if is_listed and not noun.field:
            return number.in_words or noun.meaning.unit not in ("point", "day")
        if not number.in_words or number.value > 12 or noun.meaning is SPELT_OUT:
            return False
        if MULTIPLE_OF.match(self.text.folded, number.end):
            return False
        is_measured = unit_kind(self.figure.unit) not in ("", "multiple", "count", "holding", "bar")
        return number.value < 2 or not (is_measured or number.value > 5)

    def _follows_indicator(self) -> bool:
        """As in RSI(14), SMA 200 and MACD(12, 26, 9). An average's field gets its period."""
        length = int(self.number.value)
        indicator = self.before[0] if self.last.word == "(" else self.last
        if indicator.meaning.field not in INDICATORS:
            is_listed = self._since_earlier() in (",", ", ", "/", " and ", " и ")
            is_listed &= length in USUAL_PERIODS | {2, 3} and not self.figure.unit
            return is_listed and self.earlier is not None and self.earlier.role == "period"
        joint = self.text.folded[indicator.end : self.number.start]
        if joint == " " and indicator.field != "ma":
            return length == 14 and any(term.number for term in self.following[:4])
        if joint not in ("", "(", "-", "_") and not (
            joint in (" ", " (") and length in USUAL_PERIODS
        ):
            return False
        if indicator.field == "ma":
            indicator.field = f"ma{length}"
        return True

    def _precedes_indicator(self) -> bool:
        """As in "the 50- and 200-day averages", "a 14-day RSI" and "the 200-day"."""
        number, length = self.number, int(self.number.value)
        ahead = [
            term
            for term in self.following[:5]
            if term.meaning.cues.isdisjoint(("break", "filler")) and not term.number
        ]
        if not ahead:
            return False
        is_length = unit_kind(ahead[0].meaning.unit) in ("time", "bar")
        is_adjective = self.text.folded.startswith("-", number.end) or ahead[0].start == number.end
        for term in ahead[: 3 if is_length else 1]:
            is_average = is_length and is_adjective and "average" in term.meaning.cues
            if term.meaning.field in INDICATORS or is_average:
                is_period = is_length or is_adjective or length in USUAL_PERIODS
                is_of_prices = is_average and all(each.field != "volume" for each in ahead)
                if is_period and (term.field == "ma" or is_of_prices):
                    term.field = f"ma{length}"
                return is_period
        is_usual = length in (50, 200) or (length == 100 and self.last.word == "the")
        if is_usual and is_adjective and ahead[0].meaning.unit == "day":
            ahead[0].field = f"ma{length}"
            return True
        return False
