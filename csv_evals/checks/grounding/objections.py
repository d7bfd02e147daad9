"""What is wrong with a claim that has a fact's value: its owner, field, date, direction or unit."""

from msgspec.structs import replace

from csv_evals.checks.grounding import reasons
from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lexicon import base_field, field_kind, unit_kind
from csv_evals.checks.grounding.matching import alike, is_not_percent, window
from csv_evals.checks.grounding.numbers import grain, shifted
from csv_evals.checks.grounding.roles import DOLLARS
from csv_evals.records import Record

# The beginnings of words that give an amount its sign.
SIGNS = dict.fromkeys(("inflow", "приток", "surplus", "профицит"), 1)
SIGNS |= dict.fromkeys(("outflow", "отток", "deficit", "дефицит"), -1)
SIDES = {"long": 1, "лонг": 1, "длинн": 1, "short": -1, "шорт": -1, "коротк": -1}
KINDS_OF_DAYS = dict.fromkeys(("busin", "worki", "рабоч"), "working day")
KINDS_OF_DAYS |= dict.fromkeys(("calen", "кален"), "calendar day")
RIVAL_UNITS = ("time", "mass", "length", "memory", "temperature")


class Objection(Record, frozen=True):
    reason: str
    is_sure: bool = True
    is_misplaced: bool = False  # the value is right for another owner, field or moment
    right: Figure | None = None  # the fact that the claim seems to name


def objection(claim: Figure, fact: Figure, facts: Facts, named: set[str]) -> Objection | None:
    """`named` are the owners that the answer names anywhere."""
    if fact.role:
        return _wrong_unit(claim, fact, facts)
    misplaced = _misplaced(claim, fact, facts, named)
    if misplaced and misplaced.is_sure:
        return misplaced
    wrong = _wrong_unit(claim, fact, facts) or wrong_way(claim, fact, facts)
    return replace(wrong, is_misplaced=True) if wrong and misplaced else wrong or misplaced


def _wrong_unit(claim: Figure, fact: Figure, facts: Facts) -> Objection | None:
    kind = unit_kind(claim.unit)
    if claim.per != fact.per and unit_kind(claim.per) == unit_kind(fact.per):
        return Objection(reasons.other_unit(claim, claim.per, fact.per))
    if kind == "currency":
        return _wrong_currency(claim, fact, facts)
    if {_kind_of_days(claim), _kind_of_days(fact)} == {"working day", "calendar day"}:
        return Objection(reasons.other_unit(claim, _kind_of_days(claim), _kind_of_days(fact)))
    if fact.unit == claim.unit or kind not in RIVAL_UNITS or kind != unit_kind(fact.unit):
        return None
    # "Six years" and "six months" may be about different things.
    is_same_thing = claim.value == fact.value and (
        claim.value > 31
        or len(facts.amounts) < 4
        or bool(fact.row)
        or len(claim.sentence.words & fact.sentence.words) > 1
    )
    return Objection(reasons.other_unit(claim, claim.unit, fact.unit), is_same_thing)


def _kind_of_days(figure: Figure) -> str:
    unit = next((term for term in figure.terms if term.start >= figure.number.end), None)
    return KINDS_OF_DAYS.get(unit.word[:5], "") if unit and figure.unit == "day" else ""


def _wrong_currency(claim: Figure, fact: Figure, facts: Facts) -> Objection | None:
    """A fact's currency is its own, or else its caption's, or that which its ticker trades in."""
    given, is_sure = fact.unit, True
    if unit_kind(given) != "currency":
        if given not in ("", "cent") or claim.unit in facts.currencies:
            return None
        is_quote = fact.kinds <= {"price", "level"} and len(fact.owners) == 1 and fact.owner_is_sure
        usual = facts.vocabulary.currency(min(fact.owners)) if is_quote and fact.fields else ""
        if usual == claim.unit:
            return None
        given = facts.stated_currency or usual
        is_home = claim.unit == "USD" or (claim.unit == "RUB" and facts.text.is_cyrillic)
        if not given and len(facts.currencies) == 1 and not is_home:
            given, is_sure = min(facts.currencies), False
    if given in claim.sentence.currencies and _is_a_rate(claim):
        return None  # `USD 92.45` may say what a dollar costs
    alike = {given, claim.unit}
    if not given or len(alike) == 1 or alike in ({"¥", "JPY"}, {"¥", "CNY"}):
        return None
    is_sure &= not (given in fact.owners and claim.unit == "RUB")  # as in "92.45 ₽/$"
    is_bare_sign = claim.text.startswith("$") and "us" not in (term.word for term in claim.terms)
    is_local_dollar = is_bare_sign and claim.unit == "USD" and given in DOLLARS.values()
    return Objection(reasons.other_unit(claim, claim.unit, given), is_sure and not is_local_dollar)


def _is_a_rate(claim: Figure) -> bool:
    """Whether the last thing that is named before it is a currency."""
    before = (term for term in claim.sentence.terms if term.end <= claim.number.start)
    subjects = [term for term in before if term.meaning.names or term.owners]
    return bool(subjects) and unit_kind(subjects[-1].meaning.unit) == "currency"


