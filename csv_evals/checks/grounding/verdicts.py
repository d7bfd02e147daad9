"""Deciding each claim: supported, contradicted, invented or unexplained."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice, pairwise, permutations

import msgspec

from csv_evals.checks.criterion import Subject
from csv_evals.checks.grounding import (
    comparisons,
    course,
    marks,
    matching,
    measures,
    objections,
    wording,
)
from csv_evals.checks.grounding.asides import is_unfounded_aside, may_be_miscounted
from csv_evals.checks.grounding.claims import Claims, claims_of
from csv_evals.checks.grounding.facts import facts_of
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.lengths import multipliers
from csv_evals.checks.grounding.misplacement import are_apart
from csv_evals.checks.grounding.rulings import IN_DOUBT, MET, WRONG, Objection, Ruling, Status
from csv_evals.checks.grounding.scores import Check, Scores
from csv_evals.checks.grounding.spans import other_date
from csv_evals.checks.grounding.swaps import other_label, swapped_labels
from csv_evals.checks.grounding.text import read
from csv_evals.checks.grounding.weighing import doubts, explanation, steps
from csv_evals.checks.grounding.weighing.doubts import Doubt
from csv_evals.checks.grounding.weighing.meanings import FEW_FACTS, Meanings
from csv_evals.checks.grounding.weighing.omissions import is_partial
from csv_evals.checks.grounding.weighing.plain import NO_LUCK
from csv_evals.checks.grounding.weighing.setting import REACH, Citations, Setting
from csv_evals.checks.grounding.wording import Placing
from csv_evals.checks.patterns import lazy
from csv_evals.language import Language, current_language

MOST_LUCK = 0.3  # that a sum may rest on, and still count
# The probabilities of being wrong above which a number is suspect, and fails.
IN_MARKETS, ELSEWHERE = (0.3, 0.8), (0.45, 0.87)
LEAST_ODDS = 3  # of another fact, for a number of the input to be doubted at all
MOST_SOUGHT = 60  # claims to find a sum for; the rest stay unexplained
MOST_WEIGHED = 300  # claims that repeat a fact
MOST_MATCHES = 40  # facts with a claim's value; with more, it may be any of them
SUM_CUES = ("total", "average", "difference", "share")  # "The Pro plan is $50" tells of no sum
EXAMPLE = lazy(
    r"(?m)example|e\.g\.|for instance|such as|like|sample|template|format|\bas in\b"
    r"|пример|образ(?:ец|ц)|шаблон|формат|вроде"
    r"|^\W*(?:a|answer|assistant|agent|bot|output|reply|ответ|бот|ассистент|оператор)\W*:"
)
RELATIVE_YEAR = lazy(r"(?:last|next|this|previous) (?:year|season)|(?:прошл|следующ)\w+ год")


class Verdict(msgspec.Struct):
    claim: Figure
    is_price: bool
    matches: list[Figure]  # the facts with its value
    refusals: list[tuple[Objection, Figure]] = []  # those of them that it cannot mean
    status: Status = Status.UNEXPLAINED
    fact: Figure | None = None  # that supports it
    reason: str = ""  # why it is contradicted or suspect
    doubt: Doubt | None = None
    is_certain: bool = True  # else a judge is asked, whether it is met or fails

    @property
    def ruling(self) -> Ruling:
        working = self.fact.working if self.fact else ""
        is_given = bool(self.matches) and self.status in WRONG
        return Ruling(
            self.claim.number, self.status, self.reason, working, self.is_certain, is_given
        )


class Audit:
    """Numbers that repeat a fact are found first, since the others may be computed from them."""

    def __init__(self, claims: Claims, background: str) -> None:
        self.claims, self.facts, self.prompt = claims, claims.facts, facts_of(background)
        self.all = [self._look_up(claim) for claim in claims.all if claims.is_claim(claim)]
        self.unsettled = 0  # numbers that neither the input nor a sum gives
        # Outside markets, "in 1998" and "within 30 days" are facts like any other.
        self.weighed_roles = ("",) if self.facts.is_market else ("", "year", "period")

    def verdicts(self) -> list[Verdict]:
        copied = [at for at, verdict in enumerate(self.all) if verdict.fact]
        others = [at for at, verdict in enumerate(self.all) if not verdict.fact]
        if left := [at for at in others if not self._settle_by_rule(self.all[at])]:
            self._work_out(left)
            unsettled = [at for at in left[:MOST_SOUGHT] if not self.all[at].fact]
            for at in sorted({*unsettled, *(at + 1 for at in unsettled)} - {0}):
                self._measure_to_marks(at)
        for at in copied[:MOST_WEIGHED]:
            self._review(at)
        self._check_comparisons()
        if self.facts.tables and not self.facts.is_market:
            self._check_against_tables()
        if wrong := [verdict for verdict in self.all if verdict.status in WRONG]:
            is_followed = not any(verdict.status in IN_DOUBT for verdict in self.all)
            for verdict in wrong:
                verdict.is_certain = doubts.is_final(
                    verdict.doubt, bool(verdict.matches), is_followed
                )
        return self.all + list(self._asides())

    def _asides(self) -> Iterator[Verdict]:
        """Small counts and lengths are left to a judge where the input has enough to count."""
        judged = {id(verdict.claim) for verdict in self.all}
        for claim in self.claims.all:
            if id(claim) in judged:
                continue
            verdict = Verdict(claim, is_price=False, matches=[])
            if is_unfounded_aside(claim, self.claims):
                if not self._is_in_prompt(verdict):
                    yield verdict
            elif may_be_miscounted(claim, self.facts):
                yield _decide(verdict, Status.UNCHECKED, None)

    def _check_comparisons(self) -> None:
        for first, second in pairwise(self.all):
            if first.fact and second.fact and first.claim.sentence is second.claim.sentence:
                pair = [(first.claim, first.fact), (second.claim, second.fact)]
                _apply(comparisons.misstated(pair, self.facts), first, second)

    def _check_against_tables(self) -> None:
        scores = Scores(self.claims)
        for previous, verdict in zip([None, *self.all], self.all, strict=False):
            check = scores.check(previous.claim if previous else None, verdict.claim)
            _apply(check or other_date(verdict.claim, self.claims), previous, verdict)

    @cached_property
    def citations(self) -> Citations:
        citations = Citations(self.claims, [verdict.claim for verdict in self.all])
        for at, verdict in enumerate(self.all):
            if verdict.fact and verdict.fact.role in self.weighed_roles:
                citations.cite(at, verdict.fact)
        return citations

    def meanings(self, at: int) -> Meanings:
        verdict = self.all[at]
        if self._placing(verdict) in (Placing.NONE, Placing.GUESS):
            windows = matching.result_windows(verdict.claim, self.facts)
        else:  # a level or quote stands only if a sum gives it to the last digit
            windows = [matching.window(each, "", price=True) for each in verdict.claim.readings]
        return Meanings(Setting(self.citations, at), verdict.matches, windows)

    def _placing(self, verdict: Verdict) -> Placing:
        return wording.placing(verdict.claim, self.facts) if verdict.is_price else Placing.NONE

    def _is_in_prompt(self, verdict: Verdict) -> bool:
        is_there = any(matching.repeated(verdict.claim, self.prompt, verdict.is_price))
        return is_there and not verdict.refusals

    def _look_up(self, claim: Figure) -> Verdict:
        facts, price = self.facts, self.claims.is_price(claim)
        matches = list(islice(matching.repeated(claim, facts, price), MOST_MATCHES))
        matches.sort(key=lambda fact: fact.value != claim.value)  # 17 is 17 before it is 16.5
        verdict, support, is_refuted = Verdict(claim, price, matches), None, False
        for fact in matches:
            if objection := objections.objection(claim, fact, facts, self.claims.named):
                verdict.refusals.append((objection, fact))
                is_plain = objection.is_sure and not objection.is_misplaced
                is_refuted |= is_plain and matching.is_placed(claim, fact, facts)
            elif matching.is_placed(claim, fact, facts) and self._is_confirmed(claim, fact):
                verdict.is_certain = not matching.has_look_alike(claim, fact, facts)
                return _decide(verdict, Status.SUPPORTED, fact)
            else:
                support = fact if not support or (support.role and not fact.role) else support
        if len(matches) == MOST_MATCHES:
            return _decide(verdict, Status.UNPLACED, support or matches[-1])
        return _decide(verdict, Status.UNPLACED, support) if support and not is_refuted else verdict

    def _is_confirmed(self, claim: Figure, fact: Figure) -> bool:
        """Outside market data, a label that fits may fit the input's other numbers as well."""
        facts = self.facts
        if facts.is_market or len(facts.text.numbers) < 2:
            return True
        if fact.row and not fact.role:
            owned = facts.by_owner.get(min(fact.owners, default=""), {})
            rivals = (series[0] for series in owned.values() if series[0].field == fact.field)
            return all(rival.fields <= fact.fields or rival.value == fact.value for rival in rivals)
        return self.claims.text.beside(claim.number) == facts.text.beside(fact.number)

    def _settle_by_rule(self, verdict: Verdict) -> bool:
        """Whether a claim that repeats no fact could be decided without weighing."""
        claim, facts = verdict.claim, self.facts
        if self.claims.is_implied(claim, facts) or self.claims.is_implied(claim, self.prompt):
            verdict.status = Status.SUPPORTED if facts.is_market else Status.UNPLACED
        elif not verdict.is_price and self._is_in_prompt(verdict):
            verdict.status = Status.SUPPORTED  # "a stop 2% below", as the prompt asks
        elif claim.role in ("year", "code", "ordinal"):
            is_relative = claim.role == "year" and RELATIVE_YEAR.search(facts.text.folded)
            is_near = is_relative and any(abs(claim.value - year) <= 1 for year in facts.years)
            verdict.status = Status.UNEXPLAINED if is_near else Status.INVENTED
        elif not verdict.refusals and (move := course.plain_move(claim, facts)):
            _decide(verdict, Status.SUPPORTED, move)
        elif wording.is_direct(claim, facts) and (wrong := objections.wrong_size(claim, facts)):
            _decide(verdict, Status.CONTRADICTED, wrong)
        elif restated := measures.converted(claim, self.claims):
            _decide(verdict, Status.LIKELY, restated)
        elif span := measures.time_between(claim, self.claims):
            if measures.is_plainly_a_span(claim, self.claims):
                _decide(verdict, Status.LIKELY, span)
        else:
            return False
        return True

    def _measure_to_marks(self, at: int) -> None:
        """A round mark is no claim, if the number beside it is the distance to it."""
        for mark, gap in permutations(self.all[at - 1 : at + 1], 2):
            is_new = all(fact.value != mark.claim.value for fact in mark.matches)
            if gap.matches or not (is_new and marks.is_a_mark(mark.claim)):
                continue
            earlier = reversed(self.all[max(at - REACH, 0) : at - 1])
            said = [each.fact for each in earlier if each.fact]
            if distance := marks.distance_to(mark.claim, gap.claim, said, self.claims):
                _decide(gap, Status.SUPPORTED, distance).is_certain = False
                _decide(mark, Status.UNCHECKED, None)

    def _work_out(self, places: list[int]) -> None:
        """Sure sums are taken first, since each may explain another, even an earlier one."""
        left = {}
        for at in places[:MOST_SOUGHT]:
            if not self._explain(at, meanings := self.meanings(at), NO_LUCK):
                left[at] = meanings
        has_results = len(left) < len(places[:MOST_SOUGHT])
        for at in list(left):
            left[at] = self.meanings(at) if has_results else left[at]
            if self._explain(at, left[at], MOST_LUCK):
                del left[at]
                has_results = True
        self.unsettled = sum(not self.all[at].matches for at in left)
        for at in places:
            verdict = self.all[at]
            if at in left:
                self._doubt(verdict, left[at])
            elif not (verdict.fact or verdict.reason) and self._placing(verdict) is Placing.LEVEL:
                verdict.status = Status.INVENTED
            if verdict.status not in MET and self._is_in_prompt(verdict):
                verdict.status = Status.FROM_PROMPT
        for at in left:
            if self.all[at].status in WRONG and self._may_follow(at):
                self.all[at].status, self.all[at].reason = Status.UNEXPLAINED, ""

    def _may_follow(self, at: int) -> bool:
        """A bill is worked out in steps, and one that the rules missed must not fail the next."""
        verdict, facts = self.all[at], self.facts
        claim, placing = verdict.claim, self._placing(verdict)
        if steps.may_be_scaled(claim, [fact for _, fact in verdict.refusals], facts):
            return True
        if verdict.refusals or (verdict.doubt and doubts.MISCOUNTED in verdict.doubt.clues):
            return False
        is_near = verdict.is_price and facts.is_market and wording.is_near_a_price(claim, facts)
        if is_near or placing in (Placing.LEVEL, Placing.QUOTE):
            return steps.may_be_a_price(claim, facts.amounts)
        is_an_amount = claim.is_precise and not claim.is_percent and not claim.is_move
        if facts.is_market and not is_an_amount and len(facts.amounts) > FEW_FACTS - 2:
            return False
        if steps.may_be_a_bill(claim, facts):
            return True
        nearby = self.all[max(at - REACH, 0) : at + REACH + 1]
        said = [each.claim for each in nearby if each.status not in WRONG]
        said = [each for each in said if each.value != claim.value]
        return steps.may_follow(claim, [*facts.amounts, *multipliers(facts)], said)

    def _explain(self, at: int, meanings: Meanings, most_luck: float) -> bool:
        """Whether a sum settles a claim: as right, or as going the wrong way."""
        verdict, facts = self.all[at], self.facts
        luck = explanation.luck_of_sum(meanings, self._placing(verdict))
        refused = [fact for objection, fact in verdict.refusals if objection.is_sure]
        if luck > most_luck or explanation.is_rather_a_fact(meanings, refused):
            return False
        found = explanation.explain(meanings)
        if isinstance(found, Objection):
            _decide(verdict, Status.CONTRADICTED, found)
        elif _is_by_chance(found, verdict, facts.is_market) or is_partial(found, meanings.setting):
            return False
        else:
            is_told = not verdict.claim.sentence.cues.isdisjoint(SUM_CUES) or verdict.claim.is_move
            is_sure = facts.is_market or (is_told and (luck <= NO_LUCK or len(facts.amounts) < 4))
            _decide(verdict, Status.SUPPORTED if is_sure else Status.LIKELY, found)
            verdict.is_certain = False  # the sum is right, but may be of the wrong things
            self.citations.cite(at, found)
        return True

    def _doubt(self, verdict: Verdict, meanings: Meanings) -> None:
        if not verdict.refusals:
            doubt = doubts.of_absent(meanings, self._placing(verdict), self.unsettled - 1)
            self._weigh(verdict, doubt)
            return
        objection, fact = max(verdict.refusals, key=lambda each: meanings.probability_of(each[1]))
        if not objection.is_misplaced:
            _decide(verdict, Status.SUSPECT, objection)
        else:
            _decide(verdict, Status.UNPLACED, fact)
        # Any of the input's numbers can mark a bound.
        if objection.is_sure or not verdict.claim.is_bound:
            self._weigh(verdict, doubts.of_given(meanings, fact, objection, self.unsettled))

    def _weigh(self, verdict: Verdict, doubt: Doubt) -> None:
        suspect, wrong = IN_MARKETS if self.facts.is_market else ELSEWHERE
        verdict.doubt = doubt
        if doubt.probability > wrong:
            verdict.status = Status.CONTRADICTED if doubt.reason else Status.INVENTED
            verdict.reason = doubt.reason
        elif doubt.probability > suspect and verdict.status is not Status.UNEXPLAINED:
            verdict.status, verdict.reason = Status.SUSPECT, doubt.reason

    def _review(self, at: int) -> None:
        """A number of the input may be there for something else than its words point to."""
        verdict, facts = self.all[at], self.facts
        claim, fact = verdict.claim, verdict.fact
        if not fact or {claim.role, fact.role} - set(self.weighed_roles):
            return
        if claim.heading_for:
            beside = [(each.claim, each.fact) for each in Setting(self.citations, at).beside]
            if objection := course.wrong_course(claim, fact, [*beside, (claim, fact)], facts):
                _decide(verdict, Status.CONTRADICTED, objection)
                return
        if claim.is_bound or "condition" in claim.cues or self._is_beyond_doubt(at, fact):
            return
        meanings = self.meanings(at)
        if meanings.rival[0] > LEAST_ODDS and not self._explain(at, meanings, NO_LUCK):
            self._weigh(verdict, doubts.of_given(meanings, fact, None, self.unsettled))
        is_open = verdict.status is Status.UNPLACED and len(verdict.matches) == 1
        if is_open and (reason := self._other_label(at, claim, fact)):
            _decide(verdict, Status.SUSPECT, Objection(reason))

    def _other_label(self, at: int, claim: Figure, fact: Figure) -> str:
        facts, given = self.facts, self.citations.uses
        rivals = [
            each.number
            for each in facts.amounts[:MOST_MATCHES]
            if each.unit == fact.unit and each.value != fact.value and not given[id(each)]
            if (fact.unit and not fact.is_money) or fact.value / 3 < each.value < fact.value * 3
            if each.is_move == fact.is_move and each.stage == fact.stage
        ]
        reason = other_label(claim.number, self.claims.text, fact.number, rivals, facts.text)
        return reason or self._swapped_labels(at, claim, fact)

    def _swapped_labels(self, at: int, claim: Figure, fact: Figure) -> str:
        answer, data = self.claims.text, self.facts.text
        found = (
            swapped_labels(claim.number, answer, fact.number, twin.claim.number, its.number, data)
            for twin in self.all[at + 1 : at + 4]
            if (its := twin.fact) and not its.working
            if its.unit == fact.unit and its.value != fact.value
        )
        return next(filter(None, found), "")

    def _is_beyond_doubt(self, at: int, fact: Figure) -> bool:
        verdict = self.all[at]
        claim = verdict.claim
        if len(self.facts.all) < 2 or len(verdict.matches) == MOST_MATCHES:
            return True
        nearby = self.all[max(at - REACH, 0) : at + REACH + 1]
        beside = (each for each in nearby if each.claim.sentence is claim.sentence)
        results = (each.fact for each in beside if each.fact and each.claim.is_precise)
        operands = (operand for result in results for operand in result.operands)
        if claim.link == "from" and any(each is fact for each in operands):
            return True  # as in "up 2.80 from 182.05"
        if verdict.status is not Status.SUPPORTED or claim.role or fact.stage != claim.stage:
            return False
        twins = (each.claim for each in nearby if each.fact is fact and each is not verdict)
        return not any(are_apart(claim, twin) for twin in twins)


