"""The distance to a round mark: "$150 short of $10,000", «до 3 000 осталось 42 пункта»."""

from collections.abc import Sequence

from csv_evals.checks.grounding import matching
from csv_evals.checks.grounding.claims import Claims
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.implied import computed, operand
from csv_evals.checks.grounding.lexicon import field_kind
from csv_evals.checks.patterns import lazy

MOST_DIGITS = 2  # before the zeros of a mark
MOST_AWAY = 1.5  # times the value that is measured from it
REACH = 40  # characters on each side of the two numbers
DISTANCE = lazy(
    r"\b(?:short|shy|away|another|to go|left|needs?|mark|milestone|under|over|past|above|below)\b"
    r"|хвата|оста[лею]|отметк|рубеж|не дотя|отделя|не дош|\b(?:меньше|больше|выше|ниже|превы)"
)
FORECAST = lazy(r"\b(?:could|may|might|should|expect\w*|likely|может|могут|ожида\w+|ждем)\b")


def is_a_mark(claim: Figure) -> bool:
    """A stop or a target is the answer's own invention, however round."""
    value, step = claim.readings[0]
    digits = f"{value:f}".replace(".", "").strip("0")
    is_round = round(value / step) % 10 == 0 or step > 1
    is_named = any(field_kind(field) == "level" and field != "level" for field in claim.fields)
    return is_round and 0 < len(digits) <= MOST_DIGITS and not (is_named or claim.role)


def distance_to(mark: Figure, gap: Figure, said: Sequence[Figure], claims: Claims) -> Figure | None:
    """The sum that gives `gap`. `said` has the facts that the answer gives, the nearest first."""
    start, end = sorted((mark.number.start, gap.number.start))
    words = claims.text.folded[max(start - REACH, mark.sentence.start) : end + REACH]
    if gap.sentence is not mark.sentence or not DISTANCE.search(words) or FORECAST.search(words):
        return None
    reach = mark.value / MOST_AWAY, mark.value * MOST_AWAY
    near = [fact for fact in said if reach[0] <= fact.value <= reach[1]]
    near = near or [fact for _, fact in claims.facts.between(*reach) if _is_current(fact)]
    low, high = matching.window(gap.readings[0], gap.hedge, price=False)
    for fact in near:
        is_another = mark.owners and fact.owners and mark.owners.isdisjoint(fact.owners)
        if is_another or fact.is_percent != mark.is_percent:
            continue
        ends = (mark, fact) if mark.value > fact.value else (fact, mark)
        distance, working = abs(mark.value - fact.value), " − ".join(map(operand, ends))
        if gap.is_percent and not mark.is_percent:
            distance, working = distance / fact.value * 100, f"({working}) / {operand(fact)}"
        if distance and low <= distance <= high and _is_right_side(gap, fact, mark):
            return computed(gap, "result", distance, working, operands=(fact,))
    return None


def _is_current(fact: Figure) -> bool:
    is_other_price = fact.field in ("open", "high", "low") or "level" in fact.kinds
    return not is_other_price and fact.stage in ("", "latest")


def _is_right_side(gap: Figure, fact: Figure, mark: Figure) -> bool:
    """In "$150 below $10,000", the fact must be the lower."""
    is_first = gap.number.start < mark.number.start
    return not is_first or gap.side * (fact.value - mark.value) >= 0
