"""Counting lengths of time forward or back, from a date or a time of day."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from csv_evals.checks.grounding.dates import CALENDAR, WORKING
from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.roles import NO_SENTENCE
from csv_evals.checks.grounding.swaps import words_around, words_beside
from csv_evals.checks.grounding.text import Span, Text
from csv_evals.checks.patterns import lazy
from csv_evals.records import Record

Steps = Sequence[tuple[int, Figure]]  # lengths, each after 1 for forward or -1 for back

MOST_STEPS = 3
WHEN = lazy(
    r"\bwhen\b|what (?:time|date|day)|deadline|too late|когда|во сколько|какого числа|како\w+ время"
)
UNIT = lazy(rf"[ -]?(?:(?:{WORKING}|{CALENDAR}) )?[^\W\d]+")
UNIT_WORDS = r"[ -]?(?:[^\W\d]+ |(?:мин|min|ч|дн)\. ){1,3}?"
EARLIER = lazy(rf"{UNIT_WORDS}(?:before|prior|earlier|behind|in advance|раньше|заранее|до \D)")
LATER = lazy(rf"{UNIT_WORDS}(?:from|after|later|после|позже|с (?:момента|даты|дня))")
# «За 40 минут» may count either way, and «на 14 дней» may count the first day.
UNCLEAR = lazy(r"clos|cancel|notice|\bago\b|ahead of|\b(?:за|на) \d|закры|отмен|назад")


class Reckoning(Record, frozen=True):
    """A moment that follows plainly from the input."""

    working: str
    words: frozenset[str]  # that tell its last step from the input's other lengths
    is_asked_for: bool  # the input asks when, and no step is left out before it

    def is_meant(self, span: Span, answer: Text) -> bool:
        """Any time is some hours after another, so the question or the words must point to it."""
        return self.is_asked_for or not self.words.isdisjoint(words_around(span, answer))


def plain_steps(lengths: list[Figure], text: Text) -> Iterator[Steps]:
    """Each length as its words have it, and those that follow one another added up."""
    known = [(way, length) for length in lengths if (way := _way(length, text))]
    forward = [step for step in known if step[0] > 0]
    yield from ([step] for step in known)
    yield from (forward[:count] for count in range(2, len(forward) + 1))


def reckon(start: Span, steps: Steps, lengths: list[Figure], text: Text) -> Reckoning:
    terms = (f"{'+' if way > 0 else '−'} {_with_unit(each, text)}" for way, each in steps)
    (way, first), last = steps[0], steps[-1][1]
    skipped = (each for each in lengths if each.number.start < first.number.start)
    is_whole = way < 0 or not any(_way(each, text) > 0 for each in skipped)
    words = words_beside(last.number, text)
    return Reckoning(" ".join([text.quote(start), *terms]), words, is_whole and _asks_when(text))


def _asks_when(text: Text) -> bool:
    return bool(WHEN.search(text.folded, max(len(text.folded) - 400, 0)))


def any_steps(lengths: list[Figure]) -> Iterator[Steps]:
    for count in range(1, MOST_STEPS + 1):
        for some, ways in product(combinations(lengths, count), product((1, -1), repeat=count)):
            yield list(zip(ways, some, strict=True))


def _way(length: Figure, text: Text) -> int:
    """0 if the words do not say."""
    number = length.number
    if EARLIER.match(text.folded, number.end):
        return -1
    if LATER.match(text.folded, number.end):
        return 1
    lead = text.folded[max(number.start - 40, 0) : number.start].rpartition(". ")[2]
    around = lead.rpartition("\n")[2] + text.folded[number.start : number.end + 20]
    return 0 if UNCLEAR.search(around) else 1


def _with_unit(length: Figure, text: Text) -> str:
    unit = UNIT.match(text.original, length.number.end)
    return text.quote(length.number) + (
        unit[0] if unit and length.sentence is not NO_SENTENCE else ""
    )
