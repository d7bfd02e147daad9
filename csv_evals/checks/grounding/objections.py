"""What is wrong with a claim that has a fact's value: its owner, field, date, direction or unit."""

from msgspec.structs import replace

from csv_evals.checks.grounding import reasons
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import field_kind, unit_kind
from csv_evals.checks.grounding.matching import is_not_percent, window
from csv_evals.checks.grounding.misplacement import is_other_field, misplacement
from csv_evals.checks.grounding.numbers import grain, shifted
from csv_evals.checks.grounding.reversals import reversal
from csv_evals.checks.grounding.rulings import Objection
from csv_evals.checks.grounding.units import wrong_unit

# The beginnings of words that give an amount its sign.
SIGNS = dict.fromkeys(("inflow", "приток", "surplus", "профицит"), 1)
SIGNS |= dict.fromkeys(("outflow", "отток", "deficit", "дефицит"), -1)
SIDES = {"long": 1, "лонг": 1, "длинн": 1, "short": -1, "шорт": -1, "коротк": -1}


def objection(claim: Figure, fact: Figure, facts: Facts, named: set[str]) -> Objection | None:
    """`named` are the owners that the answer names anywhere."""
    if fact.role:
        return wrong_unit(claim, fact, facts)
    if right := _of_its_period(claim, fact, facts):
        return Objection(reasons.misplaced(claim, fact, right, facts))
    misplaced = misplacement(claim, fact, facts, named)
    if misplaced and misplaced.is_sure:
        return misplaced
    wrong = wrong_unit(claim, fact, facts) or wrong_way(claim, fact, facts)
    if wrong and misplaced:
        return replace(wrong, is_misplaced=True)
    return wrong or misplaced or reversal(claim, fact, facts)


def _of_its_period(claim: Figure, fact: Figure, facts: Facts) -> Figure | None:
    """In `+0.3% m/m, +2.9% y/y`, the neighbour that has the period which the claim names."""
    if not (fact.is_percent and fact.period) or claim.period in ("", "day", fact.period):
        return None
    periods = {"year", "ytd"} if claim.period in ("year", "ytd") else {claim.period}
    for other in facts.around(fact) if fact.period not in periods else ():
        is_beside = other.is_percent and other.sentence is fact.sentence and not other.row
        if is_beside and other.period in periods and other.value != fact.value:
            return other
    return None


def _sign_in_words(figure: Figure) -> int:
    """1 for an inflow, a surplus or a long position, and -1 for their opposites."""
    signs = SIGNS | SIDES if _may_be_a_position(figure) else SIGNS
    words = [term.word for term in figure.terms]
    ways = {way for start, way in signs.items() for word in words if word.startswith(start)}
    return ways.pop() if len(ways) == 1 else 0


def _may_be_a_position(figure: Figure) -> bool:
    return figure.unit in ("", "share", "lot") and figure.readings[0][1] == 1 and not figure.field


def wrong_way(claim: Figure, fact: Figure, facts: Facts) -> Objection | None:
    is_unsigned = not (claim.is_percent or claim.way) or claim.field == "flow"
    if is_unsigned and not fact.working and (said := _sign_in_words(claim)):
        sign = fact.number.sign or (_sign_in_words(fact) if claim.field == fact.field else 0)
        if said * sign < 0 and (sign < 0 or not fact.is_move or not fact.number.sign):
            return Objection(reasons.other_way(claim, replace(fact, way=sign), facts))
    is_a_profit = claim.field == "profit" and not any(term.meaning.way for term in claim.terms)
    is_apart = "move" not in claim.sentence.cues or fact.field in ("", "profit")
    if fact.way < 0 and not claim.way and is_a_profit and is_apart:
        return Objection(reasons.other_way(claim, fact, facts))
    if not claim.way or not fact.value:
        is_unsigned = claim.field == fact.field in ("macd", "funding") and fact.way < 0
        if not is_unsigned or "move" in claim.sentence.cues:
            return None
    elif claim.number.sign:
        may_be_negative = not fact.way and not fact.sentence.cues.isdisjoint(("move", "under"))
        may_be_negative |= (
            not fact.way and facts.text.folded[fact.number.start - 1 : fact.number.start] == "("
        )
        if claim.way == (fact.way or 1) or may_be_negative:
            return None
    else:
        if (
            claim.way * fact.way >= 0
            or not (fact.is_move or fact.number.sign)
            or may_be_inverse(claim, fact, facts)
        ):
            return None
        if "condition" in claim.cues and "forecast" not in claim.cues:
            return None
    return Objection(reasons.other_way(claim, fact, facts))


def may_be_inverse(claim: Figure, fact: Figure, facts: Facts) -> bool:
    """The yen falls when USD/JPY rises."""
    if claim.is_oriented:
        return bool(fact.sentence.currencies)  # the input too may speak of one side
    owners = claim.owners | fact.owners if fact.owner_is_sure else claim.owners
    quoted_in = set(map(facts.vocabulary.currency, owners))
    spoken_of = claim.sentence.currencies
    return not quoted_in.isdisjoint(spoken_of ^ fact.sentence.currencies)


def wrong_size(claim: Figure, facts: Facts) -> Objection | None:
    """The digits of a fact, with another scale or unit: million for billion, % for bp."""
    number = claim.number
    for reading in number.readings[:1]:
        powers = (-6, -3, 3, 6) if number.power or reading[0] >= 1e4 else ()
        trials = [(shifted((reading,), power)[0], power) for power in powers]
        if len(units := facts.text.table_units) == 1 and field_kind(claim.field) == "amount":
            trials += [(shifted((reading,), p - min(units))[0], p) for p in powers if abs(p) == 3]
        if not (claim.is_percent or number.power or claim.noun) and reading[1] < 1:
            trials += [(shifted((reading,), power)[0], power) for power in (6, 9)]
        for scaled, power in [*trials, (reading, 0)]:
            if power and scaled[0] < grain(scaled) * 10:
                span = scaled[0], scaled[0]
            else:
                span = window(scaled, claim.hedge, price=False) if power else (scaled[0],) * 2
            for found, fact in facts.between(*span):
                if fact.role or (power and (found != fact.value or fact.is_percent)):
                    continue
                if claim.owners and fact.owners and claim.owners.isdisjoint(fact.owners):
                    continue
                if is_other_field(claim, fact) or (power and unit_kind(claim.unit) == "time"):
                    continue
                if power and not number.power and any(facts.between(*[10 ** abs(power)] * 2)):
                    continue  # it may be for that many shares
                if power:
                    is_sized = fact.number.power or fact.value != fact.number.value
                    is_wrong = (
                        is_sized
                        or bool(units and claim.field == fact.field and fact.row)
                        or (facts.is_market and "price" not in fact.kinds)
                    )
                else:
                    both = {claim.unit, fact.unit}
                    is_wrong = "bp" in both and claim.is_percent and fact.is_percent
                    is_wrong |= (
                        claim.is_move and claim.fields == fact.fields and len(both - {""}) == 2
                    )
                    is_wrong |= "cent" in both and claim.is_money and fact.is_money
                    is_wrong |= claim.unit == "%" and not fact.unit and is_not_percent(fact, facts)
                    is_wrong &= len(both) == 2
                if is_wrong:
                    return Objection(reasons.missized(claim, fact, facts))
    return None
