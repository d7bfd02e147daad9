"""A fact's value that a claim gives to another owner, field, period or moment."""

from csv_evals.checks.grounding import reasons
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import base_field, field_kind
from csv_evals.checks.grounding.matching import alike
from csv_evals.checks.grounding.rulings import Objection


def misplacement(claim: Figure, fact: Figure, facts: Facts, named: set[str]) -> Objection | None:
    other_owner = bool(claim.owners and fact.owners) and claim.owners.isdisjoint(fact.owners)
    other_moment = bool(claim.moments and fact.moments) and claim.moments.isdisjoint(fact.moments)
    other_moment &= bool(fact.row or fact.field)
    other_field = is_other_field(claim, fact)
    other_period = _is_other_period(claim, fact, facts)
    other_stage = _is_other_stage(claim, fact)
    is_stale = _is_stale(claim, fact, facts)
    if not (other_owner or other_moment or other_field or other_period or other_stage or is_stale):
        return None
    # Outside market data, a number must be plainly labelled to be plainly misplaced.
    is_labelled = all(
        field_kind(each.field) == "amount" or each.field == "margin" for each in (claim, fact)
    )
    is_labelled |= other_stage and claim.field == fact.field and bool(field_kind(fact.field))
    is_reliable = facts.is_market or is_labelled or bool(fact.row and (claim.field or other_moment))
    is_reliable &= other_owner or not claim.is_bound
    is_reliable &= claim.is_precise or claim.is_percent == fact.is_percent or not fact.unit
    is_reliable &= not claim.is_move or "price" not in fact.kinds  # "it lost 596" is no move
    is_of_range = other_period and fact.field == "range" and bool(claim.field)
    right = meant(claim, fact, facts, keep_field=not (other_field or is_of_range))
    if right is None or right is fact or right.value == fact.value:
        if not other_owner:
            return None
        is_ticker = any(t.meaning.names and t.owners == claim.owners for t in claim.sentence.terms)
        is_stranger = claim.owners.isdisjoint(facts.vocabulary.owners)
        is_stranger &= facts.is_market or is_ticker
        is_stranger &= all(map(facts.vocabulary.is_ticker, fact.owners))
        is_stranger &= named.isdisjoint(fact.owners) and claim.owners <= claim.sentence.owners
        sure = is_stranger and claim.owner_is_sure and fact.owner_is_sure
        return Objection(reasons.misplaced(claim, fact, None, facts), sure, True)
    sure = (other_field and _is_of_one_kind(claim, fact, right)) or (
        other_period and claim.period in (right.period, "day")
    )
    sure |= other_stage and (fact.row or fact.sentence) is (right.row or right.sentence)
    sure |= other_stage and fact.stage in ("previous", "forecast")
    sure |= (is_stale and (len(claim.sentence.words) < 5 or claim.field == "last")) or (
        other_moment and claim.moment_is_sure and fact.moment_is_sure
    )
    # A word that opens a line may be a speaker's name, and no owner.
    is_known = bool(fact.row) or all(map(facts.vocabulary.is_known, fact.owners | right.owners))
    if other_owner and fact.owner_is_sure and is_known:
        sure |= claim.owner_is_sure or _is_named_apart(claim, fact, named)
    reason = reasons.misplaced(claim, fact, right, facts)
    return Objection(reason, sure and is_reliable, True, right)


def are_apart(one: Figure, other: Figure) -> bool:
    """Whether two claims with one value seem to be of different things."""
    if one.value != other.value:
        return False
    if one.row is other.row and (one.row or one.sentence is other.sentence):
        return True
    if one.field and other.field and not alike(one.field, other.fields):
        return True
    return any(
        ours and theirs and ours.isdisjoint(theirs)
        for ours, theirs in ((one.owners, other.owners), (one.moments, other.moments))
    )


def _is_of_one_kind(claim: Figure, fact: Figure, right: Figure) -> bool:
    """Writers mix up two prices. A strike where a volume seems to be claimed is misread."""
    if "condition" in claim.cues or (claim.is_money and right.field == "quantity"):
        return False
    if right.value / 3 <= claim.value <= right.value * 3 or fact.period == "year":
        return True
    is_beside = claim.link in ("", "of") and not claim.noun
    is_alike = field_kind(fact.field) == field_kind(right.field) or is_beside
    if fact.kinds == right.kinds == {"price"}:
        return claim.link != "by"
    return is_alike and "price" not in right.kinds and fact.is_percent == right.is_percent


def _is_named_apart(claim: Figure, fact: Figure, named: set[str]) -> bool:
    """The answer has a name for the fact's owner, and this sentence is about another."""
    here = claim.sentence.owners
    if claim.link == "versus" or not claim.cues.isdisjoint(("total", "average", "respectively")):
        return False
    return fact.owners <= named and here.isdisjoint(fact.owners) and claim.owners <= here


