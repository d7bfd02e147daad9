"""Which facts a claim repeats, exactly or rounded."""

import math
from collections.abc import Iterator

from csv_evals.checks.grounding.facts import Facts, column_of
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import base_field, field_kind, unit_kind
from csv_evals.checks.grounding.numbers import Reading, grain, shifted

Window = tuple[float, float]

PRICE_ROUNDING, ROUNDING = 0.01, 0.25  # at most; "1%" is no rounding of 0.6%
PRICE_BOUND = 0.1  # how far from a price "above" and "under" may put it
LEVEL_ROUNDING = 0.0005
PIPS = (-4, -2, -5)
LONG_SERIES = 12
MEASURES = frozenset({"time", "mass", "length", "memory", "bandwidth", "energy", "currency"})
COPIED_WORDS = 5  # that a sentence shares with its source, if it says the same thing
# Writers use any field of a group for the others.
ALIKE = (
    {"last", "close", "mid", "nav"},
    {"last", "bid"},
    {"last", "ask"},
    {"volume", "turnover", "trades", "quantity"},
    {"turnover", "value"},
    {"cost", "entry", "value"},
    {"change", "pnl", "profit", "surprise"},
    {"profit", "eps"},
    {"high", "range"},
    {"low", "range"},
    {"spread", "bid"},
    {"spread", "ask"},
    {"rate", "yield", "funding"},
    {"rate", "coupon"},
    {"rate", "last", "close", "price"},
    {"yield", "last", "close"},
    {"yield", "dividend"},
    {"cap", "value"},
    {"margin", "collateral"},
    {"score", "probability"},
)


def window(reading: Reading, hedge: str, price: bool) -> Window:
    """The values that a number, as it is written, can be a rounding of."""
    value, step = reading
    below = above = step / 2
    coarse = grain(reading)
    if hedge and step < 1 and round(value / step) % 10 == 0:
        coarse = step * 10  # "near 227.50"
    if hedge and value > step * 50 and round(value / coarse) % 10 == 5:
        coarse *= 5  # "about 3.65"
    if value < 10 and step == 1 and not hedge:
        above *= 0.999  # 4.5 stars are not 4
    if hedge or value >= coarse * 100:
        below = above = min(coarse / 2, max(value * 0.1, step / 2))
    most = value * (PRICE_ROUNDING if price else ROUNDING)
    if (hedge and value >= step * 10) or (step < 1 and not price):
        most = max(most, step / 2)  # "about 17" for 17.39, and 0.1 for 0.13
    below, above = min(below, most), min(above, most)
    if hedge in ("over", "under", "almost"):
        reach = min(coarse * 0.999, value * (PRICE_BOUND if price and value >= 100 else 0.5))
        if hedge == "almost":
            short = min(reach, value * 0.1, max(coarse / 2, value * 0.05))
            below, above = max(below, short), min(above, step / 2)
        else:
            near = min(step / 2, value * LEVEL_ROUNDING) if price else min(step / 2, most)
            below, above = (near, reach) if hedge == "over" else (reach, near)
    return value - below * 1.000001, value + above * 1.000001


def scalings(claim: Figure, facts: Facts) -> Iterator[tuple[Reading, int]]:
    """The claim as the input might write it, with the power of ten that this takes."""
    for reading in claim.readings:
        yield reading, 0
    number = claim.number
    if claim.is_percent:
        powers = {-2, 2} if claim.unit == "bp" else {-2}
    else:
        powers = {-power for power in facts.text.table_units}
        # A table cut from a report may have lost its unit; "22,094 thousand" still copies it.
        if not powers and number.power:
            powers = {-number.power}
        if claim.unit == "cent" or (claim.is_money and facts.has_cents):
            powers.add(2)
        if not (number.power or claim.unit) and claim.value < 1:
            powers.add(2)
        if claim.unit == "pip":
            powers |= set(PIPS[:2])
    for power in sorted(powers):
        for reading in shifted(claim.readings, power):
            # One digit, scaled, would be a rounding of too much.
            if (
                power > 0
                or claim.is_percent
                or claim.value != float(number.readings[-1][0])
                or number.power
                or reading[1] < 1
            ):
                yield reading, power


def result_windows(claim: Figure, facts: Facts) -> list[Window]:
    """The results that would give the claim, in any unit that the input's numbers may be in."""
    readings = [
        reading
        for reading, power in scalings(claim, facts)
        if power != -2 and (power != 2 or (claim.is_money and facts.has_cents))
    ]
    if claim.unit in ("pip", "point") and facts.is_market:
        is_currency = claim.unit == "pip" or any(fact.value < 10 for fact in facts.amounts[:3])
        for power in PIPS if is_currency else ():
            readings += shifted(claim.readings, power)
    return [window(reading, claim.hedge, price=False) for reading in readings]


