"""Counting lengths of time forward or back, from a date or a time of day."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from csv_evals.checks.grounding.figures import Figure
from csv_evals.checks.grounding.roles import NO_SENTENCE
from csv_evals.checks.grounding.text import Span, Text
from csv_evals.checks.patterns import lazy

Steps = Sequence[tuple[int, Figure]]  # lengths, each after 1 for forward or -1 for back

MOST_STEPS = 3
UNIT = lazy(r"[ -]?(?:(?:business|working|calendar|рабочих|календарных) )?[^\W\d]+")
UNIT_WORDS = r"[ -]?(?:[^\W\d]+\.? ){1,3}?"
EARLIER = lazy(rf"{UNIT_WORDS}(?:before|prior|earlier|behind|in advance|раньше|заранее|до \D)")
LATER = lazy(rf"{UNIT_WORDS}(?:from|after|later|после|позже|с (?:момента|даты|дня))")
# «За 40 минут» may count either way, and «на 14 дней» may count the first day.
UNCLEAR = lazy(r"clos|cancel|notice|\bago\b|ahead of|\b(?:за|на) \d|закры|отмен|назад")


def plain_steps(lengths: list[Figure], text: Text) -> Iterator[Steps]:
    """Those that follow one another, added up, and each length as its words have it."""
    known = [(way, length) for length in lengths if (way := _way(length, text))]
    forward = [step for step in known if step[0] > 0]
    yield from (forward[:count] for count in range(2, len(forward) + 1))
    yield from ([step] for step in known)


def any_steps(lengths: list[Figure]) -> Iterator[Steps]:
    for count in range(1, MOST_STEPS + 1):
        for some, ways in product(combinations(lengths, count), product((1, -1), repeat=count)):
            yield list(zip(ways, some, strict=True))


def working(start: Span, steps: Steps, text: Text) -> str:
    terms = (f"{'+' if way > 0 else '−'} {_with_unit(each, text)}" for way, each in steps)
    return " ".join([text.quote(start), *terms])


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
