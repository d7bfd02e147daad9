"""A fact's value that a claim gives in another unit or currency."""

from csv_evals.checks.grounding.dates import CALENDAR, WORKING
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import unit_kind
from csv_evals.checks.grounding.matching import MEASURES
from csv_evals.checks.grounding.roles import DOLLARS
from csv_evals.checks.grounding.rulings import Objection
from csv_evals.checks.patterns import lazy
from csv_evals.language import tr, translatable

KIND_OF_DAYS = lazy(f"(?P<working>{WORKING})|(?P<calendar>{CALENDAR})")
RIVAL_UNITS = MEASURES - {"currency"} | {"temperature"}
RECURRING = lazy(r"annual|(?:annual|year|quarter|month|week)ly|(?:еже|годов|квартальн|месячн)\w+")
# Others, such as USD and kWh, are the same in both languages.
UNIT_NAMES = {
    "second": translatable("in seconds"),
    "minute": translatable("in minutes"),
    "hour": translatable("in hours"),
    "day": translatable("in days"),
    "week": translatable("in weeks"),
    "month": translatable("in months"),
    "quarter": translatable("in quarters"),
    "year": translatable("in years"),
    "working day": translatable("in working days"),
    "calendar day": translatable("in calendar days"),
    "microgram": translatable("in micrograms"),
    "nanogram": translatable("in nanograms"),
    "milligram": translatable("in milligrams"),
    "gram": translatable("in grams"),
    "kilogram": translatable("in kilograms"),
    "tonne": translatable("in tonnes"),
    "ounce": translatable("in ounces"),
    "pound": translatable("in pounds"),
    "barrel": translatable("in barrels"),
    "bushel": translatable("in bushels"),
    "litre": translatable("in litres"),
    "millilitre": translatable("in millilitres"),
    "gallon": translatable("in gallons"),
    "millimetre": translatable("in millimetres"),
    "centimetre": translatable("in centimetres"),
    "metre": translatable("in metres"),
    "kilometre": translatable("in kilometres"),
    "inch": translatable("in inches"),
    "foot": translatable("in feet"),
    "mile": translatable("in miles"),
    "celsius": translatable("in Celsius"),
    "fahrenheit": translatable("in Fahrenheit"),
}


def wrong_unit(claim: Figure, fact: Figure, facts: Facts) -> Objection | None:
    kind = unit_kind(claim.unit)
    if claim.per != fact.per and unit_kind(claim.per) == unit_kind(fact.per):
        return Objection(_other_unit(claim, claim.per, fact.per))
    if claim.per != (period := _billing_period(fact)) and period and unit_kind(claim.per) == "time":
        return Objection(_other_unit(claim, claim.per, period), is_sure=False)
    kinds = {kind, unit_kind(fact.unit)}
    is_other_measure = len(kinds & MEASURES) > 1 or (kind == "time" and fact.is_percent)
    # 30 GB is no 30 days. Beside a longer number, "day" is rather a label: "295.22 day high".
    if is_other_measure and claim.value < 1000 and claim.value % 1 == 0:
        return Objection(_other_unit(claim, claim.unit, fact.unit), is_sure=False)
    if kind == "currency":
        return _wrong_currency(claim, fact, facts)
    if {_kind_of_days(claim), _kind_of_days(fact)} == {"working day", "calendar day"}:
        return Objection(_other_unit(claim, _kind_of_days(claim), _kind_of_days(fact)))
    if fact.unit == claim.unit or kind not in RIVAL_UNITS or kind != unit_kind(fact.unit):
        return None
    # "Six years" and "six months" may be about different things.
    is_same_thing = claim.value == fact.value and (
        claim.value > 31
        or len(facts.amounts) < 4
        or bool(fact.row)
        or claim.sentence.words_in_common(fact.sentence) > 1
    )
    return Objection(_other_unit(claim, claim.unit, fact.unit), is_same_thing)


def _billing_period(fact: Figure) -> str:
    """The year of "an annual fee of $95"."""
    is_said = any(RECURRING.fullmatch(t.word) and t.meaning.period for t in fact.terms)
    return fact.period if is_said and fact.is_money and not fact.per else ""


def _kind_of_days(figure: Figure) -> str:
    unit = next((term for term in figure.terms if term.start >= figure.number.end), None)
    kind = KIND_OF_DAYS.fullmatch(unit.word) if unit and figure.unit == "day" else None
    return f"{kind.lastgroup} day" if kind else ""


def _wrong_currency(claim: Figure, fact: Figure, facts: Facts) -> Objection | None:
    """A fact's currency is its own, or else its caption's, or that which its ticker trades in."""
    given, is_sure = fact.unit, True
    if unit_kind(given) != "currency":
        if given not in ("", "cent") or claim.unit in facts.currencies:
            return None
        is_quote = fact.kinds <= {"price", "level"} and len(fact.owners) == 1 and fact.owner_is_sure
        usual = facts.vocabulary.currency(min(fact.owners)) if is_quote and fact.fields else ""
        if usual == claim.unit:
            return None
        given = facts.stated_currency or usual
        is_home = claim.unit == "USD" or (claim.unit == "RUB" and facts.text.is_cyrillic)
        if not given and len(facts.currencies) == 1 and not is_home:
            given, is_sure = min(facts.currencies), False
    if given in claim.sentence.currencies and _is_a_rate(claim):
        return None  # `USD 92.45` may say what a dollar costs
    alike = {given, claim.unit}
    if not given or len(alike) == 1 or alike in ({"¥", "JPY"}, {"¥", "CNY"}):
        return None
    is_sure &= not (given in fact.owners and claim.unit == "RUB")  # as in "92.45 ₽/$"
    is_bare_sign = claim.text.startswith("$") and "us" not in (term.word for term in claim.terms)
    is_local_dollar = is_bare_sign and claim.unit == "USD" and given in DOLLARS.values()
    return Objection(_other_unit(claim, claim.unit, given), is_sure and not is_local_dollar)


def _is_a_rate(claim: Figure) -> bool:
    """Whether the last thing that is named before it is a currency."""
    before = (term for term in claim.sentence.terms if term.end <= claim.number.start)
    subjects = [term for term in before if term.meaning.names or term.owners]
    return bool(subjects) and unit_kind(subjects[-1].meaning.unit) == "currency"


def _other_unit(claim: Figure, *units: str) -> str:
    said, given = (
        tr(UNIT_NAMES[each]) if each in UNIT_NAMES else tr("in {unit}", unit=each) for each in units
    )
    return tr(
        "{number} is given {said}, but the input has it {given}",
        number=claim.text,
        said=said,
        given=given,
    )
