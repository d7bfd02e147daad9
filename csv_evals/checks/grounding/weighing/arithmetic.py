"""The sums that one, two or more facts can be put through."""

from collections.abc import Iterator, Sequence

import msgspec

from csv_evals.checks.grounding.clauses import PLURAL
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.implied import operand, total
from csv_evals.checks.grounding.lexicon import unit_kind
from csv_evals.checks.grounding.matching import MEASURES

PERIODS_IN_ANOTHER, WITH_A_WEEK = (4, 12, 365), (7, 52)
BOND_FACE = 1000
SIZES = MEASURES - {"currency"}
HIGHEST_YIELD = 25  # a bare price above it is no percentage
FAMILIES = {
    operation: family
    for family, operations in {
        "gap": ("difference", "change", "gain"),
        "sum": ("sum", "average"),
        "quotient": ("share", "excess", "share of both", "ratio", "small ratio"),
        "product": ("product", "part", "plus a part", "less a part", "dirty price"),
        "conversion": ("per period", "rest of 100", "bond price", "per thousand"),
    }.items()
    for operation in operations
}


class Sum(msgspec.Struct, gc=False):
    operation: str
    value: float
    formula: str  # with a place for each operand; none for a sum or an average
    operands: tuple[Figure, ...]
    slack: float = 0  # as a computed Figure has

    @property
    def working(self) -> str:
        if not self.formula:
            return total(list(self.operands), self.operation == "average")[1]
        return self.formula.format(*map(operand, self.operands))


def may_be_percent(fact: Figure) -> bool:
    """People leave the sign out, as in "inflation 9.2"."""
    if fact.unit or fact.field == "quantity":
        return fact.is_percent
    return fact.value < (HIGHEST_YIELD if fact.kinds & {"price", "level"} else 100)


def may_be(claim: Figure, fact: Figure) -> bool:
    """A bare number may be a percentage, but money is none, nor is a gap between two prices."""
    if claim.is_percent == fact.is_percent:
        return True
    if claim.is_percent and fact.working:
        return not fact.unit and all(map(may_be_percent, fact.operands or (fact,)))
    return not (claim.unit and fact.unit)


def is_size(fact: Figure) -> bool:
    return fact.field == "quantity" or unit_kind(fact.unit) in ("holding", "count", "mass")


def of_one(fact: Figure, claim: Figure) -> Iterator[Sum]:
    value, operands = fact.signed, (fact,)
    is_timed = claim.period or not claim.sentence.cues.isdisjoint(("length", "derived"))
    is_timed = is_timed and (fact.unit == claim.unit or unit_kind(claim.unit) != "time")
    if is_timed and (fact.is_percent, fact.is_money) == (claim.is_percent, claim.is_money):
        is_weekly = "week" in (claim.period, claim.per, fact.period, fact.per)
        for count in PERIODS_IN_ANOTHER + (WITH_A_WEEK if is_weekly else ()):
            yield Sum("per period", value * count, f"{{}} × {count}", operands)
            yield Sum("per period", value / count, f"{{}} / {count}", operands)
    if claim.is_percent and may_be_percent(fact):
        yield Sum("rest of 100", 100 - value, "100 − {}", operands)
    elif claim.is_money and _may_be_of_face(fact):
        yield Sum("bond price", value * BOND_FACE / 100, f"{{}} × {BOND_FACE} / 100", operands)
    elif claim.is_money and not claim.number.power and value >= 1000 and fact.kinds == {"price"}:
        yield Sum("per thousand", value / 1000, "{} / 1000", operands)  # a future on $1,000


def _may_be_of_face(fact: Figure) -> bool:
    """A bond is quoted in per cent of its face value."""
    return 20 < fact.signed < 150 and (fact.is_percent or not fact.unit)