def is_other_field(claim: Figure, fact: Figure) -> bool:
    if not (claim.field and fact.field) or claim.field == "change":
        return False
    is_plainly_so = claim.link in ("", "at", "by") and "move" not in claim.sentence.cues
    if (
        claim.field in ("stop", "target", "entry")
        and is_plainly_so
        and base_field(fact.field) in ("last", "ma")
    ):
        return claim.field != "entry" or bool(fact.row)
    said = claim.fields - {"change"}
    if field_kind(claim.field) == "price" and claim.field != "price" and claim.link != "by":
        said = frozenset(field for field in said if field_kind(field) != "level")
    if claim.field != "price":
        said -= {"price"}
    if field_kind(claim.field) == "level" and "level" in fact.kinds:
        is_same = any(
            base_field(f) in fact.fields or f in map(base_field, fact.fields) for f in said
        )
        return not (is_same or "level" in said | fact.fields or said & fact.fields)
    if (
        claim.field in ("high", "low")
        and "price" not in fact.kinds
        and fact.field in claim.sentence.fields
    ):
        return False  # a low in volume
    if "average" in claim.cues and fact.field == "average volume":
        return False
    if claim.is_move and (not fact.is_move or fact.fields == {"change"}):
        return False
    if claim.field in ("last", "close") and fact.field in ("last", "close"):
        return False
    return not any(alike(field, fact.fields) for field in said)


def _is_other_period(claim: Figure, fact: Figure, facts: Facts) -> bool:
    if (
        not claim.period
        or claim.period == fact.period
        or {claim.period, fact.period} == {"year", "ytd"}
    ):
        return False
    has_own = (fact.fields, fact.is_percent, claim.period, "") in facts.columns
    return bool(fact.period) or (has_own and claim.period != "day")


def _is_other_stage(claim: Figure, fact: Figure) -> bool:
    if "level" in claim.kinds:
        return False
    if fact.stage in ("previous", "forecast"):
        if claim.stage in ("previous", "forecast"):
            return claim.stage != fact.stage and fact.stage not in claim.sentence.cues
        if claim.is_bound or claim.link in ("from", "versus", "between"):
            return False
        if not claim.cues.isdisjoint(("previous", "forecast", "versus", "from", "condition")):
            return False
        is_dated = bool(
            claim.moments or claim.period not in ("", "day") or "0" in claim.sentence.words
        )
        is_now = claim.field == "last" or claim.heading_for or claim.stage == "latest"
        is_plain = bool(claim.field) and field_kind(claim.field) != "level" and not is_dated
        is_plain &= "weekday" not in claim.cues and "latest" not in claim.sentence.cues
        return bool(is_now or (is_plain and "last" not in claim.sentence.fields))
    return claim.stage in ("previous", "forecast") and bool(claim.field) and not claim.is_move


def _is_stale(claim: Figure, fact: Figure, facts: Facts) -> bool:
    """Said to be the latest of a series, or its high or low, which it is not."""
    if (
        not fact.moments
        or claim.moments
        or claim.stage == "previous"
        or len(facts.vocabulary.moments) < 2
    ):
        return False
    series = facts.series_of(fact)
    if extreme := _extreme(claim, series):
        return extreme.value != fact.value
    is_latest = claim.field == "last" or (claim.stage == "latest" and bool(claim.field))
    if not is_latest or claim.period not in ("", "day") or field_kind(claim.field) == "level":
        return False
    return bool(series[-1].moments) and series[-1].moments != fact.moments


def _extreme(claim: Figure, series: list[Figure]) -> Figure | None:
    """The week's high, if that is claimed and the series is of one week. Likewise for a day."""
    first, last = series[0].moment, series[-1].moment
    if (
        claim.field != series[0].field
        or claim.field not in ("high", "low")
        or claim.sentence.moments
    ):
        return None
    if not first or not last or first[:2] != last[:2] or len(series) > 400:
        return None
    if last[2] - first[2] > {"day": 0, "week": 4}.get(claim.period, -1) or not first[2]:
        return None
    return (max if claim.field == "high" else min)(series, key=lambda fact: fact.value)


def meant(claim: Figure, like: Figure | None, facts: Facts, keep_field: bool) -> Figure | None:
    """The fact that a claim names. What it leaves unsaid is taken from `like`."""
    owners = claim.owners or (like.owners if like else frozenset())
    if not owners and len(facts.by_owner) == 1:
        owners = frozenset(facts.by_owner)
    stage = claim.stage if claim.stage in ("previous", "forecast") and not claim.is_move else ""
    best: tuple[tuple[bool, ...], Figure] | None = None
    for owner in [*sorted(owners)[:8], *([""] if not (like and like.owners) else [])]:
        for column, series in facts.by_owner.get(owner, {}).items():
            fields, percent, period, its_stage = column
            if like and keep_field:
                fits = (
                    bool(fields or like.row)
                    and fields == like.fields
                    and percent == like.is_percent
                )
                fits |= like.field in ("last", "close") and series[0].field in (
                    "last",
                    "close",
                    "price",
                )
            else:
                fits = alike(claim.field, fields) and ("change" in fields) == claim.is_move
                fits &= percent == claim.is_percent or not (series[0].unit and claim.unit)
                fits &= bool(field_kind(claim.field)) or len(fields & claim.fields) * 2 > len(
                    fields
                )
                fits &= field_kind(claim.field) != "level" or claim.field in {
                    *fields,
                    *map(base_field, fields),
                }
            if (
                not fits
                or its_stage != stage
                or not (series[0].field or series[0].is_move or series[0].row)
            ):
                continue
            if claim.period and period and period != claim.period:
                continue
            moments = claim.moments or (like.moments if like and claim.field != "last" else ())
            if claim.stage == "latest" and not claim.moments:
                moments = ()
            dated = facts.dated(series, moments)
            if claim.moments and not dated and (series[0].moments or (like and like.moments)):
                continue
            same_period = period == (claim.period or (like.period if like else ""))
            rank = claim.field in fields, same_period, percent == claim.is_percent
            if best is None or rank > best[0]:
                best = rank, _extreme(claim, series) or (dated or series)[-1]
    return best[1] if best else None
