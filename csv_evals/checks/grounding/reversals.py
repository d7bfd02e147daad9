"""A fact's value that is told the other way round: a discount as a premium, or the old as the new.

None is certain, since Urals' discount to Brent is Brent's premium to Urals.
"""

from collections.abc import Sequence
from functools import lru_cache

from csv_evals.checks.grounding import reasons
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import Term
from csv_evals.checks.grounding.rulings import Objection
from csv_evals.checks.patterns import lazy

# Each line has the words of one side, and those of the other.
OPPOSITES = (
    (r"premium|преми[яиюе]й?", r"discount|off|дисконт\w*"),
    (r"surplus|профицит\w*", r"deficit|дефицит\w*"),
    (r"profit|прибыл[ьи]", r"loss|убыт(?:ок|ка|ком)"),
    (r"beats?|beating", r"miss(?:e[sd]|ing)?"),
    (r"exports?|экспорт\w*", r"imports?|импорт\w*"),
    (r"upgrade[sd]?", r"downgrade[sd]?"),
    (r"gross|брутто", r"net|нетто"),
    (r"deposits?|пополнени\w+", r"withdrawals?|сняти\w+"),
    (r"minimum|минимальн\w+", r"max|maximum|максимальн\w+"),
)
SIDE = lazy("|".join(f"({words})" for pair in OPPOSITES for words in pair))
WORD = lazy(r"\w+")
AS_NEW = lazy(r"new|now|теперь|нов(?:ый|ая|ое|ые|ую|ой)")


def reversal(claim: Figure, fact: Figure, facts: Facts) -> Objection | None:
    if fact.link == "from" and _is_told_as_new(claim) and (new := _successor(fact, facts)):
        return Objection(reasons.superseded(claim, new), is_sure=False)
    is_an_end = claim.link == "to" and "from" in claim.sentence.cues
    if fact.stage == "previous" and is_an_end and _is_told_as_new(claim) and not claim.moments:
        return Objection(reasons.misplaced(claim, fact, None, facts), is_sure=False)
    ours = _sides(claim.terms)
    theirs = _sides(fact.terms) if ours else {}
    for side, word in ours.items():
        other = side ^ 1
        is_one_sided = other in theirs and other not in _sides(claim.sentence.terms)
        if is_one_sided and (side not in _sides_in(facts) or _nearest_side(fact) == other):
            return Objection(reasons.opposite(claim, word, theirs[other]), is_sure=False)
    return None


def _sides(terms: Sequence[Term]) -> dict[int, str]:
    """A side's number and that of its opposite differ in the last bit."""
    return {side: term.word for term in terms if (side := _side(term.word)) is not None}


def _nearest_side(fact: Figure) -> int | None:
    """Of those just before it, as in "a loss of 5 against a profit of 2"."""
    before = [term for term in fact.terms if term.start < fact.number.start][-3:]
    return next(reversed(_sides(before)), None)


@lru_cache(maxsize=2)
def _sides_in(facts: Facts) -> set[int | None]:
    return set(map(_side, WORD.findall(facts.text.folded)))


@lru_cache(maxsize=50_000)
def _side(word: str) -> int | None:
    match = SIDE.fullmatch(word)
    return match.lastindex - 1 if match and match.lastindex else None


def _is_told_as_new(claim: Figure) -> bool:
    if not claim.sentence.cues.isdisjoint(("condition", "previous", "later")):
        return False
    if claim.link == "to":
        return bool(claim.heading_for) or {"move", "from"} <= claim.sentence.cues
    before = (term for term in claim.terms if term.start < claim.number.start)
    return claim.link in ("", "at", "of") and any(AS_NEW.fullmatch(term.word) for term in before)


def _successor(fact: Figure, facts: Facts) -> Figure | None:
    """The 6 of "to 6 from 5" and of "rose from 5 to 6". "Costs from 5 to 6" is a range."""
    for other in facts.around(fact):
        is_pair = other.sentence is fact.sentence and other.is_percent == fact.is_percent
        is_change = other.number.start < fact.number.start or fact.heading_for or other.heading_for
        if is_pair and other.link == "to" and is_change:
            return other
    return None
