"""What is said of a number that contradicts the input."""

from msgspec.structs import replace

from csv_evals.checks.grounding.clauses import is_unknown
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import base_field, field_kind
from csv_evals.display import shorten
from csv_evals.language import current_language, tr, translatable
from csv_evals.sheets.date_names import WEEKDAYS

# Any other field goes by the input's heading, or by its key in words/fields.txt.
FIELD_NAMES = {
    "": translatable("figure"),
    "last": translatable("last price"),
    "price": translatable("quoted price"),
    "close": translatable("close"),
    "open": translatable("open"),
    "high": translatable("high"),
    "low": translatable("low"),
    "change": translatable("change"),
    "volume": translatable("volume"),
    "turnover": translatable("turnover"),
    "yield": translatable("yield"),
    "revenue": translatable("revenue"),
    "profit": translatable("profit"),
    "support": translatable("support"),
    "resistance": translatable("resistance"),
    "stop": translatable("stop"),
    "target": translatable("price target"),
    "pnl": translatable("P&L"),
}
QUALIFIERS = {
    "previous": translatable("previous {field}"),
    "forecast": translatable("forecast {field}"),
    "week": translatable("weekly {field}"),
    "month": translatable("monthly {field}"),
    "year": translatable("yearly {field}"),
    "ytd": translatable("year-to-date {field}"),
}


def name(fact: Figure, facts: Facts) -> str:
    """As in "SBER's high for 2026-03-05"."""
    field = shorten(_field(fact), 40)
    if fact.owners:
        words = tr("{owner}'s {field}", owner=shorten(min(fact.owners), 30), field=field)
    else:
        words = tr("the {field}", field=field)
    if not fact.moment or len(facts.vocabulary.moments) < 2:
        return words
    year, month, day, minute = fact.moment
    when = "-".join(f"{part:02}" for part in (year, month, day) if part)
    if day and not month:
        when = WEEKDAYS[current_language()].full[day - 1]
    if minute > 0:
        when = f"{when} {minute // 60:02}:{minute % 60:02}".strip()
    return tr("{fact} for {when}", fact=words, when=when)


def _field(fact: Figure) -> str:
    key = "change" if fact.fields == {"change"} else fact.field
    is_plain = len(fact.fields) <= 1 and key in FIELD_NAMES
    if fact.heading and not (is_plain and key):
        return fact.heading
    if not key and (label := _label(fact)):
        return tr('figure for "{words}"', words=label)
    words = tr(FIELD_NAMES[key]) if key in FIELD_NAMES else key
    if key and not field_kind(key):  # a stem of the input's own word
        words = next((term.word for term in fact.terms if term.field == key), words)
    if base_field(key) == "ma" or (field_kind(key) == "reading" and len(key) < 5):
        words = key.upper()
    if "change" in fact.fields and key != "change":
        words = tr("change in {field}", field=words) if key else tr(FIELD_NAMES["change"])
    qualifier = QUALIFIERS.get(fact.stage) or QUALIFIERS.get(fact.period)
    return tr(qualifier, field=words) if qualifier else words


def _label(fact: Figure) -> str:
    """Where the lexicon has no name for it, the words beside it say which number is meant."""
    plain = [term for term in fact.terms if is_unknown(term) and len(term.word) > 2]
    before = [term.word for term in plain if term.start < fact.number.start]
    return "" if fact.working else " ".join(before[-2:] or [term.word for term in plain[:2]])


def show(fact: Figure) -> str:
    """With the unit that its column gives it."""
    if fact.number.percent or fact.working or fact.unit not in ("%", "bp"):
        return fact.text
    return f"{fact.text}%" if fact.unit == "%" else tr("{number} bp", number=fact.text)


def source(fact: Figure, facts: Facts) -> str:
    """As in "SBER's close is 309.10", or "63000 − 60000 is +3,000"."""
    return tr("{fact} is {value}", fact=fact.working or name(fact, facts), value=show(fact))


def misplaced(claim: Figure, fact: Figure, right: Figure | None, facts: Facts) -> str:
    whose = tr("{number} is {fact}", number=claim.text, fact=name(fact, facts))
    return f"{whose}; {source(right, facts)}" if right else whose


def absent(claim: Figure, right: Figure, facts: Facts) -> str:
    given = source(right, facts)
    return tr("{number} is not in the input: {source}", number=claim.text, source=given)


def miscounted(claim: Figure, right: Figure, facts: Facts) -> str:
    return tr("{number} does not add up: {source}", number=claim.text, source=source(right, facts))


def missized(claim: Figure, right: Figure, facts: Facts) -> str:
    given = source(right, facts)
    return tr("{number} has the wrong scale or unit: {source}", number=claim.text, source=given)


def other_way(claim: Figure, fact: Figure, facts: Facts) -> str:
    if fact.working:
        given = source(fact, facts)
        return tr("{number} goes the wrong way: {source}", number=claim.text, source=given)
    signed = show(_signed(fact))
    return tr(
        "{number} has the opposite sign in the input: {value}", number=claim.text, value=signed
    )


def _signed(fact: Figure) -> Figure:
    """The input may give its sign in a word or an arrow."""
    return replace(fact, text=("−" if fact.way < 0 else "+") + fact.text.lstrip("+-−–"))


def other_course(claim: Figure, change: Figure, facts: Facts) -> str:
    is_signed = change.working or change.number.sign
    given = source(change if is_signed else _signed(change), facts)
    return tr("the move to {number} goes the other way: {source}", number=claim.text, source=given)


def other_side(claim: Figure, lower: Figure, higher: Figure) -> str:
    return tr(
        "{number} goes the wrong way: {lower} is below {higher}",
        number=claim.text,
        lower=lower.text,
        higher=higher.text,
    )


def opposite(claim: Figure, said: str, given: str) -> str:
    return tr(
        '{number} goes with "{given}" in the input, and with "{said}" here',
        number=claim.text,
        said=said,
        given=given,
    )


def superseded(claim: Figure, new: Figure) -> str:
    return tr("{number} is the old value; the new one is {new}", number=claim.text, new=new.text)
