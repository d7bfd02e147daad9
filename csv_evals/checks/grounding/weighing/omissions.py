"""A sum that gives a claim only by leaving out something that belongs in it."""

import math

from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.weighing.setting import Setting


def is_partial(result: Figure, setting: Setting) -> bool:
    return _drops_a_row(result, setting) or _drops_a_quantity(result, setting)


def _drops_a_row(result: Figure, setting: Setting) -> bool:
    """The average of two rows of three, with nothing to say which two."""
    if "average" not in setting.claim.cues or len(result.operands) != 2:
        return False
    (one, other), sentence = result.operands, setting.claim.sentence
    is_mean = math.isclose(result.value * 2, one.value + other.value)
    if not (is_mean and one.row and one.moments and one.heading == other.heading):
        return False
    says_two = any(term.number and term.number.value == 2 for term in sentence.terms)
    return len(setting.facts.series_of(one)) > 2 and len(sentence.moments) < 2 and not says_two


def _drops_a_quantity(result: Figure, setting: Setting) -> bool:
    """A total that counts one mug, where the answer has just priced two."""
    if "total" not in result.sentence.cues or len(result.operands) < 3:
        return False
    items = (each.fact for each in setting.neighbours if each.step < 0 and each.fact.operands)
    products = (e for e in items if math.isclose(e.value, math.prod(o.value for o in e.operands)))
    multiplied = {id(each) for product in products for each in product.operands}
    return any(id(each) in multiplied and each.is_money for each in result.operands)