def _decide(verdict: Verdict, status: Status, ground: Figure | Objection | None) -> Verdict:
    verdict.status = status
    if isinstance(ground, Objection):
        verdict.reason = ground.reason
    else:
        verdict.fact = ground
    return verdict


def _apply(check: Check, previous: Verdict | None, verdict: Verdict) -> None:
    """A score that fits outweighs doubts about its numbers taken one by one."""
    if isinstance(check, list):
        for each in filter(None, [previous, verdict][-len(check) :]):
            each.status = Status.SUPPORTED if each.status is Status.SUPPORTED else Status.UNPLACED
    elif check and verdict.status in (*MET, Status.UNPLACED):
        _decide(verdict, Status.SUSPECT, Objection(check))


def _is_by_chance(result: Figure, verdict: Verdict, is_market: bool) -> bool:
    claim, operands = verdict.claim, result.operands
    # A move in a price gives no RSI, and no number of days.
    is_of_prices = is_market and any("price" in each.kinds for each in operands)
    is_plain = not (claim.is_money or claim.is_percent or claim.is_move)
    if is_of_prices and is_plain and (claim.field == "rsi" or claim.unit in ("day", "week")):
        return True
    # The mean of 21% and 20% rounds to 21%, and is no excuse for a misplaced 21%.
    sources = [*operands, *(end for each in operands if each.is_percent for end in each.operands)]
    is_its_own = any(each is fact for _, fact in verdict.refusals for each in sources)
    return is_its_own and "average" not in claim.cues


def verdicts_of(subject: Subject) -> list[Verdict]:
    if not read(subject.answer).numbers:
        return []
    answer, data, prompt = subject.answer, subject.data, subject.background
    verdicts = _verdicts(answer, data, prompt, current_language())
    if any(each.status is Status.FROM_PROMPT for each in verdicts) and _gives_prices(subject):
        return _verdicts(answer, f"{data}\n\n{prompt}", "", current_language())
    return verdicts


def _gives_prices(subject: Subject) -> bool:
    """A support bot's prompt holds its price list. A brief's holds stale examples."""
    if any(turn.role != "user" for turn in subject.case.history):
        return False  # an earlier answer may have invented the price
    data, prompt = facts_of(subject.data), facts_of(subject.background)
    return not (data.is_market or prompt.is_market or EXAMPLE.search(prompt.text.folded))


@lru_cache(maxsize=2)
def _verdicts(answer: str, data: str, background: str, language: Language) -> list[Verdict]:
    return Audit(claims_of(answer, facts_of(data)), background).verdicts()