def _sign_in_words(figure: Figure) -> int:
    """1 for an inflow, a surplus or a long position, and -1 for their opposites."""
    signs = SIGNS | SIDES if _may_be_a_position(figure) else SIGNS
    words = [term.word for term in figure.terms]
    ways = {way for start, way in signs.items() for word in words if word.startswith(start)}
    return ways.pop() if len(ways) == 1 else 0


def _may_be_a_position(figure: Figure) -> bool:
    return figure.unit in ("", "share", "lot") and figure.readings[0][1] == 1 and not figure.field


def wrong_way(claim: Figure, fact: Figure, facts: Facts) -> Objection | None:
    if not (claim.is_percent or claim.way or fact.working) and (said := _sign_in_words(claim)):
        sign = fact.number.sign or (_sign_in_words(fact) if claim.field == fact.field else 0)
        if said * sign < 0 and (sign < 0 or not fact.is_move or not fact.number.sign):
            return Objection(reasons.other_way(claim, replace(fact, way=sign), facts))
    if (
        fact.way < 0
        and not claim.way
        and claim.field == "profit"
        and "move" not in claim.sentence.cues
    ):
        return Objection(reasons.other_way(claim, fact, facts))
    if not claim.way or not fact.value:
        is_unsigned = claim.field == fact.field in ("macd", "funding") and fact.way < 0
        if not is_unsigned or "move" in claim.sentence.cues:
            return None
    elif claim.number.sign:
        may_be_negative = not fact.way and not fact.sentence.cues.isdisjoint(("move", "under"))
        may_be_negative |= (
            not fact.way and facts.text.folded[fact.number.start - 1 : fact.number.start] == "("
        )
        if claim.way == (fact.way or 1) or may_be_negative:
            return None
    else:
        if (
            claim.way * fact.way >= 0
            or not (fact.is_move or fact.number.sign)
            or may_be_inverse(claim, fact, facts)
        ):
            return None
        if "condition" in claim.cues and "forecast" not in claim.cues:
            return None
    return Objection(reasons.other_way(claim, fact, facts))


def may_be_inverse(claim: Figure, fact: Figure, facts: Facts) -> bool:
    """The yen falls when USD/JPY rises."""
    owners = claim.owners | fact.owners if fact.owner_is_sure else claim.owners
    quoted_in = set(map(facts.vocabulary.currency, owners))
    spoken_of = claim.sentence.currencies
    return not quoted_in.isdisjoint(spoken_of ^ fact.sentence.currencies)


def _misplaced(claim: Figure, fact: Figure, facts: Facts, named: set[str]) -> Objection | None:
    other_owner = bool(claim.owners and fact.owners) and claim.owners.isdisjoint(fact.owners)
    other_moment = bool(claim.moments and fact.moments) and claim.moments.isdisjoint(fact.moments)
    other_moment &= bool(fact.row or fact.field)
    other_field = _is_other_field(claim, fact)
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


def _is_other_field(claim: Figure, fact: Figure) -> bool:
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
    if not fact.moments or claim.moments or claim.stage == "previous":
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


def wrong_size(claim: Figure, facts: Facts) -> Objection | None:
    """The digits of a fact, with another scale or unit: million for billion, % for bp."""
    number = claim.number
    for reading in number.readings[:1]:
        powers = (-6, -3, 3, 6) if number.power or reading[0] >= 1e4 else ()
        trials = [(shifted((reading,), power)[0], power) for power in powers]
        if len(units := facts.text.table_units) == 1 and field_kind(claim.field) == "amount":
            trials += [(shifted((reading,), p - min(units))[0], p) for p in powers if abs(p) == 3]
        if not (claim.is_percent or number.power or claim.noun) and reading[1] < 1:
            trials += [(shifted((reading,), power)[0], power) for power in (6, 9)]
        for scaled, power in [*trials, (reading, 0)]:
            if power and scaled[0] < grain(scaled) * 10:
                span = scaled[0], scaled[0]
            else:
                span = window(scaled, claim.hedge, price=False) if power else (scaled[0],) * 2
            for found, fact in facts.between(*span):
                if fact.role or (power and (found != fact.value or fact.is_percent)):
                    continue
                if claim.owners and fact.owners and claim.owners.isdisjoint(fact.owners):
                    continue
                if _is_other_field(claim, fact) or (power and unit_kind(claim.unit) == "time"):
                    continue
                if power and not number.power and any(facts.between(*[10 ** abs(power)] * 2)):
                    continue  # it may be for that many shares
                if power:
                    is_sized = fact.number.power or fact.value != fact.number.value
                    is_wrong = (
                        is_sized
                        or bool(units and claim.field == fact.field and fact.row)
                        or (facts.is_market and "price" not in fact.kinds)
                    )
                else:
                    both = {claim.unit, fact.unit}
                    is_wrong = "bp" in both and claim.is_percent and fact.is_percent
                    is_wrong |= (
                        claim.is_move and claim.fields == fact.fields and len(both - {""}) == 2
                    )
                    is_wrong |= "cent" in both and claim.is_money and fact.is_money
                    is_wrong |= claim.unit == "%" and not fact.unit and is_not_percent(fact, facts)
                    is_wrong &= len(both) == 2
                if is_wrong:
                    return Objection(reasons.missized(claim, fact, facts))
    return None
