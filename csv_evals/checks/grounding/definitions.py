"""A change, spread or total whose name says how it is computed, and which comes out otherwise."""

from csv_evals.checks.grounding import reasons, wording
from csv_evals.checks.grounding.course import Cited, from_and_to
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.implied import computed, implied_facts, moves, total
from csv_evals.checks.grounding.lexicon import field_kind, unit_kind
from csv_evals.checks.grounding.matching import alike
from csv_evals.checks.grounding.numbers import grain
from csv_evals.checks.grounding.rulings import Objection

DEFINED = frozenset({"range", "spread", "weight", "value", "pnl", "yield", "margin", "mid"})
MOST_OFF = 3  # times; a claim further than that from a figure is about something else


def other_result(claim: Figure, cited: Cited, facts: Facts, has_sum: bool) -> Objection | None:
    """`has_sum` says that some other sum gives the claim."""
    if claim.is_bound or "condition" in claim.cues:
        return None
    expected = _from_its_sentence(claim, cited, has_sum)
    if not expected and not has_sum and not claim.noun:
        expected = _by_definition(claim, facts)
    near = [f for f in expected if f.is_percent == claim.is_percent and _is_near(claim, f)]
    # Returns compound, so their difference or sum refutes no percentage.
    near = [fact for fact in near if claim.unit != "%" or "%" not in fact.working]
    right = min(near, key=lambda fact: abs(fact.value - claim.value), default=None)
    # It may have been cut short, or rounded twice.
    leeway = grain(claim.readings[0]) * (1 if claim.hedge else 0.75)
    if not right or abs(right.value - claim.value) <= leeway + right.slack:
        return None
    gap, step = abs(right.value - claim.value), claim.readings[0][1]
    if claim.is_precise and any(facts.between(gap - step / 2, gap + step / 2)) and gap > step * 99:
        return None  # it may take in one more amount, such as cash or a fee
    return Objection(reasons.miscounted(claim, right, facts))


def _is_near(claim: Figure, fact: Figure) -> bool:
    return fact.value / MOST_OFF < claim.value < fact.value * MOST_OFF


def _from_its_sentence(claim: Figure, cited: Cited, has_sum: bool) -> list[Figure]:
    if claim.is_move:
        ends = from_and_to(cited)
        is_same = ends and claim.fields - {"change"} <= ends[1].fields | {"yield", "rate"}
        return list(moves(ends[1], ends[0])) if ends and (is_same or not has_sum) else []
    if claim.field == "mid" and (
        prices := [f for _, f in cited if "price" in f.kinds and not f.working]
    ):
        return [computed(prices[0], "mid", *total(prices, average=True))] * (len(prices) == 2)
    if has_sum or len(cited) != 2 or not (claim.field == "spread" or "difference" in claim.cues):
        return []
    low, high = sorted((fact for _, fact in cited), key=lambda fact: fact.signed)
    return [next(moves(high, low, "spread"))] if low.fields == high.fields else []


def _by_definition(claim: Figure, facts: Facts) -> list[Figure]:
    if not (facts.is_market or claim.kinds & {"amount"} or claim.field in ("yield", "margin")):
        return []
    if (claim.unit in ("pip", "point") and not claim.is_move) or unit_kind(claim.unit) == "mass":
        return []
    if distances := _distances(claim, facts):
        return distances
    totals = claim.cues & {"total", "average"}
    if totals and claim.field not in ("range", "spread", "mid"):
        found = (fact for fact in implied_facts(facts) if fact.cues & totals)
        return [
            fact for fact in found if alike(claim.field, fact.fields) and "level" not in claim.kinds
        ]
    # In a series, a move must say on which day it was.
    is_dated = len(facts.vocabulary.moments) <= 2 or (
        bool(claim.moments) and "length" not in claim.sentence.cues
    )
    is_plain_move = claim.is_move and is_dated and claim.period in ("", "day")
    is_plain_move = is_plain_move and wording.is_direct(claim, facts)
    subject = {field for field in claim.fields if field_kind(field) == "amount"}
    if len(subject) == 1 and (claim.is_move or claim.side) and len(facts.vocabulary.moments) <= 2:
        # Its change on the year, or against the forecast.
        found = (fact for fact in _known(facts) if fact.is_move and subject <= fact.fields)
        return [
            fact for fact in found if len(facts.vocabulary.owners) < 2 or fact.owners & claim.owners
        ]
    wanted = {"change", "pnl"} if is_plain_move else claim.fields & DEFINED
    is_anybodys = len(facts.vocabulary.owners) < 2
    return [
        fact
        for fact in _known(facts)
        if fact.fields & wanted
        and not (fact.working and fact.cues)
        and (is_anybodys or not fact.owners or (claim.owner_is_sure and claim.owners & fact.owners))
        and (
            claim.field in fact.fields
            or claim.fields - {"change"} <= fact.fields | {"value", "profit"}
        )
        and fact.period in ("", "day", claim.period)
        and (not claim.moments or not fact.moments or claim.moments & fact.moments)
    ]


def _distances(claim: Figure, facts: Facts) -> list[Figure]:
    """From the last price to the one that is named, as in "$2 below the high"."""
    is_apart = "difference" in claim.cues or (claim.is_percent and not claim.is_move)
    named = claim.reference or (claim.fields if is_apart else frozenset())
    owners = claim.owners if claim.owner_is_sure else facts.by_owner.keys()
    if len(named) != 1 or len(owners) != 1 or len(facts.vocabulary.moments) > 1:
        return []
    columns = facts.by_owner.get(min(owners), {}).values()
    prices = [series[0] for series in columns if len(series) == 1 and series[0].kinds == {"price"}]
    lasts = [f for f in prices if f.field in ("last", "price", "close") and f.stage != "previous"]
    if len(lasts) != 1 or claim.sentence.fields & {"open", "bid", "ask", "cost"} - named:
        return []
    others = (fact for fact in prices if named <= fact.fields and fact is not lasts[0])
    return [distance for other in others for distance in moves(lasts[0], other)]


def _known(facts: Facts) -> list[Figure]:
    return [*facts.amounts[:500], *implied_facts(facts)]
