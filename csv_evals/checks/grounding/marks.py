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
REACH = 30  # characters on each side of the two numbers
# Only these wordings measure to a mark. In any other it is a quote or a forecast, and so invented.
WORDS = r"[^\w,;:]*(?:[^\W\d]+[^\w,;:]+){0,3}"
SIDE = r"short of|shy of|away from|below|under|above|over|past|выше|ниже|меньше|больше"
LACKING = r"не хватает|не хватило|осталось|остается|не дотя\w+"
MEASURING = lazy(
    rf"GAP{WORDS}(?:{SIDE})(?: the| отметки| рубежа)? MARK"
    rf"|\b(?:needs?|{LACKING}){WORDS}GAP{WORDS}(?:to|до){WORDS}MARK"
    rf"|\bдо{WORDS}MARK{WORDS}(?:{LACKING}){WORDS}GAP"
    rf"|MARK mark is{WORDS}GAP{WORDS}away"
)
FORECAST = lazy(r"\b(?:will|could|may|might|should|expect\w*|likely|может|могут|ожида\w+|ждем)\b")


def is_a_mark(claim: Figure) -> bool:
    """A stop or a target is the answer's own invention, however round."""
    value, step = claim.readings[0]
    digits = f"{value:f}".replace(".", "").strip("0")
    is_round = round(value / step) % 10 == 0 or step > 1
    is_named = any(field_kind(field) == "level" and field != "level" for field in claim.fields)
    return is_round and 0 < len(digits) <= MOST_DIGITS and not (is_named or claim.role)


def distance_to(mark: Figure, gap: Figure, said: Sequence[Figure], claims: Claims) -> Figure | None:
    """The sum that gives `gap`. `said` has the facts that the answer gives, the nearest first."""
    if gap.sentence is not mark.sentence or not _is_measured(mark, gap, claims.text.folded):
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


def _is_measured(mark: Figure, gap: Figure, folded: str) -> bool:
    is_first = mark.number.start < gap.number.start
    first, last = (mark.number, gap.number) if is_first else (gap.number, mark.number)
    before = folded[max(first.start - REACH, mark.sentence.start) : first.start]
    between, after = folded[first.end : last.start], folded[last.end : last.end + REACH]
    words = before + (f"MARK{between}GAP" if is_first else f"GAP{between}MARK") + after
    return len(between) < 2 * REACH and bool(MEASURING.search(words)) and not FORECAST.search(words)


def _is_current(fact: Figure) -> bool:
    is_other_price = fact.field in ("open", "high", "low") or "level" in fact.kinds
    return not is_other_price and fact.stage in ("", "latest")


def _is_right_side(gap: Figure, fact: Figure, mark: Figure) -> bool:
    """In "$150 below $10,000", the fact must be the lower."""
    is_first = gap.number.start < mark.number.start
    return not is_first or gap.side * (fact.value - mark.value) >= 0