def of_two(low: Figure, high: Figure, sizes: list[Figure], claim: Figure) -> Iterator[Sum]:
    """`sizes` are those of positions, which may gain by the move from one price to the other."""
    if unit_kind(claim.unit) == "time" and {low.unit, high.unit} - {"", claim.unit}:
        return
    kind = unit_kind(claim.unit)
    if kind in MEASURES and low.unit == high.unit != claim.unit and unit_kind(low.unit) == kind:
        return  # gigabytes add up to no megabytes
    if kind in SIZES and low.is_money != high.is_money and claim.unit not in (low.unit, high.unit):
        return  # nor do pounds a day make any
    gap, has_percent = high.signed - low.signed, low.is_percent or high.is_percent
    if claim.is_percent or has_percent:
        can_add = may_be_percent(low) and may_be_percent(high) and not claim.is_money
    else:
        can_add = {unit_kind(low.unit), unit_kind(high.unit)} <= {"", kind} or kind not in SIZES
    can_add &= not (has_percent and claim.unit == "pip")
    can_add &= low.is_percent == high.is_percent or not _is_made_of_the_other(low, high)
    can_add &= not (claim.unit == "bp" and {low.unit, high.unit} == {"bp", ""})
    if can_add:
        yield Sum("difference", gap, "{} − {}", (high, low))
        yield from of_many((low, high) if low.number.start < high.number.start else (high, low))
    if claim.unit == "bp" and not (low.unit or high.unit):  # they may be in basis points
        yield Sum("difference", gap / 100, "{} − {}", (high, low))
    if not low.value or not high.value:
        return
    if claim.unit == "%" and low.is_percent == high.is_percent:
        if (low.unit == "times") == (high.unit == "times") and not _is_time_and_not(low, high):
            yield from _percentages(low, high)
            yield from _percentages(high, low)
    elif not claim.is_percent:
        yield from _products(low, high)
        yield from _parts(low, high)
        yield from _parts(high, low)
        if sizes and not has_percent and _are_prices(low, high):
            for size in sizes:
                yield Sum("gain", gap * size.value, "({} − {}) × {}", (high, low, size))


def _is_made_of_the_other(one: Figure, other: Figure) -> bool:
    return any(each is one or each is other for each in (*one.operands, *other.operands))


def _is_time_and_not(one: Figure, other: Figure) -> bool:
    """Six months are no share of 48 lessons."""
    others = [each for each in (one, other) if unit_kind(each.unit) != "time"]
    return len(others) == 1 and bool(others[0].unit or PLURAL.fullmatch(others[0].noun))


def _are_prices(low: Figure, high: Figure) -> bool:
    is_close = 0 < low.signed < high.signed < low.signed * 3
    return is_close and not any(each.is_move or is_size(each) for each in (low, high))


def _percentages(one: Figure, other: Figure) -> Iterator[Sum]:
    pair, share = (one, other), one.signed / other.value * 100
    yield Sum("change", (one.signed - other.signed) / other.value * 100, "({0} − {1}) / {1}", pair)
    yield Sum("share" if abs(share) < 100 else "excess", share, "{} / {}", pair)
    of_both = one.value / (one.value + other.value) * 100
    if not (one.is_percent and one.is_move):
        yield Sum("share of both", of_both, "{0} / ({0} + {1})", pair)
    if one.is_percent:
        yield Sum("less a part", one.value * (1 - other.value / 100), "{} × (1 − {})", pair)


def _products(low: Figure, high: Figure) -> Iterator[Sum]:
    if low.is_percent == high.is_percent:
        yield Sum("ratio", high.signed / low.signed, "{} / {}", (high, low))
        yield Sum("small ratio", low.signed / high.signed, "{} / {}", (low, high))
        if not low.is_percent and 1 not in (low.value, high.value):
            yield Sum("product", low.signed * high.signed, "{} × {}", (low, high))


def _parts(amount: Figure, rate: Figure) -> Iterator[Sum]:
    if amount.field == "accrued" and rate.field == "price" and _may_be_of_face(rate):
        price = rate.value * BOND_FACE / 100 + amount.value
        yield Sum("dirty price", price, f"{{}} × {BOND_FACE} / 100 + {{}}", (rate, amount))
    if amount.is_percent or not may_be_percent(rate):
        return
    if rate.is_move and rate.owners and rate.owners.isdisjoint(amount.owners):
        return  # it is another's move
    part, pair = amount.value * rate.value / 100, (amount, rate)
    percent = "{}" if rate.number.percent else "{}%"
    yield Sum("part", part * (rate.way or 1), f"{{}} × {percent}", pair)
    if rate.is_percent and rate.way >= 0:
        yield Sum("plus a part", amount.value + part, f"{{}} + {percent}", pair)
    if rate.is_percent and rate.way <= 0:
        sign = "+" if rate.way else "−"  # a negative rate is written with its own
        yield Sum("less a part", amount.value - part, f"{{}} {sign} {percent}", pair)


def of_many(operands: Sequence[Figure]) -> Iterator[Sum]:
    whole = sum([each.signed for each in operands])
    if not (_is_quote(operands[0]) or _is_quote(operands[1])):
        yield Sum("sum", whole, "", tuple(operands))
    yield Sum("average", whole / len(operands), "", tuple(operands))


def _is_quote(fact: Figure) -> bool:
    """A high and a low do not add up, as two items' prices do."""
    return fact.field not in ("", "price") and fact.kinds <= {"price", "level"} and bool(fact.kinds)
