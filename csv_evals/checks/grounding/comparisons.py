"""Two numbers of the input, of which the answer says what their values deny."""

from csv_evals.checks.grounding import reasons
from csv_evals.checks.grounding.clauses import is_break, joins
from csv_evals.checks.grounding.course import Cited
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import Term
from csv_evals.checks.patterns import lazy
from csv_evals.language import tr

SIDES = dict.fromkeys(("above", "higher", "exceeded", "exceeding", "exceeds", "выше", "больше"), 1)
SIDES |= dict.fromkeys(("below", "lower", "beneath", "ниже", "меньше"), -1)
LEADS_ON = (",", "which", "что", "это")
MULTIPLES = dict.fromkeys(("doubled", "halved", "вдвое", "удвоился", "удвоилась", "удвоились"), 2)
MULTIPLES |= dict.fromkeys(("tripled", "втрое", "утроился", "утроилась", "утроились"), 3)
MULTIPLES |= dict.fromkeys(("quadrupled", "вчетверо"), 4)
NEGATION = lazy(r"not|no|t|never|не|нет")
LONGEST_SENTENCE = 100  # words; it is read once for each pair of its numbers
MOST_APART = 2  # times; a number much smaller than the other may be the distance from it
LEEWAY, LEEWAY_IF_MORE = 0.2, 0.6  # of a multiple


def misstated(pair: Cited, facts: Facts) -> str:
    """Why not, or nothing. `pair` are neighbours in one sentence."""
    (first, one), (second, other) = pair
    is_alike = one.unit == other.unit and one.is_move == other.is_move
    if not is_alike or one.working or other.working or min(one.signed, other.signed) <= 0:
        return ""
    if "condition" in first.sentence.cues or len(first.sentence.terms) > LONGEST_SENTENCE:
        return ""
    return _other_side(first, second, one, other) or _other_multiple(first, one, other, facts)


def _other_side(first: Figure, second: Figure, one: Figure, other: Figure) -> str:
    """As in "3.1%, below the 2.9% forecast"."""
    start, end = first.number.end, second.number.start
    between = [term for term in first.sentence.terms if start <= term.start < end]
    places = [at for at, term in enumerate(between) if term.word in SIDES]
    if len(places) != 1 or len(between) - places[0] > 5 or first.side or first.link == "from":
        return ""
    if not all(map(_keeps_subject, between[: places[0]])):
        return ""
    if any(map(is_break, between[places[0] :])):
        return ""
    lower, higher = sorted((one, other), key=lambda fact: fact.value)
    is_denied = (one.value - other.value) * SIDES[between[places[0]].word] < 0
    if is_denied and higher.value < lower.value * MOST_APART:
        return reasons.other_side(second, lower, higher)
    return ""


def _keeps_subject(term: Term) -> bool:
    return term.word in LEADS_ON or (joins(term) and not (term.owners or term.number))


def _other_multiple(claim: Figure, one: Figure, other: Figure, facts: Facts) -> str:
    """As in "tripled to 42 from 21"."""
    terms = claim.sentence.terms
    said = [term.word for term in terms if term.word in MULTIPLES]
    if len(said) != 1 or said[0] in facts.text.words or sum(bool(t.number) for t in terms) != 2:
        return ""
    if any(NEGATION.fullmatch(term.word) for term in terms):
        return ""
    if one.sentence is not other.sentence and (not one.fields or one.fields != other.fields):
        return ""
    lower, higher = sorted((one, other), key=lambda fact: fact.value)
    ratio, multiple = higher.value / lower.value, MULTIPLES[said[0]]
    above = LEEWAY_IF_MORE if "over" in claim.sentence.cues else LEEWAY
    if multiple * (1 - LEEWAY) <= ratio <= multiple * (1 + above):
        return ""
    return tr(
        '"{word}" does not fit {lower} and {higher}',
        word=said[0],
        lower=lower.text,
        higher=higher.text,
    )
