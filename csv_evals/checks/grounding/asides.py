"""Small counts, lengths and hours in words. They claim nothing if the input is long enough."""

from collections.abc import Iterator

from csv_evals.checks.grounding.basis import has_moments, may_be_converted
from csv_evals.checks.grounding.claims import Claims
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lengths import given_lengths
from csv_evals.checks.grounding.lexicon import unit_kind
from csv_evals.checks.grounding.measures import converted, in_unit
from csv_evals.checks.grounding.numbers import Number
from csv_evals.checks.grounding.text import Text
from csv_evals.checks.patterns import lazy

SHORT_INPUT = 600  # characters
MOST_COUNTED = 31
LIST_JOINT = lazy(r"[,;]| and | и ")
PHRASE = lazy(
    r"(?P<always>(?<![\d/])24/7(?![\d/]))|\b(?P<half_a_year>полу?года)\b"
    r"|\b(?:until|till|by|at|до|в) "
    r"(?:(?P<noon>noon|полудня|полдень)|(?P<midnight>midnight|полуночи|полночь))\b"
)
# A quick test for PHRASE.
PHRASE_WORDS = {"полгода", "полугода", "noon", "полудня", "полдень"}
PHRASE_WORDS |= {"midnight", "полуночи", "полночь"}
ALWAYS = lazy(
    r"24 ?[/xх×] ?7|24[ -]?[hч]|round[ -]the[ -]clock|any ?time|always|crypto"
    r"|круглосуточ|любое время|крипт"
)


def is_unfounded_aside(claim: Figure, claims: Claims) -> bool:
    """As in "up to five attempts" and "a six-week high", from an input of a line or two."""
    facts, (value, step) = claims.facts, claim.readings[0]
    if claim.role not in ("", "count", "ordinal") or value < 2 or step != 1:
        return False
    if len(facts.text.original) > SHORT_INPUT or any(facts.between(value, value)):
        return False
    if claims.is_implied(claim, facts) or converted(claim, claims) or claim.field:
        return False
    if unit_kind(claim.unit) in ("time", "bar") or claim.role == "ordinal":
        is_horizon = not claim.sentence.cues.isdisjoint(("condition", "later")) or value == 24
        return not (is_horizon or has_moments(facts) or may_be_converted(claim, facts))
    if "own count" in claim.sentence.cues or (claim.unit == "times" and len(facts.amounts) > 1):
        return False
    lines = facts.text.folded.splitlines()
    listed = max((len(LIST_JOINT.split(line)) for line in lines), default=0)
    return value > max(len(facts.amounts), len(lines) - 1, listed, len(facts.text.dates))


def may_be_miscounted(claim: Figure, facts: Facts) -> bool:
    """As in "two members dissented", but not "three takeaways" or `RSI(14)`."""
    value, step = claim.readings[0]
    if claim.role not in ("", "count", "ordinal") or step != 1 or not 2 <= value <= MOST_COUNTED:
        return False
    if not claim.sentence.cues.isdisjoint(("own count", "threshold")):
        return False
    return claim.number.in_words or not any(facts.between(value, value))


def unfounded_phrases(answer: Text, facts: Facts) -> Iterator[Number]:
    if facts.is_market or len(facts.text.original) > SHORT_INPUT:
        return
    months = {in_unit(length, "month") for length in given_lengths(facts)}
    is_founded = {
        "always": ALWAYS.search(facts.text.folded),
        "noon": (12, 0) in facts.clocks or any(facts.between(12, 12)),
        "midnight": (0, 0) in facts.clocks or (23, 59) in facts.clocks,
        "half_a_year": any(5.5 < count < 6.5 for count in months) or has_moments(facts),
    }
    for phrase in PHRASE.finditer(answer.folded):
        if not is_founded[kind := str(phrase.lastgroup)]:
            yield Number(*phrase.span(kind), ((0, 1),), in_words=True)
