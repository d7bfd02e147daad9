"""Numbers that are wrong by a rule. The weighing can only spare them, by finding a sum."""

from csv_evals.checks.grounding import wording
from csv_evals.checks.grounding.basis import has_material, has_no_basis, is_not_covered
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import field_kind, unit_kind
from csv_evals.checks.grounding.numbers import grain
from csv_evals.checks.grounding.rulings import Objection
from csv_evals.checks.grounding.weighing.meanings import Meanings, Weighed, likeliest, total
from csv_evals.checks.grounding.weighing.slips import is_apart
from csv_evals.checks.grounding.wording import COMPUTING, Placing

# A sum that fits with less luck than these may be, is probably, or is surely what was meant.
ANY_LUCK, LITTLE_LUCK, NO_LUCK = 3, 0.5, 0.02
LEAST_ODDS = 0.3  # of the fact that the rules name, against the one with the claim's value


def is_refuted(meanings: Meanings, fact: Figure, objection: Objection) -> bool:
    """A fact's value, with the wrong sign or unit, or for another owner, field or moment."""
    claim, facts = meanings.setting.claim, meanings.setting.facts
    if not objection.is_sure:
        return False
    if not objection.is_misplaced:
        is_only = claim.value == fact.value and len(meanings.matches) == 1
        least = 0.1 if claim.owner_is_said or claim.value == fact.value else 0.5
        return is_only or claim.is_precise or meanings.probability_of(fact) > least
    may_be_a_sum = meanings.luck < LITTLE_LUCK and meanings.no_fact > 0.5
    if may_be_a_sum or claim.side or not claim.cues.isdisjoint(COMPUTING | {"condition"}):
        return False
    if objection.right:
        return meanings.rival[0] > LEAST_ODDS
    return claim.owners.isdisjoint(facts.vocabulary.owners) and not claim.hedge


def may_be_a_step(meanings: Meanings, unsettled: int) -> bool:
    """Where a bill or a term is being worked out, no rule knows every way to do it."""
    setting, facts = meanings.setting, meanings.setting.facts
    if facts.is_market or not has_material(setting.claim, facts):
        return False
    return facts.asks_for_a_sum or unsettled > 0 or any(e.fact.working for e in setting.neighbours)


def is_invented(meanings: Meanings, placing: Placing) -> bool:
    """A level or quote that the input lacks, or a figure with nothing to come from."""
    claim, facts = meanings.setting.claim, meanings.setting.facts
    is_called_a_level = placing is Placing.LEVEL and bool(claim.field or not claim.hedge)
    if not is_called_a_level and len(facts.amounts) > 1 and wording.is_nearly_a_fact(claim, facts):
        return False
    if placing is Placing.NONE:
        return _is_baseless(meanings)
    if placing is Placing.LEVEL and wording.is_named_level(claim):
        return not (wording.is_worked_out(claim) and meanings.luck < NO_LUCK)
    has_sum = meanings.luck < ANY_LUCK
    if placing is Placing.GUESS:
        # Guessed levels are round, so an odd one may well be worked out.
        is_odd = claim.value > grain(claim.readings[0]) * 1000
        return not (is_odd and has_sum) and not (claim.is_precise and meanings.no_fact > 0.8)
    if has_sum and wording.is_worked_out(claim):
        return False
    if wording.is_near_a_price(claim, facts):
        return not (claim.is_precise and meanings.luck < NO_LUCK and claim.field in ("", "last"))
    # Far from any price it may be an amount, as in "the stop would cost $495".
    is_named = field_kind(claim.field) in ("level", "price") and claim.link not in ("of", "by")
    reads_as_amount = facts.is_market and not is_named and meanings.no_fact > 0.5
    return not reads_as_amount and not (has_sum and claim.is_precise)


def _is_baseless(meanings: Meanings) -> bool:
    setting, claim, facts = meanings.setting, meanings.setting.claim, meanings.setting.facts
    if is_not_covered(claim, facts):
        has_sum = meanings.luck < LITTLE_LUCK and meanings.no_fact > 0.1
        return not has_sum and claim.cues.isdisjoint(COMPUTING)
    is_length = unit_kind(claim.unit) == "time" and not claim.number.in_words
    if len(facts.amounts) > 3 and not (is_length or wording.is_quote(claim, facts)):
        return False  # there is too much that it could come from
    has_sum = meanings.luck < (NO_LUCK if is_length else ANY_LUCK)
    return has_no_basis(claim, facts, bool(setting.operations), has_sum)


def is_replaced(meanings: Meanings) -> bool:
    """As in "within 45 days", where the input says "within 30 days"."""
    setting, claim = meanings.setting, meanings.setting.claim
    if claim.hedge == "about" or claim.number.in_words or meanings.luck < LITTLE_LUCK:
        return False
    if setting.operations or not claim.sentence.cues.isdisjoint(COMPUTING | {"product"}):
        return False
    right = likeliest(meanings.facts)[1]
    if not isinstance(right, Figure) or setting.is_given_elsewhere(right):
        return False
    # The ends of "5-7 days" count as one.
    start = right.number.start
    ends: Weighed = [
        (p, f)
        for p, f in meanings.facts
        if isinstance(f, Figure) and abs(f.number.start - start) < 4
    ]
    if total(ends) < 0.5:
        return False
    measure = claim.unit or claim.noun
    return bool(measure) and measure == (right.unit or right.noun) and is_apart(claim, right)
