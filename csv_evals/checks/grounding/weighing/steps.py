"""A loose search for a sum. It is too lucky to clear a number, but it spares one from failing."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, permutations

from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import unit_kind
from csv_evals.checks.grounding.measures import in_unit
from csv_evals.checks.grounding.numbers import grain
from csv_evals.checks.patterns import lazy

MOST_OPERANDS = 14
MOST_FOR_TWO_STEPS = 9
DEPOSIT = ("deposit", "залог", "депозит")
FIRST_IS_FREE = lazy(r"\b(?:first|перв\w+) \w+ (?:is |[—–-] )?(?:free|бесплат)")
ODD_PRICE = 1000  # times its last digit that is no zero; a guessed level is rounder


def may_follow(claim: Figure, given: Sequence[Figure], said: Sequence[Figure]) -> bool:
    """`given` are the input's numbers, and `said` those of the answer that are not known wrong."""
    operands = list({(e.value, e.unit): e for e in (*said, *given) if e.value}.values())
    if len(operands) > MOST_OPERANDS:
        return False
    value, step = claim.readings[0]
    results = (
        _percentages(given, operands) if claim.is_percent else _amounts(claim, given, operands)
    )
    return any(abs(abs(result) - value) <= min(step / 2, value / 200) for result in results)


def may_be_a_bill(claim: Figure, facts: Facts) -> bool:
    """One with a count that no number gives: rent with a deposit, or a free first hour."""
    words, given = facts.text.words, facts.amounts[:MOST_OPERANDS]
    counts = [2.0, 3.0] if any(word.startswith(DEPOSIT) for word in words) else []
    if FIRST_IS_FREE.search(facts.text.folded):
        counts += [each.value - 1 for each in given if _is_count(each)]
    return any(claim.value == each.value * n for each in given if each.is_money for n in counts)


def may_be_scaled(claim: Figure, refused: Sequence[Figure], facts: Facts) -> bool:
    """From "300 g of rice and 600 ml of stock", 600 g may be twice the rice, and not the stock."""
    if facts.is_market or not refused or unit_kind(claim.unit) != "mass":
        return False
    if any(fact.unit == claim.unit for fact in refused):
        return False
    alike = (each.value for each in facts.amounts[:MOST_OPERANDS] if each.unit == claim.unit)
    return any(claim.value in (value / 2, value * 2, value * 3) for value in alike)


def may_be_a_price(claim: Figure, given: Sequence[Figure]) -> bool:
    """An odd price may be a stop some per cent away, or the average of a few purchases."""
    value, step = claim.readings[0]
    if value < grain((value, step)) * ODD_PRICE or len(given) > MOST_FOR_TWO_STEPS:
        return False
    prices = [each for each in given if value / 2 < each.value < value * 2 and not each.is_percent]
    rates = [each.value / 100 for each in given if each.is_percent and not each.is_move]
    results = [e.value * (1 + way * rate) for e in prices for rate in rates for way in (1, -1)]
    lots = [(a.value, b.value) for a, b in pairwise(given) if _is_count(a) and b in prices]
    lots = [(size, price) for size, price in lots if not value / 2 < size < value * 2]
    if len(lots) > 1 and (held := sum(size for size, _ in lots)):
        results.append(sum(size * price for size, price in lots) / held)
    return any(abs(result - value) <= step / 2 for result in results)


def _percentages(given: Sequence[Figure], operands: list[Figure]) -> Iterator[float]:
    parts = [each.value for each in given if not each.is_percent and each.value]
    yield from (part / sum(parts) * 100 for part in parts)
    yield from (100 - each.value for each in given if each.is_percent and not each.number.sign)
    for one, other in permutations(operands, 2):
        if one.is_percent and other.is_percent:
            yield from (one.value + other.value, one.value - other.value)
        elif not (one.is_percent or other.is_percent) and _are_alike(one, other):
            yield one.value / other.value * 100
            yield (one.value / other.value - 1) * 100


def _are_alike(one: Figure, other: Figure) -> bool:
    return not (one.unit and other.unit) or one.unit == other.unit


def _amounts(claim: Figure, given: Sequence[Figure], operands: list[Figure]) -> Iterator[float]:
    alike = [value for each in operands if (value := _in_unit_of(claim, each))]
    for one, other in combinations(alike, 2):
        yield from (one + other, one - other)
    yield from _totals(claim, given)
    if not claim.is_money:  # how many times one goes into another
        pairs = permutations(given, 2)
        ratios = [a.value / b.value for a, b in pairs if b.value and _are_alike(a, b)]
        yield from ratios
        if not claim.unit:  # one cannot buy part of a roll
            yield from (math.ceil(ratio) for ratio in ratios if 2 < ratio < 1e9)
    # Any short term, such as 10 days, is some product.
    products = (
        list(_products(claim, operands))
        if claim.is_money or claim.value > 31 or claim.value % 1
        else []
    )
    yield from products
    if claim.is_precise and len(operands) <= MOST_FOR_TWO_STEPS:
        yield from (
            product + way * value for product in products for value in alike for way in (1, -1)
        )
        for one, other, third in permutations(alike, 3):
            yield from (one + other + third, one + other - third, one - other - third)
        counts = [each.value for each in operands if _is_count(each)]
        yield from (product * count for product in products for count in counts)


def _in_unit_of(claim: Figure, figure: Figure) -> float:
    """0 if it cannot be added to the claim."""
    if figure.is_percent:
        return 0
    if _are_alike(claim, figure) or (claim.is_money and figure.unit == "cent"):
        return figure.value
    return in_unit(figure, claim.unit)


def _totals(claim: Figure, given: Sequence[Figure]) -> Iterator[float]:
    """Of three or more that the input lists one after another."""
    values = [_in_unit_of(claim, each) for each in given]
    for start, end in combinations(range(len(values) + 1), 2):
        if end - start > 2 and all(values[start:end]):
            yield sum(values[start:end])


def _is_count(figure: Figure) -> bool:
    return not (figure.is_money or figure.is_percent) and figure.value != 1


def _products(claim: Figure, operands: list[Figure]) -> Iterator[float]:
    for amount, factor in permutations(operands, 2):
        value = _in_unit_of(claim, amount)
        if value and factor.is_percent:
            part = value * factor.value / 100
            yield from (part, value + part, value - part, value / factor.value * 100)
        elif value and _is_count(factor):
            yield from (value * factor.value, value / factor.value)
