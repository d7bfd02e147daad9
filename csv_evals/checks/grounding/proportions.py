"""Multiples, fractions and parts of an hour, in words: "doubled", «треть», "an hour and a half"."""

import re
from collections.abc import Iterator
from itertools import combinations, permutations

from csv_evals.checks.grounding.facts import Facts
from csv_evals.checks.grounding.implied import implied_facts
from csv_evals.checks.grounding.lengths import elapsed, given_lengths
from csv_evals.checks.grounding.measures import in_unit
from csv_evals.checks.grounding.numbers import Number
from csv_evals.checks.grounding.rulings import Ruling, Status
from csv_evals.checks.grounding.text import Text
from csv_evals.checks.patterns import lazy

MOST_AMOUNTS = 30  # with more, some two of them are in any ratio
MOST_OFF = 0.1
# In "a quarter earlier" and "a third day", the words measure nothing.
AS_A_SHARE = r"(?= of (?!an? )|[.,;)]| (?:is|are|was|were)\b)"
RATIOS = {
    r"doubled|halved|twice (?:as|the|its|that)|вдвое|в два раза|наполовину": 2,
    r"удвоил|удвоился|удвоилась|удвоилось|удвоились": 2,
    r"tripled|three times (?:as|the|its|that)|втрое|в три раза": 3,
    r"утроил|утроился|утроилась|утроилось|утроились": 3,
    r"quadrupled|four times (?:as|the|its|that)|вчетверо|в четыре раза": 4,
    r"в полтора раза": 1.5,
    rf"two[ -]thirds{AS_A_SHARE}|две трети|двух третей": 2 / 3,
    rf"three[ -]quarters{AS_A_SHARE}|три четверти(?! часа)|трех четвертей": 3 / 4,
    rf"(?:a |one[ -])third{AS_A_SHARE}|треть|трети": 1 / 3,
    rf"(?:a |one[ -])quarter{AS_A_SHARE}|четверть(?! час| век)": 1 / 4,
    rf"(?:a |one[ -])fifth{AS_A_SHARE}|пят(?:ая|ую) часть": 1 / 5,
}
MINUTES = {
    r"(?:an|one) hour and a quarter|часа? с четвертью": 75,
    r"(?:an|one) hour and a half": 90,
    r"(?:an|one) hour and three[ -]quarters": 105,
    r"three[ -]quarters of an hour|три четверти часа": 45,
    r"half an hour|полчаса|получаса": 30,
    r"quarter of an hour|четверть часа": 15,
}
SIZES = [*MINUTES.values(), *RATIOS.values()]
PHRASE = lazy(r"\b(?:" + "|".join(f"({words})" for words in (*MINUTES, *RATIOS)) + r")\b")
# A quick test for PHRASE.
CUES = frozenset(re.findall(r"\w{4,}", " ".join((*MINUTES, *RATIOS))))
RATE = lazy(r"\d\S* (?:(?!or |is )\w+ )?$")  # as in "55 cents a quarter"
# "More than doubled" may be nearly three times.
LOOSELY = lazy(r"\b(?:than|over|under|nearly|almost|least|чем|почти|более|менее|больше|меньше) $")


def may_have_proportions(answer: Text) -> bool:
    return not CUES.isdisjoint(answer.words) and bool(PHRASE.search(answer.folded))


def unfounded_proportions(answer: Text, facts: Facts) -> Iterator[Ruling]:
    """No rule can tell what such words compare, but it can see that nothing is in that ratio."""
    given = {_size(phrase) for phrase in PHRASE.finditer(facts.text.folded)}
    is_founded: dict[tuple[float, bool], bool] = {}
    for phrase in PHRASE.finditer(answer.folded):
        (start, end), size = phrase.span(), _size(phrase)
        if size in given or _is_read_as_a_number(answer, start, end):
            continue
        if phrase[0] == "a quarter" and RATE.search(answer.folded, max(start - 20, 0), start):
            continue
        is_loose = bool(LOOSELY.search(answer.folded, max(start - 12, 0), start))
        if (size, is_loose) not in is_founded:
            low, high = (0.7, 1.5) if is_loose else (1 - MOST_OFF, 1 + MOST_OFF)
            values = _minutes(facts) if size in MINUTES.values() else _ratios(answer, facts, size)
            fits = any(size * low <= value <= size * high for value in values)
            is_founded[size, is_loose] = fits or len(facts.amounts) > MOST_AMOUNTS
        status = Status.UNCHECKED if is_founded[size, is_loose] else Status.UNEXPLAINED
        yield Ruling(Number(start, end, ((size, 0),), in_words=True), status, is_given=True)


def _size(phrase: re.Match[str]) -> float:
    return SIZES[(phrase.lastindex or 1) - 1]


def _is_read_as_a_number(answer: Text, start: int, end: int) -> bool:
    """As "by a third" is, which is checked like any percentage."""
    return any(each.percent and start < each.end <= end for each in answer.numbers[:500])


def _minutes(facts: Facts) -> Iterator[float]:
    lengths = [in_unit(each, "minute") for each in (*given_lengths(facts), *elapsed(facts))]
    yield from (*lengths, *(each.value for each in facts.all[:MOST_AMOUNTS] if not each.unit))
    yield sum(lengths)
    for one, other in combinations(lengths, 2):
        yield from (one + other, abs(one - other))


def _ratios(answer: Text, facts: Facts, size: float) -> Iterator[float]:
    """Of the input's amounts and their totals, and those that a percentage stands for."""
    amounts = facts.all[:MOST_AMOUNTS]
    totals = [each for each in implied_facts(facts)[:MOST_AMOUNTS] if "total" in each.cues]
    percents = [each.value for each in answer.numbers[:MOST_AMOUNTS] if each.percent]
    for share in (*percents, *(each.value for each in amounts if each.is_percent)):
        yield from (share / 100, 1 + share / 100, 100 / (100 - share or 1))
    values = {each.value for each in (*amounts, *totals)}
    if size < 1:  # a share may be of the whole, or of the answer's own results
        values |= {each.value for each in answer.numbers[:MOST_AMOUNTS] if not each.in_words}
        parts = [each.value for each in amounts if not (each.is_percent or each.role)]
        if parts and max(parts) * 2 != sum(parts):  # or the largest is already their total
            values.add(sum(parts))
    yield from (one / other for one, other in permutations(values - {0}, 2))
