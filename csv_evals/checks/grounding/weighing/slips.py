"""What a wrong number was meant to be. Each finder gives the likeliest, after its probability."""

import math

from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.numbers import grain
from csv_evals.checks.grounding.weighing.derivations import Source
from csv_evals.checks.grounding.weighing.meanings import IN_VIEW, Meanings, Weighed, likeliest

Found = tuple[float, Source | None]

SMALL_POWERS, LARGE_POWERS = (-3, -2, -1, 1, 2), (-9, -6, 3, 6, 9)


def other_scale(meanings: Meanings) -> Found:
    """Million for billion, per cent for basis points, pounds for pence, a lost zero."""
    powers = SMALL_POWERS + (() if meanings.setting.claim.is_percent else LARGE_POWERS)
    windows = [
        (low * 10.0**power, high * 10.0**power)
        for power in powers
        for low, high in meanings.windows[:2]
    ]
    return likeliest(meanings.elsewhere(windows))


def is_usual_scale(claim: Figure, right: Source) -> bool:
    """Whether one wrong word, such as "million" or "cents", makes the difference."""
    if not (claim.value and right.value):
        return False
    power = abs(round(math.log10(abs(right.value) / claim.value)))
    if claim.number.power:
        return power in (0, 3, 6)  # 0 in a table whose unit is in its caption
    return power == 2 and (claim.is_percent or claim.is_money)


def other_value(meanings: Meanings) -> Found:
    return likeliest(_rivals(meanings))


def look_alike(meanings: Meanings) -> Found:
    """One digit differs, or two have changed places."""
    claim = meanings.setting.claim
    return likeliest(each for each in _rivals(meanings) if _looks_alike(claim, each[1].value))


def _rivals(meanings: Meanings) -> Weighed:
    return [each for each in meanings.near(IN_VIEW) if is_apart(meanings.setting.claim, each[1])]


def is_apart(claim: Figure, rival: Source) -> bool:
    """By more than cutting it short, or rounding it twice, would explain."""
    leeway = min(grain(claim.readings[0]) * (1.5 if claim.hedge else 1), claim.value / 20)
    if rival.working:  # it may be worked from an operand with more digits than the answer shows
        leeway = max(leeway, claim.value * 1e-4)
    return abs(abs(rival.value) - claim.value) > leeway + rival.slack


def _looks_alike(claim: Figure, value: float) -> bool:
    step = claim.readings[0][1]
    said, right = (f"{abs(each) / step:.0f}" for each in (claim.value, value))
    if len(said) != len(right) or len(said) < 2:
        return False
    is_one_off = sum(a != b for a, b in zip(said, right, strict=True)) == 1
    return (is_one_off and len(said.rstrip("0")) > 2) or sorted(said) == sorted(right)
