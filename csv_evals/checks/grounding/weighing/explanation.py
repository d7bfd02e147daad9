"""Whether a sum explains a claim, and whether it goes the way that the claim says."""

from csv_evals.checks.grounding import objections, reasons, wording
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.implied import computed
from csv_evals.checks.grounding.rulings import Objection
from csv_evals.checks.grounding.weighing.arithmetic import FAMILIES, Sum
from csv_evals.checks.grounding.weighing.derivations import Source, base_of
from csv_evals.checks.grounding.weighing.meanings import FEW_FACTS, Meanings, Weighed, total
from csv_evals.checks.grounding.weighing.setting import Setting, series_of
from csv_evals.checks.grounding.wording import Placing

# How many times less luck than otherwise a sum may rest on.
FOR_A_LEVEL, FOR_A_WORKED_LEVEL, FOR_UNASKED_IN_PROSE = 1000, 5, 30
LEAST_AGAINST_A_FACT = 0.02  # the probability of a sum, where a fact has the claim's digits
SHORT_WORDS = ("short", "sell", "sold", "шорт", "продажа")


def luck_of_sum(meanings: Meanings, placing: Placing) -> float:
    """Levels are what models invent, and prose has numbers about many things: both get less."""
    claim, facts, luck = meanings.setting.claim, meanings.setting.facts, meanings.luck
    operations = meanings.setting.operations
    is_level = placing is Placing.LEVEL and wording.is_named_level(claim)
    is_level |= placing is not Placing.NONE and wording.is_near_a_price(claim, facts)
    implied = (source for _, source in meanings.fitting if isinstance(source, Figure))
    if is_level and not any(claim.field in fact.fields for fact in implied):
        luck *= FOR_A_WORKED_LEVEL if wording.is_worked_out(claim) else FOR_A_LEVEL
    if facts.is_market:
        return luck
    if len(facts.amounts) > FEW_FACTS:
        return luck * (1 / meanings.no_fact if operations else FOR_UNASKED_IN_PROSE)
    is_asked = operations or facts.question or claim.is_precise or claim.is_money
    return luck if is_asked or claim.is_percent else luck * FOR_UNASKED_IN_PROSE


def is_rather_a_fact(meanings: Meanings, refused: list[Figure]) -> bool:
    """Whether it is likelier a fact with the wrong owner, sign or unit, than a sum."""
    as_sum = meanings.no_fact * total(meanings.fitting)
    as_refused = sum(map(meanings.probability_of, refused))
    return bool(refused) and as_sum < max(as_refused, LEAST_AGAINST_A_FACT)


def explain(meanings: Meanings) -> Figure | Objection:
    """The likeliest sum that fits, unless those that go the other way are likelier."""
    right: Weighed = []
    wrong: list[tuple[float, Objection]] = []
    for probability, source in sorted(meanings.fitting, key=lambda each: -each[0])[:8]:
        if objection := _wrong_way(source, meanings.setting):
            wrong.append((probability, objection))
        else:
            right.append((probability, source))
    if sum(probability for probability, _ in wrong) > total(right):
        return wrong[0][1]
    claim, source = meanings.setting.claim, right[0][1]
    fact = as_fact(source, claim)
    if fact is not source:
        fact.text = claim.text  # as a later sum will show it
    return fact


def as_fact(source: Source, claim: Figure) -> Figure:
    """A sum, with what the claim says of it."""
    if isinstance(source, Figure):
        return source
    fields = "+".join(sorted(claim.fields)) or "result"
    is_signed = source.operation in ("sum", "average", "change")
    value = source.value if is_signed else abs(source.value) * (claim.way or 1)
    return computed(
        claim, fields, value, source.working, operands=source.operands, terms=claim.terms
    )


def _wrong_way(source: Source, setting: Setting) -> Objection | None:
    claim, facts = setting.claim, setting.facts
    is_answer = claim.is_bare and facts.question
    if not (claim.side or claim.way) or "condition" in claim.cues or is_answer:
        return None
    if isinstance(source, Sum) and FAMILIES[source.operation] == "sum":
        is_signed = any(each.is_move or each.number.sign for each in source.operands)
        if is_signed and claim.way * source.value < 0:
            return Objection(reasons.other_way(claim, as_fact(source, claim), facts))
        return None
    if isinstance(source, Sum):
        return _wrong_side(source, setting) if FAMILIES[source.operation] == "gap" else None
    if not source.is_move or ("pnl" in source.fields and _may_be_short(setting)):
        return None
    if claim.side and source.operands:
        return _wrong_side(source, setting)
    return objections.wrong_way(claim, source, facts)


def _may_be_short(setting: Setting) -> bool:
    """Such a position gains as the price falls."""
    return not setting.facts.text.words.isdisjoint(SHORT_WORDS)


def _wrong_side(gap: Source, setting: Setting) -> Objection | None:
    """As in "3% above its average", where it is below."""
    claim, (one, other, *size) = setting.claim, gap.operands
    base = base_of(one, other, setting)
    if not base or min(one.way, other.way) < 0:
        return None
    if (size or base.field in ("cost", "entry")) and _may_be_short(setting):
        return None
    if base.stage == "forecast" and not claim.side and "forecast" in claim.sentence.cues:
        return None  # it may be the move that was expected
    moved = other if base is one else one
    if claim.side:
        is_plain = bool(claim.reference & base.fields - moved.fields) or base.stage in claim.cues
        # "February's was 118, which is 24 more than January's."
        said = [each.fact for each in setting.beside if each.step < 0]
        is_plain |= not size and len(said) == 1 and said[0] is moved and not claim.is_percent
        # "24% fewer in June than in May."
        is_plain |= series_of(base) == series_of(moved) and bool(claim.moments & moved.moments)
    else:
        is_plain = "difference" not in claim.cues  # a gap widens whichever way its sides go
    way = claim.side or claim.way
    if not is_plain or (moved.signed - base.signed) * way >= 0:
        return None
    if objections.may_be_inverse(claim, moved, setting.facts):
        return None
    lower, higher = (moved, base) if way > 0 else (base, moved)
    return Objection(reasons.other_side(claim, lower, higher))
