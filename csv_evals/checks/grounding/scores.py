"""Doubts about scores, stat lines and ratings, whose small numbers are all in the input anyway."""

from collections import defaultdict
from functools import cached_property
from itertools import combinations, islice, permutations, product

from csv_evals.checks.grounding import matching, reasons
from csv_evals.checks.grounding.claims import Claims
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.spelt_out import ORDINALS
from csv_evals.checks.patterns import lazy
from csv_evals.language import tr

MOST_FACTS = 400  # in a longer table any pair of numbers comes up
PAIR = lazy(r" ?[-–] ?(?:(?:of|for) ?- ?)?")
OPENS_PAIR = lazy(r" ?[-–] ?(?:(?:of|for) ?- ?)?\d")
FINAL = lazy(r"final score|victory|\b(?:win|won|beat|defeated|lost)\b")
PART = lazy(r"quarter|period|half|\bset\b|overtime|battle")
NUMBERED = lazy(r"(.*[^\W\d][ _]?)([1-9])")  # PTS_QTR3, period2
IN_PART = lazy(
    r"(?:[ -]+(?!and|but|with|while)[a-z]+){0,3} in the (first|second|third|fourth) "
    r"(?:quarter|period|set)\b"
)
MARGIN = lazy(r" ?- ?(?:point|goal) (?:win|victory|loss|defeat|margin)")
SO_FAR = lazy(r"\b(?:lead|led|ahead|tie|trail|behind|level|equali|making|made it|run\b|up\b)")
SHOTS = {
    "fg3": r"3 ?-? ?p|three|the (?:three|3|arc)|(?:beyond|behind) the|deep|long|downtown|distance",
    "fg": r"fg\b|the (?:field|floor)",
    "ft": r"ft\b|the (?:free|charity|foul)",
}
SHOT = lazy(
    r"(?: shooting)? (?:from )?(?:{})".format("|".join(f"(?P<{k}>{v})" for k, v in SHOTS.items()))
)
SHOT_HEADING = lazy(r"(fg3?|ft)(?:[ma]|[_ ]?(?:pct|%))")
ONE_OPINION = lazy(r"review|customer|guest|patron|user|\bgave|\bgiv|\brang|отзыв|клиент|постави")


Check = list[Figure] | str | None  # the claims that fit, or why one does not, or no opinion


