"""The sums that a claim may be the result of, each with the clues that point to it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import combinations

from csv_evals.checks.grounding import wording
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.implied import implied_facts
from csv_evals.checks.grounding.lengths import multipliers
from csv_evals.checks.grounding.lexicon import field_kind, unit_kind
from csv_evals.checks.grounding.weighing import arithmetic, clues
from csv_evals.checks.grounding.weighing.arithmetic import FAMILIES, Sum, may_be
from csv_evals.checks.grounding.weighing.clues import sort_of
from csv_evals.checks.grounding.weighing.points import Clues, points
from csv_evals.checks.grounding.weighing.setting import Setting, place_of, series_of

MOST_OPERANDS = 18  # the likeliest, which are paired
MOST_IMPLIED = 150
MOST_ADDED = 1000
MOST_TERMS = 60  # of a sentence, that are searched for a word
MOST_REVERSED = 10  # per cent; writers take a smaller distance from either end
SHORT_COLUMN = 7  # of one this short, any part may be added up
UPSIDE = ("upside", "потенциал", "апсайд", "premium", "преми")
DOWNSIDE = ("downside", "risk", "риск", "discount", "дисконт")
SIZE_STEPS = ((1.3, "close"), (4, "apart"), (100, "far apart"))  # times
# The operations of wording.py that these count as.
ASKED_AS = {"gain": "product", "small ratio": "ratio", "share of both": "share", "excess": "share"}
ASKED_AS |= dict.fromkeys(("part", "plus a part", "less a part"), "adjusted")

Source = Sum | Figure
Option = tuple[Source | None, tuple[Clues, ...]]


class Derivations:
    """`fact_clues` has the clues of each of `facts`, by its id."""

    def __init__(
        self, setting: Setting, facts: list[Figure], fact_clues: Mapping[int, Clues]
    ) -> None:
        self.setting, self.claim = setting, setting.claim
        results = {id(each.fact): each.fact for each in setting.neighbours if each.fact.working}
        self.clues = {id(each): ("operand", *fact_clues[id(each)]) for each in facts}
        results |= {id(each): each for each in multipliers(setting.facts)}
        for key, result in results.items():
            self.clues[key] = ("operand", "a result", *clues.of_fact(setting, result))
        operands = [each for each in (*facts, *results.values()) if not each.role]
        operands.sort(key=lambda each: -points(self.clues[id(each)]))
        self.operands = operands[:MOST_OPERANDS]
        self.sibling_templates = {_template(f.operands) for f in setting.siblings if f.operands}
        self.neighbours_operands = [
            set(map(id, each.fact.operands))
            for each in setting.neighbours
            if abs(each.step) <= 2 and each.fact.operands
        ]
        self._operations: dict[str, Clues] = {}

    def options(self, is_wanted: Callable[[float], bool]) -> Iterator[Option]:
        """Those with a wanted value, since clues are slow to gather, and last "none of these"."""
        is_average = self.claim.cues & {"total", "average"} == {"average"}

        def wanted(sums: Iterable[Sum]) -> list[Sum]:
            kept = [each for each in sums if is_wanted(abs(each.value))]
            return [each for each in kept if each.operation != "sum"] if is_average else kept

        yield from self._implied(is_wanted)
        for fact in self.operands:
            for found in wanted(arithmetic.of_one(fact, self.claim)):
                alone = ("alone", sort_of(fact))
                yield found, (self._operation(found), self.clues[id(fact)], alone)
        sizes = [each for each in self.operands if arithmetic.is_size(each)][:2]
        for low, high in combinations(sorted(self.operands, key=lambda each: each.signed), 2):
            if sums := wanted(arithmetic.of_two(low, high, sizes, self.claim)):
                yield from self._of_pair(low, high, sums)
        for how, group in self._groups():
            for found in wanted(arithmetic.of_many(group)):
                known = (self.clues[id(each)] for each in group if id(each) in self.clues)
                best = max(known, key=points, default=("operand",))
                size = "several" if len(group) < SHORT_COLUMN else "many"
                what = ("group", how, size, f"of {sort_of(group[0])}")
                yield found, (self._operation(found), best, what)
        yield None, (("no sum", *clues.of_wording(self.setting)),)

    def _implied(self, is_wanted: Callable[[float], bool]) -> Iterator[Option]:
        claim, facts = self.claim, self.setting.facts
        implied = [f for f in implied_facts(facts) if is_wanted(f.value) and may_be(claim, f)]
        if len(implied) > MOST_IMPLIED:
            owners = claim.owners | claim.sentence.owners
            moments = claim.moments | claim.sentence.moments or facts.vocabulary.latest
            implied.sort(key=lambda f: bool(f.owners - owners) + bool(f.moments - moments))
        for fact in implied[:MOST_IMPLIED]:
            found = ("implied", *clues.of_fact(self.setting, fact), *self._of_definition(fact))
            yield fact, (found,)

    def _of_definition(self, fact: Figure) -> Iterator[str]:
        claim = self.claim
        if not fact.cues:
            yield fact.field if field_kind(fact.field) == "result" else sort_of(fact)
        elif fact.cues & claim.cues:  # a total or an average
            yield f"{min(fact.cues)}, said"
        elif fact.cues & claim.sentence.cues:
            yield f"{min(fact.cues)}, in the sentence"
        else:
            yield f"{min(fact.cues)}, unsaid"
        if fact.operands:
            yield from self._of_reuse(fact.operands)

    def _of_reuse(self, operands: tuple[Figure, ...]) -> Iterator[str]:
        ids = set(map(id, operands))
        if ids in self.neighbours_operands:
            yield "same operands as a neighbour"
        elif any(ids & each for each in self.neighbours_operands):
            yield "shares an operand with a neighbour"
        if self.sibling_templates and _template(operands) in self.sibling_templates:
            yield "like its sibling"

    def _operation(self, found: Sum) -> Clues:
        name, claim, manner = found.operation, self.claim, self.setting.manner
        if name not in self._operations:
            said = ["operation", f"{name} in {clues.unit_class(claim)}"]
            said.append(f"{name}, as {manner}" if manner in ("move", "distance", "by") else name)
            if ASKED_AS.get(name, name) in self.setting.operations:
                said.append(f"{name}, as asked")
            cues = sorted(claim.cues & wording.OPERATIONS.keys())
            self._operations[name] = (*said, *(f"{FAMILIES[name]}, says {cue}" for cue in cues))
        return self._operations[name]

    def _of_pair(self, low: Figure, high: Figure, sums: list[Sum]) -> Iterator[Option]:
        ties, operands = tuple(self._ties(low, high)), (self.clues[id(low)], self.clues[id(high)])
        for found in sums:
            if (order := self._order(found)) is not None:
                family = (FAMILIES[found.operation], *ties)
                yield found, (self._operation(found), *operands, family, ("order", *order))

    def _order(self, found: Sum) -> list[str] | None:
        """Clues on which operand comes first. None for a change taken of the wrong one."""
        claim, setting = self.claim, self.setting
        first, second, *size = found.operands
        if size:
            is_own = size[0].owners <= first.owners | second.owners
            return ["its own size" if is_own else "another's size"]
        if found.operation == "difference":
            return ["has a base"] if base_of(first, second, setting) else []
        if found.operation == "change":
            base, way = base_of(first, second, setting), (claim.side or claim.way) * found.value
            is_reversed = base is first if base else way < 0 and second.way >= 0
            if is_reversed:
                is_loose = claim.side and (
                    claim.value < MOST_REVERSED or "condition" in claim.sentence.cues
                )
                return ["reversed"] if is_loose or claim.is_bare else None
            return ["from the base" if base else "same way" if way else "no way"]
        if claim.is_percent and self._is_of_its_end(first, second):
            return None
        is_part = any(each is second for each in first.operands)
        if found.operation == "share of both" and is_part:
            return None
        if found.operation == "excess" and claim.is_move and not (first.is_move or first.working):
            return None  # to triple is to rise by 200%
        said = []
        if FAMILIES[found.operation] == "quotient":
            over, under = (setting.citations.keywords(each).label for each in (first, second))
            if (over - under) & (setting.keywords.label - setting.compared_keywords):
                said.append("the first is named")
            if (under - over) & setting.compared_keywords:
                said.append("the second is compared with")
        return said

    def _is_of_its_end(self, move: Figure, whole: Figure) -> bool:
        """Whether a move is taken as a share of where it ended, and not of where it began."""
        if len(move.operands) != 2 or not any(each is whole for each in move.operands):
            return False
        base = base_of(move.operands[0], move.operands[1], self.setting)
        if not base or base is whole or "condition" in self.claim.sentence.cues:
            return False
        return self.claim.is_move or base.stage == "previous"

    def _ties(self, low: Figure, high: Figure) -> Iterator[str]:
        yield " and ".join(sorted((sort_of(low), sort_of(high))))
        if place_of(low) == place_of(high):
            yield "one row" if low.row else "one sentence"
            if 0 < abs(low.number.start - high.number.start) < clues.CLOSE_BY:
                yield "side by side"
        if (low.row or low.fields) and series_of(low) == series_of(high):
            yield "one column" if low.owners != high.owners else "one series"
        elif low.owners and high.owners:
            yield "one owner" if low.owners & high.owners else "two owners"
        is_apart_in_time = low.moments and high.moments and low.moments != high.moments
        if is_apart_in_time and low.fields != high.fields:
            yield "two moments and fields"
        if low.unit and high.unit and unit_kind(low.unit) != unit_kind(high.unit):
            yield "unlike units"
        small, large = sorted((low.value, high.value))
        yield next((name for most, name in SIZE_STEPS if large < small * most), "out of scale")
        if small == large:
            yield "equal"
        yield from self._of_reuse((low, high))
        if id(low) in map(id, high.operands) or id(high) in map(id, low.operands):
            yield "one is made of the other"
        if _is_set_against(low, self.setting) or _is_set_against(high, self.setting):
            yield "one is set against"

    def _groups(self) -> Iterator[tuple[str, list[Figure]]]:
        """Three or more that may be added up, with what makes them a group."""
        groups: dict[tuple[str, object], list[Figure]] = defaultdict(list)
        columns = {(f.row.table, f.heading) for f in self.operands if f.row and not f.working}
        for fact in self.setting.facts.amounts[-MOST_ADDED:]:
            if not may_be(self.claim, fact):
                continue
            groups["a row or sentence", (place_of(fact), fact.unit)].append(fact)
            if not fact.row:
                groups["labelled alike", (series_of(fact), fact.unit, fact.noun)].append(fact)
                continue
            if (column := (fact.row.table, fact.heading)) in columns:
                groups["a column", column].append(fact)
                if fact.way:
                    groups["of one sign", (column, fact.way)].append(fact)
            if fact.moments:
                groups["of one moment", (column[0], fact.moments, fact.owners, fact.unit)].append(
                    fact
                )
        for _, other, fact in sorted(self.setting.neighbours, key=lambda each: each.step):
            if other.unit == self.claim.unit:
                groups["cited alike", series_of(fact)].append(fact)
                if self.setting.is_beside(other):
                    groups["in the sentence", None].append(fact)
        if not self.setting.facts.is_market:
            yield from self._runs()
        for (how, _), group in groups.items():
            if len(group) > 2:
                yield how, group
            if how == "a column" and len(group) <= SHORT_COLUMN:
                for size in range(3, len(group)):
                    for part in combinations(group, size):
                        yield "part of a column", list(part)

    def _runs(self) -> Iterator[tuple[str, list[Figure]]]:
        """The items of a bill, just before their total or just after it."""
        alike = [each for each in self.setting.neighbours if each.claim.unit == self.claim.unit]
        for way in (-1, 1):
            side = [each.fact for each in alike if each.step * way > 0][:SHORT_COLUMN]
            items = [f for f in side if not any(f is e for other in side for e in other.operands)]
            for size in range(3, len(items) + 1):
                yield "a run of the answer's amounts", items[:size][::way]


def _template(operands: tuple[Figure, ...]) -> frozenset[object]:
    return frozenset(map(series_of, operands[:2]))


def _is_set_against(fact: Figure, setting: Setting) -> bool:
    """Whether the claim's sentence gives it after "from" or "versus"."""
    return any(e.fact is fact and e.claim.link in ("from", "versus") for e in setting.beside)