def repeated(claim: Figure, facts: Facts, price: bool) -> Iterator[Figure]:
    """The facts whose value the claim has, exactly or rounded."""
    is_level = price and is_a_level(claim)
    # "About $70" will do for a bill of $68, but not for a quote.
    is_quote = price and (facts.is_market or not claim.hedge or claim.value >= 10_000)
    for reading, power in scalings(claim, facts):
        value = reading[0]
        # Past 2^53 a float would round two long identifiers to one.
        span = window(reading, claim.hedge, is_quote) if value < 2**53 else (value, value)
        for found, fact in facts.between(*span):
            if not _can_stand_for(fact, found, claim, power, price, facts):
                continue
            if found != value:
                if fact.role or (found != fact.value and not facts.text.may_have_decimal_comma):
                    continue
                # "Stop near 67,000" is no rounding of a last price of 67,250.
                is_coarse = abs(found - value) > value * LEVEL_ROUNDING
                is_extreme = "level" in fact.kinds or not fact.fields.isdisjoint(("high", "low"))
                is_extreme |= fact.field.startswith("ma")
                if is_level and is_coarse and not is_extreme:
                    continue
                if (
                    claim.is_move
                    and fact.field in ("last", "close", "price", "yield")
                    and not fact.is_move
                ):
                    continue
                if len({unit_kind(claim.unit), unit_kind(fact.unit)} & MEASURES) > 1:
                    continue  # 2.5 kg is no three hours
                if claim.unit and fact.noun and not fact.unit and unit_kind(claim.unit) == "time":
                    continue
                if _is_buried(fact, claim, facts, span):
                    continue
            yield fact


def is_a_level(claim: Figure) -> bool:
    """Where a price should go or might go, as against where it has been."""
    if claim.is_move or claim.side:
        return False
    if field_kind(claim.field) == "price" or field_kind(claim.field) == "result":
        return False
    if claim.is_bound and claim.fields == {"level"}:
        return "condition" in claim.sentence.cues  # "holds above the 20 level" is a bound
    return "level" in claim.kinds or "condition" in claim.cues


def _can_stand_for(
    fact: Figure, found: float, claim: Figure, power: int, price: bool, facts: Facts
) -> bool:
    if found != fact.value and found == fact.number.value and claim.number.power:
        return False  # 12,400 under "million" is not 12.4 thousand
    if found != fact.value and fact.unit in ("cent", "bp") and found == fact.number.readings[0][0]:
        return not claim.unit and not power  # "155" for 155 bp, but not "£69" for 69p
    if fact.role in ("period", "name") and (claim.is_percent or price or power):
        return False
    if fact.role == "name" and unit_kind(claim.unit) == "time" and not facts.is_market:
        return False  # the K2 kettle has no two years
    if fact.role and claim.is_percent and not fact.is_percent:
        return False
    if power == 2:
        is_fraction = not claim.unit and fact.is_percent and not price
        is_raw = claim.unit != "bp" or (fact.readings[0][1] >= 0.1 and "price" not in fact.kinds)
        return is_fraction or (bool(claim.unit) and not fact.unit and is_raw)
    is_as_written = any(found == value for value, _ in fact.number.readings)
    if power and (fact.is_percent or fact.number.power or not is_as_written):
        return False
    if power and power == -claim.number.power and not facts.text.table_units:
        is_copied = math.isclose(found * 10**-power, claim.value)
        is_tabled = (
            fact.row or "|" in facts.text.folded[max(fact.number.start - 3, 0) : fact.number.start]
        )
        if not is_tabled or (facts.is_market and ("price" in fact.kinds or not is_copied)):
            return False
    if power < 0 and fact.value != fact.number.value:
        return False  # its column has its own unit
    # In a table "in thousands", 1,284,500 is not $1.28 million.
    unscaled = claim.is_money and claim.number.power > 0 and fact.value == fact.number.value
    unscaled &= not (power or fact.number.power or facts.is_market)
    if unscaled and facts.text.table_units and (fact.row or facts.text.has_a_table):
        return False
    if claim.is_percent:
        # A bare number may be a percentage, as in a table.
        if fact.is_percent:
            return found == fact.value or claim.unit == fact.unit
        if fact.unit or fact.number.power or fact.field in ("rsi", "oscillator", "volume"):
            return False
        if (
            fact.row
            and not (fact.kinds or fact.period)
            and fact.row.table in facts.tables_with_percents
            and not facts.is_market
        ):
            return False
        if facts.is_market and not power and is_not_percent(fact, facts):
            return False
        return not (power and "price" in fact.kinds and fact.row and facts.is_market)
    if fact.is_percent:
        is_same = found == claim.value or bool(claim.field and claim.field in fact.fields)
        return is_same and not claim.is_money and (not price or "price" in fact.kinds)
    if price and facts.is_market and (claim.is_money or claim.kinds & {"price", "level"}):
        return fact.field not in ("volume", "rsi", "quantity", "trades") or not is_a_level(claim)
    return True