class Scores:
    def __init__(self, claims: Claims) -> None:
        self.claims, self.facts, self.text = claims, claims.facts, claims.text.folded

    def check(self, previous: Figure | None, claim: Figure) -> Check:
        """`previous` is the claim before, which may be the other side of a score."""
        if claim.role or claim.row or not self._columns:
            return None
        end = claim.number.end
        if previous and PAIR.fullmatch(self.text, previous.number.end, claim.number.start):
            return self._pair(previous, claim)
        if OPENS_PAIR.match(self.text, end):
            return None
        return self._margin(claim) or self._other_column(claim) or self._other_rating(claim)

    @cached_property
    def _columns(self) -> dict[str, list[Figure]]:
        columns = defaultdict(list)
        for fact in self.facts.amounts if len(self.facts.amounts) <= MOST_FACTS else ():
            if fact.row:
                columns[fact.heading.lower()].append(fact)
        return dict(columns)

    @cached_property
    def _parts(self) -> list[list[float]]:
        """Each side's score by quarter or period."""
        sides = defaultdict(list)
        for heading, column in sorted(self._columns.items()):
            for fact in column if (numbered := NUMBERED.fullmatch(heading)) else ():
                sides[numbered and numbered[1], fact.owners].append(fact.value)
        return list(sides.values())

    def _scores(self, claim: Figure) -> set[tuple[float, float]]:
        """Those that a claim may be about: a named part's, the final one, or any run of parts."""
        if len(self._parts) != 2:
            return set()
        if named := self._named(claim):
            return set(permutations((fact.value for fact in named), 2))
        one, other = self._parts
        runs = [(0, len(one))] if self._is_final(claim) else combinations(range(len(one) + 1), 2)
        scores = {(sum(one[start:end]), sum(other[start:end])) for start, end in runs}
        return scores | {score[::-1] for score in scores}

    def _is_final(self, claim: Figure) -> bool:
        around = max(claim.sentence.start, claim.number.start - 40), claim.number.end + 25
        return bool(FINAL.search(self.text, *around) and not PART.search(self.text, *around))

    def _named(self, claim: Figure) -> list[Figure]:
        """The facts that the words after a number point to: "FT", "in the third quarter"."""
        headings: list[str] = []
        if shot := SHOT.match(self.text, claim.number.end):
            matches = filter(None, map(SHOT_HEADING.fullmatch, self._columns))
            headings = [match[0] for match in matches if match[1] == shot.lastgroup]
        elif (part := IN_PART.match(self.text, claim.number.end)) and not self._is_so_far(claim):
            matches = filter(None, map(NUMBERED.fullmatch, self._columns))
            headings = [match[0] for match in matches if ORDINALS[int(match[2])] == part[1]]
        return [fact for heading in headings for fact in self._columns[heading]]

    def _is_so_far(self, claim: Figure) -> bool:
        """Whether it may be the score at some moment of the game."""
        start = max(claim.sentence.start, claim.number.start - 40)
        return bool(self._parts and SO_FAR.search(self.text, start, claim.number.end + 12))

    def _with_value(self, claim: Figure) -> list[Figure]:
        return list(islice(matching.repeated(claim, self.facts, price=False), 40))

    def _pair(self, first: Figure, second: Figure) -> Check:
        """Its two sides come from one column, or from two of one row that belong together."""
        if (first.value, second.value) in self._scores(second):
            return [first, second]
        ones, others = self._with_value(first), self._with_value(second)
        if named := self._named(second):
            ones, others = ([f for f in named if f.value == c.value] for c in (first, second))
        elif self._is_so_far(second) or not (self._parts or (ones and others)):
            return None
        elif self._is_final(second):
            ones = [fact for fact in ones if not NUMBERED.fullmatch(fact.heading)]
        owners = first.sentence.owners
        for one, other in product(ones, others):
            if one.role or other.role or not (one.row and other.row):
                if abs(one.number.end - other.number.start) < 6 or not (one.row or one.role):
                    return None
            elif one is not other and self._go_together(one, other, owners):
                return [first, second] if self._parts else None
        pair = self.claims.text.original[first.number.start : second.number.end]
        return tr("{pair} joins numbers that the input has apart", pair=pair)

    def _go_together(self, one: Figure, other: Figure, named: frozenset[str]) -> bool:
        first, second = one.heading.lower(), other.heading.lower()
        if first.split()[-1:] == second.split()[-1:]:
            return True
        if one.row is not other.row or (named and one.owners and one.owners.isdisjoint(named)):
            return False
        if not (self._parts or self.facts.vocabulary.abbreviations):
            return True  # no stat line, so it may be any range
        is_made_of_tried = first[:-1] == second[:-1] and first[-1:] + second[-1:] == "ma"
        return is_made_of_tried or (first[:1], second[:1]) in (("w", "l"), ("l", "w"))

    def _margin(self, claim: Figure) -> Check:
        """In "won by 6" and "a 6-point win", it is a difference of two scores."""
        is_named = bool(MARGIN.match(self.text, claim.number.end))
        if not (is_named or claim.link == "by") or claim.hedge:
            return None
        if any(one - other == claim.value for one, other in self._scores(claim)):
            return [claim]
        is_named |= self._is_final(claim) or bool(self._named(claim))
        if not is_named or len(self._parts) != 2 or self._is_so_far(claim):
            return None
        return tr("{number} is not the margin between two scores", number=claim.text)

    def _other_column(self, claim: Figure) -> Check:
        named = [fact for fact in self._named(claim) if fact.is_percent == claim.is_percent]
        if claim.hedge or claim.link == "by" or claim.unit not in ("", "%", "point"):
            return ""
        if claim.field and not any(fact.unit == claim.unit for fact in named):
            return ""
        # A side that the sentence does not name as the input does may go by a nickname.
        is_known = claim.owner_is_said or all(f.owners <= claim.sentence.owners for f in named)
        own = [fact for fact in named if is_known and fact.owners & claim.owners] or named
        if not own:
            return ""
        if any(abs(fact.value - claim.value) < 1 for fact in own):
            return [claim]
        if not claim.owner_is_said and claim.value == sum(fact.value for fact in named):
            return ""
        return self._misplaced(claim, own[0])

    def _other_rating(self, claim: Figure) -> str:
        """One review's stars, given in place of the rating of the whole."""
        if self._parts or not ("score" in claim.fields or claim.noun == "star"):
            return ""
        rated = [column for column in self._columns.values() if column[0].field == "score"]
        whole = [column[0] for column in rated if len(column) == 1]
        if len(whole) != 1 or any(each.value == whole[0].value for each in self.claims.all):
            return ""
        if ONE_OPINION.search(self.text, claim.sentence.start, claim.number.end + 13):
            return ""
        is_one = any(fact.value == claim.value for column in rated for fact in column)
        return self._misplaced(claim, whole[0]) if is_one else ""

    def _misplaced(self, claim: Figure, right: Figure) -> str:
        source = reasons.source(right, self.facts)
        return tr("{number} does not fit: {source}", number=claim.text, source=source)