def base_of(one: Figure, other: Figure, setting: Setting) -> Figure | None:
    """The one that a move or a distance is measured from, if anything says so."""
    ours, theirs = _signs_of_base(one, other, setting), _signs_of_base(other, one, setting)
    if ours == theirs:
        return None
    return one if ours > theirs else other


def _is_of_the_lower(claim: Figure) -> bool:
    """An upside or a premium is a share of the lower price."""
    terms = claim.sentence.terms[:MOST_TERMS] if claim.is_percent else ()
    if not any(term.word.startswith(UPSIDE) for term in terms):
        return False
    return not any(term.meaning.way < 0 or term.word.startswith(DOWNSIDE) for term in terms)


def _signs_of_base(fact: Figure, rival: Figure, setting: Setting) -> tuple[bool, ...]:
    """The weightiest first."""
    claim, keywords = setting.claim, setting.citations.keywords
    is_compared = bool(claim.side or claim.reference) and bool(
        (keywords(fact).label - keywords(rival).label) & setting.compared_keywords
    )
    if claim.side:
        is_anothers = bool(fact.owners - claim.owners) and bool(claim.owners & rival.owners)
        is_another_time = bool(claim.moments & rival.moments - fact.moments) and bool(fact.moments)
        return is_compared, is_anothers, is_another_time
    is_series = fact.owners == rival.owners and bool(fact.moments and rival.moments)
    is_start = fact.field in ("open", "cost", "entry") and sort_of(rival) == "last"
    is_told_as_now = any(e.fact is rival and e.claim.stage == "latest" for e in setting.beside)
    is_told_with = fact.sentence is rival.sentence  # "free from $50" tells of no move
    return (
        is_compared,
        (fact.link == "from" and is_told_with) or _is_set_against(fact, setting),
        fact.value < rival.value and _is_of_the_lower(claim),
        fact.stage in ("previous", "forecast") and "forecast" not in claim.cues,
        is_series and max(fact.moments) < max(rival.moments),
        is_start and "condition" not in claim.cues,
        is_told_with and rival.link == "to" and bool(rival.heading_for) and not fact.is_move,
        rival.stage == "latest" and fact.stage != "latest" and "previous" in fact.cues,
        is_told_as_now and "condition" not in claim.sentence.cues,
    )