def is_not_percent(fact: Figure, facts: Facts) -> bool:
    """An ATR, or a change that the input also gives in per cent."""
    columns = facts.by_owner.get(min(fact.owners, default=""), {})
    return fact.field == "atr" or (
        "change" in fact.fields
        and fact.kinds == {"result"}
        and any(
            percent and fields == {"change"} and period == fact.period
            for fields, percent, period, _ in columns
        )
    )


def _is_buried(fact: Figure, claim: Figure, facts: Facts, span: Window) -> bool:
    """A long series has a number near any value, so there the claim must name the row."""
    series = facts.columns.get(column_of(fact), ())
    if not fact.row or len(series) <= LONG_SERIES or fact.moments & claim.sentence.moments:
        return False
    is_named = fact.owners & claim.owners or fact.owners & claim.sentence.owners
    if len(facts.by_owner) > 1 and is_named:
        return False
    if any(fact is end for end in (*series[:2], *series[-2:])):
        return False
    low, high = span
    shifts = ((high - low) * steps for steps in (-3, -2, -1, 1, 2, 3))
    crowded = sum(any(facts.between(low + by, high + by)) for by in shifts) >= 3
    return crowded and fact.value not in facts.extremes(column_of(fact))


def alike(field: str, fields: frozenset[str]) -> bool:
    """Whether a writer who says `field` may mean a fact with these."""
    if field in fields or base_field(field) in fields or field in map(base_field, fields):
        return True
    kinds = set(map(field_kind, fields))
    if field_kind(field) == "level":
        return "price" in kinds or "level" in fields or (field == "level" and "level" in kinds)
    if field == "price" and not kinds.isdisjoint(("price", "level")):
        return True
    if "price" in fields and field_kind(field) == "price":
        return field in ("last", "close", "bid", "ask", "high", "low")
    return any(field in group and not group.isdisjoint(fields) for group in ALIKE)


def is_placed(claim: Figure, fact: Figure, facts: Facts) -> bool:
    """Whether the claim is known to be about this fact, or could be about no other."""
    if fact.role or claim.role:
        return bool(claim.role) or not facts.is_market
    if not fact.row and not (facts.is_market and fact.fields):
        is_copied = claim.sentence.words_in_common(fact.sentence) >= COPIED_WORDS
        return is_copied or facts.values_in[fact.unit] < 2
    if len(facts.vocabulary.owners) > 1 and fact.owners:
        # In prose, "oil" and "Brent" may both name it.
        others = len(claim.owners - fact.owners) - (not fact.row)
        if not (claim.owner_is_sure or claim.owners <= claim.sentence.owners) or others > 0:
            return False
        if not claim.owners:
            return False
    series = facts.series_of(fact)
    if len(series) > 1 and not (claim.moments & fact.moments or series[-1] is fact):
        return fact.field in ("high", "low") and fact.value in facts.extremes(column_of(fact))
    if claim.field or any(alike(field, fact.fields) for field in claim.fields):
        return alike(claim.field, fact.fields) or not claim.field
    if fact.stage in ("previous", "forecast"):
        return claim.link in ("from", "versus") or claim.stage == fact.stage
    if claim.link == "between" or claim.unit in ("share", "lot"):
        return fact.field in ("high", "low", "volume", "quantity")
    return fact.is_move or fact.field in ("last", "close", "price", "yield")


def has_look_alike(claim: Figure, fact: Figure, facts: Facts) -> bool:
    """Whether the claim leaves unsaid what sets its fact apart: the period, stage or unit."""
    if (
        fact.stage in ("previous", "forecast")
        and fact.stage != claim.stage
        and claim.link != "from"
    ):
        return True
    if fact.period not in ("", "day", claim.period):
        return True
    if claim.per and claim.per != fact.per and "/" in facts.text.folded:  # as in «руб./г»
        return True
    return claim.unit == "cent" or (claim.is_money and facts.has_pence)
