"""Whether a number that the input lacks has anything there to come from."""

from csv_evals.checks.grounding.clauses import PLURAL
from csv_evals.checks.grounding.dates import MONTH_NAMES
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import field_kind, unit_kind
from csv_evals.checks.grounding.matching import MEASURES, alike
from csv_evals.checks.grounding.measures import in_unit
from csv_evals.checks.grounding.wording import is_quote

SOMETIMES_COMPUTED = frozenset(
    {"profit", "reward", "cover", "rate", "cap", "eps", "atr", "face", "cash", "quantity"}
    | {"commission", "expenses", "average volume"}
)
CONVERTIBLE = MEASURES - {"time"} | {"temperature"}
MOST_COUNTED = 12  # so many things may be counted in the input, which need not say how many
OLDEST = 120
MOST_APART = 30  # times; 40 minutes are no ground for two years


def has_no_basis(claim: Figure, facts: Facts, is_computed: bool, has_sum: bool) -> bool:
    """`is_computed` if its words call for a sum; `has_sum` if one gives it, if only by luck."""
    if may_be_converted(claim, facts) or _may_be_rounded(claim, facts):
        return False
    if is_quote(claim, facts) and not has_sum:
        return True
    if claim.is_money and not has_material(claim, facts):
        return True
    if _may_be_counted(claim, facts):
        return False
    if len(facts.amounts) < 2:
        return not (facts.amounts and claim.cues & {"derived", "total", "ratio"})
    if is_computed or has_sum:
        return False
    if facts.is_market or sum(bool(fact.row) for fact in facts.amounts[:50]) > 5:
        # Much can be worked out from a table, but not a count of what it never mentions.
        is_count = bool(PLURAL.fullmatch(claim.noun)) and not claim.unit and claim.value > 5
        return is_count and claim.noun not in facts.text.words and facts.is_market
    # An odd amount, or any sum of money, may take several steps.
    return len(facts.amounts) < 4 or not (claim.is_precise or claim.is_money)


def has_material(claim: Figure, facts: Facts) -> bool:
    """Money comes of money, and anything else of two numbers or a change of unit."""
    if claim.is_money:
        return any(each.is_money or not each.unit or facts.currencies for each in facts.amounts)
    return len(facts.amounts) > 1 or may_be_converted(claim, facts)


def is_not_covered(claim: Figure, facts: Facts) -> bool:
    """Today's prices give no open interest, and no change over the month."""
    if not (facts.is_market or facts.tables) or "derived" in claim.cues:
        return False
    said = {claim.field} if claim.field else claim.fields & claim.sentence.fields
    if not claim.field and claim.is_money and claim.value < 1e5:
        return False  # a price, whatever else its sentence speaks of
    is_proportion = claim.unit == "times" or (
        claim.is_percent and not claim.is_move and "amount" in claim.kinds and claim.link != "of"
    )
    if said and not is_proportion and all(map(_is_only_reported, said)):
        is_termed = facts.is_market or field_kind(claim.field) == "reading"
        return is_termed and not any(alike(field, facts.fields) for field in said)
    if claim.period not in ("week", "month", "ytd", "year") or not claim.is_percent:
        return False
    has_history = len(facts.vocabulary.moments) > 1 or any(
        period == claim.period or stage == "previous" for _, _, period, stage in facts.columns
    )
    return claim.is_move and not has_history and claim.kinds <= {"result"}


def _is_only_reported(field: str) -> bool:
    return field_kind(field) in ("amount", "reading") and field not in SOMETIMES_COMPUTED


def may_be_converted(claim: Figure, facts: Facts) -> bool:
    kind = unit_kind(claim.unit)
    if kind in ("temperature", "degree"):
        return bool(facts.units & {"degree", "celsius", "fahrenheit"} - {claim.unit})
    if kind == "time" and has_moments(facts):
        return True  # it may be the time between two of them
    if kind == "time":
        sizes = (in_unit(fact, claim.unit) for fact in facts.all[:500] if fact.unit != claim.unit)
        return any(claim.value / MOST_APART < size < claim.value * MOST_APART for size in sizes)
    return kind in CONVERTIBLE and kind in map(unit_kind, facts.units - {claim.unit})


def has_moments(facts: Facts) -> bool:
    months = (MONTH_NAMES & facts.text.words) - {"may"}
    given = facts.vocabulary.moments, facts.days, facts.clocks, facts.years, facts.weekdays, months
    return any(len(each) > 1 for each in given)


def _may_be_rounded(claim: Figure, facts: Facts) -> bool:
    """As in "about 60" for 53, which is loose but not made up."""
    if not claim.hedge or facts.is_market:
        return False
    near = facts.between(claim.value / 1.2, claim.value * 1.2)
    return any(not fact.role and fact.unit in ("", claim.unit) for _, fact in near)


def _may_be_counted(claim: Figure, facts: Facts) -> bool:
    """It may count things that the input lists, or the years between two that it gives."""
    if claim.unit not in ("", "item", "times") or claim.readings[0][1] != 1:
        return False
    if not claim.unit and claim.value < OLDEST and not facts.is_market:
        gaps = {abs(one - other) for one in facts.years for other in facts.years}
        if claim.value in gaps or claim.value + 1 in gaps:
            return True
    lengths = {len(column) for column in facts.columns.values() if column[0].row} - {1}
    is_small = claim.value <= MOST_COUNTED and len(facts.text.words) > 20
    return not facts.is_market and (is_small or claim.value in lengths)
