"""Whether a price went the way that a claim says, by as much as it says."""

from math import isclose

from msgspec.structs import replace

from csv_evals.checks.grounding import matching, objections, reasons
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure, Sentence
from csv_evals.checks.grounding.implied import implied_facts, moves, operand
from csv_evals.checks.grounding.rulings import Objection

Cited = list[tuple[Figure, Figure]]  # a sentence's claims, each with the fact that supports it

OTHER_MOVES = frozenset({"from", "versus", "later"})  # cues that a sentence tells of several


def plain_move(claim: Figure, facts: Facts) -> Figure | None:
    """The commonest sum, "up 2.71", where its owner has only one move for it to be."""
    if not claim.is_move or claim.reference or len(facts.vocabulary.moments) > 2:
        return None
    like = claim.owners or frozenset(facts.vocabulary.owners), claim.fields, claim.is_percent
    found = [f for f in implied_facts(facts) if (f.owners, f.fields, f.is_percent) == like]
    if len(found) != 1 or found[0].way != claim.way:
        return None
    low, high = matching.window(claim.readings[0], claim.hedge, price=False)
    move = found[0]
    # A short number falls within a rounding by luck, so it must be exact.
    fits = low <= move.value <= high if claim.is_precise else isclose(move.value, claim.value)
    if not fits:
        return None
    if move.way < 0 and not move.is_percent and len(move.operands) == 2:
        new, old = map(operand, move.operands)
        return replace(move, working=f"{old} − {new}")  # as "fell $57" has no sign
    return move


def from_and_to(cited: Cited) -> tuple[Figure, Figure] | None:
    """The facts of "from 5 to 6", in that order."""
    olds = [pair for pair in cited if pair[0].link == "from"]
    news = [pair for pair in cited if pair[0].link == "to"]
    if len(olds) != 1 or len(news) != 1:
        return None
    (old_claim, old), (new_claim, new) = olds[0], news[0]
    start, end = sorted((old_claim.number.start, new_claim.number.start))
    is_pair = old_claim.owners == new_claim.owners and old.is_percent == new.is_percent
    is_pair &= all(term.word not in ("after", "после") for term in old_claim.terms)  # another move
    is_pair &= not any(start < each.number.start < end and not each.is_move for each, _ in cited)
    return (old, new) if is_pair else None


def _own_move(fact: Figure, facts: Facts) -> Figure | None:
    """The move that the input tells of with it: "to 6 from 5", `6, prior 5` or `6 (+1)`."""
    if fact.row or fact.is_move or fact.stage in ("previous", "forecast"):
        return None
    found = []
    for other in facts.around(fact):
        if other is fact or other.sentence is not fact.sentence:
            continue
        is_after = other.number.start > fact.number.start
        if other.is_move and other.period in ("", "day") and not other.stage:
            joint = facts.text.folded[fact.number.end : other.number.start].strip()
            if joint == "(" if is_after else fact.heading_for == other.way:
                found.append(other)
        elif other.is_percent == fact.is_percent and fact.value / 3 < other.value < fact.value * 3:
            is_start = (fact.link, other.link) == ("to", "from")
            if is_start or (other.stage == "previous" and is_after):
                found.append(next(moves(fact, other)))
    return found[0] if len(found) == 1 else None


def wrong_course(claim: Figure, fact: Figure, cited: Cited, facts: Facts) -> Objection | None:
    """As in "eased to 19.6 from 16.9", and "rose to 128" on a day when it fell."""
    if "condition" in claim.cues or fact.way < 0:
        return None
    if objections.may_be_inverse(claim, replace(fact, sentence=Sentence()), facts):
        return None
    if ends := from_and_to(cited):
        old, new = ends
        change = next(moves(new, old))
        is_wrong = change.signed * claim.heading_for < 0
        return Objection(reasons.other_course(new, change, facts)) if is_wrong else None
    said = claim.sentence
    move = _own_move(fact, facts) if said.cues.isdisjoint(OTHER_MOVES) else None
    if move and move.way * claim.heading_for < 0:
        return Objection(reasons.other_course(claim, move, facts))
    # With anything more to the sentence, it may be a move within the day.
    if len(cited) > 1 or len(said.words) > 3 or said.fields - {"price", "last", "close"}:
        return None
    if fact.field not in ("last", "close") or said.cues & {*OTHER_MOVES, "break"}:
        return None
    place = fact.owners, fact.moments, frozenset({"change"})
    known = (*facts.amounts[:500], *implied_facts(facts))
    changes = [each for each in known if (each.owners, each.moments, each.fields) == place]
    if not changes or any(change.way * claim.heading_for >= 0 for change in changes):
        return None
    return Objection(reasons.other_course(claim, changes[0], facts))
