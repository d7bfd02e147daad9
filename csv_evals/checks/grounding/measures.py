"""The same amount in another unit: 24 months for two years, 18 kg for 40 lb."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from csv_evals.checks.grounding.claims import Claims
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.implied import computed, written
from csv_evals.checks.grounding.lengths import elapsed, given_lengths, joined
from csv_evals.checks.grounding.lexicon import unit_kind
from csv_evals.checks.grounding.matching import window
from csv_evals.checks.grounding.roles import NO_SENTENCE

DAY = 86_400
SIZES: tuple[dict[str, float], ...] = (
    {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
    | {"month": 30 * DAY, "year": 365 * DAY},
    {"month": 1, "year": 12},
    {"milligram": 0.001, "gram": 1, "kilogram": 1000, "tonne": 1e6}
    | {"ounce": 28.35, "pound": 453.6},
    {"millilitre": 0.001, "litre": 1, "gallon": 3.785},
    {"millimetre": 0.001, "centimetre": 0.01, "metre": 1, "kilometre": 1000}
    | {"inch": 0.0254, "foot": 0.3048, "mile": 1609.3},
    {"MB": 1, "GB": 1000, "TB": 1e6},
)
MOST_OFF = 0.05  # unless it is hedged; "two weeks" is not 12 days


def converted(claim: Figure, claims: Claims) -> Figure | None:
    """A fact of the input, or the time between two of its moments, in the claim's unit."""
    if not claim.unit or claim.is_percent:
        return None
    said = _whole(claim, claims) or claim
    if claim.is_money:
        is_given = said is not claim and any(
            claims.facts.between(said.value - 1e-6, said.value + 1e-6)
        )
        return computed(claim, "result", claim.value, "") if is_given else None
    low, high = window(said.readings[0], claim.hedge, price=False)
    lengths = given_lengths(claims.facts) if said is not claim else []
    same = [(length.value, "") for length in lengths if length.unit == said.unit]
    for value, working in (*same, *_conversions(said.unit, claims.facts)):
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
    if unit_kind(unit) == "time":
        for length in (*given_lengths(facts), *elapsed(facts)):
            if length.sentence is NO_SENTENCE and not length.row:  # not one number of the input
                yield in_unit(length, unit), length.working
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
