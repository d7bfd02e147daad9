"""How likely a number is to be wrong, once no fact or sum plainly supports it."""

import math
from collections.abc import Iterator

from csv_evals.checks.grounding import reasons, wording
from csv_evals.checks.grounding.basis import has_no_basis, is_not_covered
from csv_evals.checks.grounding.definitions import other_result
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.rulings import Objection
from csv_evals.checks.grounding.weighing import keywords, plain, slips
from csv_evals.checks.grounding.weighing.clues import unit_class
from csv_evals.checks.grounding.weighing.derivations import Source
from csv_evals.checks.grounding.weighing.explanation import as_fact
from csv_evals.checks.grounding.weighing.meanings import NEAR, Meanings, width
from csv_evals.checks.grounding.weighing.points import Clues, points, steps_below
from csv_evals.checks.grounding.weighing.setting import place_of, series_of
from csv_evals.checks.grounding.wording import Placing
from csv_evals.records import Record

PROBABILITIES = (0.003, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 0.93)
ODDS = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000)
# How sure we must be of the right value to name it. For a level there is seldom one.
LEAST_TO_NAME, LEAST_TO_NAME_FOR_A_LEVEL = 0.3, 0.8
CERTAIN = 0.97  # above this probability, a failure is not put to a judge
EVEN = 0.5
MISCOUNTED = "not as it is defined"


class Doubt(Record, frozen=True):
    clues: Clues
    reason: str  # if there is more to say than that the input lacks the number
    is_plain: bool  # it is wrong by a rule, whatever its points
    is_misplaced: bool = False  # the value is right for another owner, field or moment

    @property
    def by_points(self) -> float:
        return 1 / (1 + math.exp(-points(self.clues)))

    @property
    def probability(self) -> float:
        return 1 if self.is_plain else self.by_points


def is_final(doubt: Doubt | None, is_given: bool, is_followed: bool) -> bool:
    """Whether a failure is final. `is_followed` if no other number of the answer is in doubt.

    A rule alone is not enough where the points disagree with it, or where the answer works things
    out in ways that the rules cannot follow. A wrong sign or unit is plain in any answer.
    """
    if doubt is None:
        return is_followed or is_given
    probability = doubt.by_points
    if probability > CERTAIN:
        return True
    if not doubt.is_plain:
        return False
    if is_given:
        return not doubt.is_misplaced or probability > EVEN
    return is_followed and probability > EVEN


def of_given(
    meanings: Meanings, fact: Figure, objection: Objection | None, unsettled: int
) -> Doubt:
    """For a value that the input has. `objection` is that of the rules to its being `fact`."""
    setting, claim = meanings.setting, meanings.setting.claim
    odds, right = meanings.rival
    clues = ["given", *_of_claim(meanings, unsettled), *_of_match(meanings, fact)]
    clues += steps_below(odds, ODDS, "odds")
    reason = objection.reason if objection else ""
    if objection:
        clues += _of_objection(meanings, fact, objection)
    if right:
        clues += _of_rival(right, meanings)
        if place_of(right) == place_of(fact):
            clues.append("one row")
        elif series_of(right) == series_of(fact):
            clues.append("one column")
        small, large = sorted((right.value, fact.value))
        clues += steps_below(large / (small or 1), (1.3, 4, 30), "apart")
        if not objection or (objection.is_misplaced and not objection.is_sure):
            reason = reasons.misplaced(claim, fact, right, setting.facts)
    is_plain = objection is not None and plain.is_refuted(meanings, fact, objection)
    return Doubt(tuple(clues), reason, is_plain, objection is not None and objection.is_misplaced)


def _of_match(meanings: Meanings, fact: Figure) -> Iterator[str]:
    claim = meanings.setting.claim
    if meanings.setting.is_given_elsewhere(fact):
        yield "given twice"
    if claim.value != fact.value:
        yield "rounded"
    if fact.row:
        yield "in a table"
    if len(meanings.matches) > 1:
        yield "in the input twice"
    if claim.is_move and not fact.is_move and claim.is_precise:
        yield "a move, with the value of no move"


def _of_objection(meanings: Meanings, fact: Figure, objection: Objection) -> Iterator[str]:
    claim = meanings.setting.claim
    what = "misplaced" if objection.is_misplaced else "sign or unit"
    yield f"{what}, {'sure' if objection.is_sure else 'unsure'}"
    if claim.is_precise and claim.value == fact.value:
        yield f"{what}, and precise"
    if not objection.is_misplaced:
        yield from steps_below(meanings.probability_of(fact), (0.01, 0.1, 0.5), "its own fact")
    if objection.right and objection.right is meanings.rival[1]:
        yield "the rules name the same rival"


