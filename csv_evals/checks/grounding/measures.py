"""The same amount in another unit: 24 months for two years, 18 kg for 40 lb."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from csv_evals.checks.grounding.claims import USUAL_LENGTHS, Claims
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.implied import computed, written
from csv_evals.checks.grounding.lengths import elapsed, given_lengths, joined
from csv_evals.checks.grounding.lexicon import unit_kind
from csv_evals.checks.grounding.matching import window
from csv_evals.checks.grounding.roles import NO_SENTENCE
from csv_evals.checks.patterns import lazy

DAY = 86_400
SIZES: tuple[dict[str, float], ...] = (
    {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
    | {"month": 30 * DAY, "year": 365 * DAY},
    {"month": 1, "year": 12},
    {"microgram": 1e-6, "milligram": 0.001, "gram": 1, "kilogram": 1000, "tonne": 1e6}
    | {"ounce": 28.35, "pound": 453.6},
    {"millilitre": 0.001, "litre": 1, "gallon": 3.785},
    {"millimetre": 0.001, "centimetre": 0.01, "metre": 1, "kilometre": 1000}
    | {"inch": 0.0254, "foot": 0.3048, "mile": 1609.3},
    {"MB": 1, "GB": 1000, "TB": 1e6},
    {"Kbps": 0.001, "Mbps": 1, "Gbps": 1000},
    {"kWh": 1, "MWh": 1000, "GWh": 1e6},
)
NIGHTS = lazy(r"[ -](?:night|ноч)")
MOST_OFF = 0.05  # unless it is hedged; "two weeks" is not 12 days


def converted(claim: Figure, claims: Claims) -> Figure | None:
    """A fact of the input, in the claim's unit."""
    if not claim.unit or claim.is_percent:
        return None
    said, facts = _whole(claim, claims) or claim, claims.facts
    if claim.is_money:
        is_given = said is not claim and any(facts.between(said.value - 1e-6, said.value + 1e-6))
        return computed(claim, "result", claim.value, "") if is_given else None
    # A length that is one number in the claim's unit has been looked up already.
    lengths = (e for e in given_lengths(facts) if said is not claim or e.sentence is NO_SENTENCE)
    same = [(in_unit(length, said.unit), "") for length in lengths]
    return _fitting(claim, said, [*_conversions(said.unit, facts), *same])


def time_between(claim: Figure, claims: Claims) -> Figure | None:
    """The time from one moment of the input to another, if the claim is that."""
    if unit_kind(claim.unit) != "time":
        return None
    said = _whole(claim, claims) or claim
    spans = [(in_unit(span, said.unit), span.working) for span in elapsed(claims.facts)]
    return _fitting(claim, said, spans)


def is_plainly_a_span(claim: Figure, claims: Claims) -> bool:
    """An invented "within 7 days" may well be the time between two dates."""
    if NIGHTS.match(claims.text.folded, claim.number.end) or _whole(claim, claims):
        return True
    return claims.facts.asks_for_a_sum or claim.value not in USUAL_LENGTHS


def _fitting(claim: Figure, said: Figure, values: list[tuple[float, str]]) -> Figure | None:
    """`said` is the claim, or the whole of which it is a part."""
    low, high = window(said.readings[0], claim.hedge, price=False)
    for value, working in values:
        if low <= value <= high and (claim.hedge or abs(value - said.value) <= value * MOST_OFF):
            return computed(claim, "result", claim.value, working if said is claim else "")
    return None


def in_unit(figure: Figure, unit: str) -> float:
    """0 if it cannot be given in that unit."""
    tables = [sizes for sizes in SIZES if unit in sizes and figure.unit in sizes]
    return figure.value * tables[-1][figure.unit] / tables[-1][unit] if tables else 0


def _whole(claim: Figure, claims: Claims) -> Figure | None:
    """Of which the claim is a part, as in "2 hours 14 minutes"."""
    at = bisect_left(claims.all, claim.number.start, key=lambda each: each.number.start)
    pairs = pairwise(claims.all[max(at - 1, 0) : at + 2])
    return next(filter(None, (joined(*pair, claims.text) for pair in pairs)), None)


def _conversions(unit: str, facts: Facts) -> Iterator[tuple[float, str]]:
    given = [(f.signed, f.unit, f.text) for f in facts.all[:500] if f.unit and f.unit != unit]
    for value, its_unit, text in given:
        if unit == "celsius" and its_unit in ("fahrenheit", "degree"):
            yield abs(value - 32) / 1.8, f"({text} − 32) / 1.8"
        elif unit == "fahrenheit" and its_unit in ("celsius", "degree"):
            yield abs(value * 1.8 + 32), f"{text} × 1.8 + 32"
        for sizes in SIZES:
            if unit in sizes and its_unit in sizes:
                ratio = sizes[its_unit] / sizes[unit]
                sign, factor = ("×", ratio) if ratio >= 1 else ("/", 1 / ratio)
                yield value * ratio, f"{text} {sign} {written(factor, text)}"
