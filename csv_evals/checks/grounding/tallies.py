"""Counts of the input's own rows: "four of the five rose", «подешевели все три», a streak."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from csv_evals.checks.grounding.claims import Claims
from csv_evals.checks.grounding.facts import Facts, column_of
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.implied import implied_facts
from csv_evals.checks.grounding.lexicon import Term, find_terms
from csv_evals.checks.grounding.numbers import Number
from csv_evals.checks.grounding.rulings import Ruling, Status
from csv_evals.checks.grounding.spelt_out import PLACE_WORDS
from csv_evals.checks.grounding.text import Text
from csv_evals.checks.patterns import lazy
from csv_evals.language import tr

MOST_ROWS = 31
REACH = 80  # characters of a clause on each side of its count
OUT_OF = lazy(r"(?: \w+)? (?:(?:out )?of(?: the| your| these)?(?: last| past)?|из) ")
ALL = lazy(r"\b(?:all(?: of)?(?: the| your)?|все) $")
CLAUSE_END = lazy(r"[.,;:!?\n—]")
# With one of these, the clause tells of more than which way the rows went.
QUALIFYING = frozenset({"versus", "over", "under", "condition", "difference"})
STREAK_WORDS = frozenset({"straight", "consecutive", "row", "подряд"})
STREAK = lazy(
    rf"\b(?:{'|'.join(PLACE_WORDS.values())}) (?:straight|consecutive|\w+ (?:in a row|подряд))\b"
)
DENIALS = frozenset({"not", "t", "no", "failed", "except", "не", "кроме"})


def miscounted_rows(claims: Claims) -> Iterator[Ruling]:
    """Only a doubt, since bonds fall as their yields rise, and a currency as its pair does."""
    folded = claims.text.folded
    for before, whole in zip([None, *claims.all], claims.all, strict=False):
        start = whole.number.start
        if not _is_count(whole) or whole.value < 2:
            continue
        if before and _is_count(before) and OUT_OF.fullmatch(folded, before.number.end, start):
            part = before
        elif ALL.search(folded, max(start - 16, 0), start):
            part = whole
        else:
            continue
        if not (way := _way_of_clause(claims, part, whole)):
            continue
        counts = [ways.count(way) for ways in _ways(claims.facts) if len(ways) == whole.value]
        if counts and part.value not in counts:
            said = {"count": counts[0], "rows": int(whole.value)}
            if way > 0:
                reason = tr("in the input, {count} of the {rows} went up", **said)
            else:
                reason = tr("in the input, {count} of the {rows} went down", **said)
            yield Ruling(part.number, Status.SUSPECT, reason)


def unfounded_streaks(answer: Text, facts: Facts) -> Iterator[Ruling]:
    """As in "its fourth straight gain", from an input that has one day's data."""
    if STREAK_WORDS.isdisjoint(facts.text.words):
        has_history = len(facts.vocabulary.moments) > 2 or len(facts.amounts) > MOST_ROWS
        for streak in STREAK.finditer(answer.folded):
            span = Number(*streak.span(), ((0, 1),), in_words=True)
            yield Ruling(
                span, Status.UNCHECKED if has_history else Status.UNEXPLAINED, is_given=True
            )


def _is_count(claim: Figure) -> bool:
    is_amount = claim.is_money or claim.is_percent
    return not is_amount and claim.readings[0][1] == 1 and claim.value <= MOST_ROWS


def _way_of_clause(claims: Claims, part: Figure, whole: Figure) -> int:
    """0 unless the clause says plainly that they rose, or that they fell."""
    text, start, end = claims.text, part.number.start, whole.number.end
    lead = CLAUSE_END.split(text.folded[max(start - REACH, 0) : start])[-1]
    tail = CLAUSE_END.split(text.folded[end : end + REACH])[0]
    before = find_terms(text.folded, text.original, start - len(lead), start)
    after = find_terms(text.folded, text.original, end, end + len(tail))
    terms = [*takewhile(_goes_on, reversed(before)), *takewhile(_goes_on, after)]
    if any(t.word in DENIALS or t.word[0].isdigit() or t.meaning.cues & QUALIFYING for t in terms):
        return 0
    ways = {term.meaning.way for term in terms} - {0}
    return ways.pop() if len(ways) == 1 else 0


def _goes_on(term: Term) -> bool:
    return "break" not in term.meaning.cues


@lru_cache(maxsize=2)
def _ways(facts: Facts) -> list[list[int]]:
    """The directions in each set of changes: of many things at one time, or of one over time."""
    sets: dict[object, list[int]] = defaultdict(list)
    for fact in (*facts.amounts[:2000], *implied_facts(facts)):
        if "change" in fact.fields and fact.cues.isdisjoint(("total", "average")):
            column = column_of(fact), fact.heading, bool(fact.working)
            way = (fact.way or 1) if fact.value else 0
            sets[column, "at", fact.moments].append(way)
            if fact.moments:
                sets[column, "of", fact.owners].append(way)
    return list(sets.values())