def of_absent(meanings: Meanings, placing: Placing, unsettled: int) -> Doubt:
    """For a value that the input lacks."""
    claim, facts = meanings.setting.claim, meanings.setting.facts
    clues = ["absent", *_of_claim(meanings, unsettled), *_of_wording(meanings, placing)]
    sayings = [(0.0, "")]  # each reason, after how sure it is
    is_level = placing in (Placing.LEVEL, Placing.GUESS)

    probability, right = slips.other_scale(meanings)
    # Some sum or other is ten times any number.
    if right and ((is_usual := slips.is_usual_scale(claim, right)) or not right.working):
        odds = probability / width(meanings.windows[0])
        clues += steps_below(odds, (0.3, 3, 30), "another scale")
        clues += steps_below(probability, (0.03, 0.3), "at another scale, a meaning")
        if is_usual and odds > 1:
            clues.append("a usual slip of scale")
        reason = reasons.missized(claim, as_fact(right, claim), facts)
        sayings.append((min(odds / 5, 1) * (1 if is_usual else 0.5), reason))

    probability, right = slips.other_value(meanings)
    if right:
        clues += steps_below(probability, PROBABILITIES, "a rival")
        clues += _of_rival(right, meanings) if probability > 0.1 else ()
        if not claim.value / NEAR < abs(right.value) < claim.value * NEAR:
            clues.append("the rival is far")
        # A made-up stop is not a mistaken last price.
        if not is_level or (isinstance(right, Figure) and claim.field in right.fields):
            sayings.append((probability, _right_value(right, meanings)))

    probability, right = slips.look_alike(meanings)
    if right:
        clues += steps_below(probability, PROBABILITIES, "a look-alike")
        sayings.append((min(probability * 3, 0.95), _right_value(right, meanings)))

    cited = [(each.claim, each.fact) for each in meanings.setting.beside]
    if miscounted := other_result(claim, cited, facts, meanings.luck < plain.ANY_LUCK):
        clues.append(MISCOUNTED)
        sayings.append((0.9, miscounted.reason))

    sureness, reason = max(sayings)
    is_named = sureness > (LEAST_TO_NAME_FOR_A_LEVEL if is_level else LEAST_TO_NAME)
    is_plain = plain.is_invented(meanings, placing) or plain.is_replaced(meanings)
    is_plain &= not plain.may_be_a_step(meanings, unsettled)
    is_plain |= bool(miscounted) and meanings.luck > plain.LITTLE_LUCK
    return Doubt(tuple(clues), reason if is_named else "", is_plain)


def _right_value(right: Source, meanings: Meanings) -> str:
    claim = meanings.setting.claim
    say = reasons.miscounted if right.working else reasons.absent
    return say(claim, as_fact(right, claim), meanings.setting.facts)


def _of_claim(meanings: Meanings, unsettled: int) -> Iterator[str]:
    """`unsettled` counts the answer's other numbers that the rules cannot follow."""
    claim, facts = meanings.setting.claim, meanings.setting.facts
    yield from steps_below(unsettled, (0, 1, 3), "other unsettled numbers")
    yield from steps_below(meanings.no_fact, (0.03, 0.2, 0.6, 0.9), "a sum is meant")
    yield from steps_below(1 / meanings.luck, (0.003, 0.03, 0.3, 1, 3, 30), "a sum fits")
    yield f"in {unit_class(claim)}"
    yield "precise" if claim.is_precise else "short"
    if claim.hedge:
        yield "a bound" if claim.is_bound else "hedged"
    if claim.number.in_words:
        yield "in words"
    if "condition" in claim.cues:
        yield "under a condition"
    if not claim.cues.isdisjoint(wording.COMPUTING):
        yield "said to be computed"
    if claim.is_bare and facts.question:
        yield "answers a question"
    if not facts.is_market:
        yield "outside markets"
    if facts.asks_for_a_sum:
        yield "a sum is asked for"


def _of_rival(right: Source, meanings: Meanings) -> Iterator[str]:
    if right.working or not isinstance(right, Figure):
        yield "the rival is a sum"
        return
    if meanings.setting.is_given_elsewhere(right):
        yield "the rival is given elsewhere"
    if not (right.fields or right.row):
        yield "the rival has no field"


def _of_wording(meanings: Meanings, placing: Placing) -> Iterator[str]:
    setting = meanings.setting
    claim, facts = setting.claim, setting.facts
    if placing is not Placing.NONE:
        yield f"a {placing.name.lower()}"
        yield "near a price" if wording.is_near_a_price(claim, facts) else "far from any price"
        if wording.is_worked_out(claim):
            yield "in a sentence that works it out"
    elif is_not_covered(claim, facts):
        yield "of a kind that the input lacks"
    elif has_no_basis(claim, facts, bool(setting.operations), meanings.luck < plain.ANY_LUCK):
        yield "nothing to compute it from"
    if wording.is_nearly_a_fact(claim, facts):
        yield "nearly a fact"
    if not setting.operations:
        yield "no word calls for a sum"
    yield from steps_below(keywords.count_new(claim, facts), (0, 1, 2), "new words")
    if setting.siblings:
        yield f"its sibling is {'computed' if setting.siblings[0].working else 'copied'}"
