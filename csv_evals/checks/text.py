"""Checks of the answer's text as a whole: patterns, equality and likeness."""

import math
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from csv_evals.checks.criterion import CheckError, Finding, Subject, Test, has
from csv_evals.checks.lengths import EMOJI
from csv_evals.checks.normalize import fold, folded_answer
from csv_evals.checks.patterns import lazy
from csv_evals.checks.placeholders import NO_ROW, Row, fill
from csv_evals.checks.separators import unquoted
from csv_evals.checks.words import is_edge
from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr, translatable

if TYPE_CHECKING:
    import regex

# Decoration is not what an answer starts or ends with.
OPENING = lazy(rf"\A(?:{EMOJI}|[\u200d\ufe0f ])+")
FENCE = lazy(r"\A\s*```\w*\n")
CLOSING = lazy(rf"(?:{EMOJI}|[\u200d\ufe0f ]|:-?\))+\Z")
REGEX_SECONDS = 1
MOST_REPEATS = 100_000
SIMILAR_PERCENT = 80
COMPARISONS = {
    "is": (
        translatable('the answer is "{expected}"'),
        translatable('the answer is "{given}", not "{expected}"'),
    ),
    "starts with": (
        translatable('the answer starts with "{expected}"'),
        translatable('the answer starts with "{given}", not "{expected}"'),
    ),
    "ends with": (
        translatable('the answer ends with "{expected}"'),
        translatable('the answer ends with "{given}", not "{expected}"'),
    ),
}


@lru_cache(maxsize=1000)
def compile_regex(pattern: str) -> "regex.Pattern[str]":
    import regex

    # The engine unrolls counted repeats as it compiles, where no time limit reaches.
    of_groups = math.prod(int(count) or 1 for count in re.findall(r"\)\{(\d{1,12})", pattern))
    others = (int(count) for count in re.findall(r"(?<!\))\{(\d{1,12})", pattern))
    if of_groups * max(1, sum(others)) > MOST_REPEATS:
        raise UserError(
            tr("the regex repeats too many times."), tr("Use smaller counts in its { }.")
        )
    try:
        return regex.compile(pattern)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        fix = tr("Correct the pattern, or put plain words in quotes instead.")
        raise UserError(tr("the regex is broken: {error}.", error=error), fix) from None


def find_all(pattern: "regex.Pattern[str]", text: str) -> list[str]:
    """The matches, or as many as there was time for. Raises CheckError if that is none."""
    found = []
    try:
        for match in pattern.finditer(text, timeout=REGEX_SECONDS, concurrent=False):
            found.append(match[0])
    except (TimeoutError, MemoryError):
        if not found:
            what = tr(
                "the regex {pattern} ran for more than {seconds} s",
                pattern=shorten(pattern.pattern),
                seconds=REGEX_SECONDS,
            )
            raise CheckError(what) from None
    return found


def matches(value: str, row: Row = NO_ROW, any_case: bool = False) -> Test:
    if slashed := re.fullmatch(r"([/`])(.+)\1g?([imsu]*)g?", value):
        value = f"(?{slashed[3]}:{slashed[2]})" if slashed[3] else slashed[2]
    value = fill(value, row, re.escape)
    pattern = compile_regex(f"(?i){value}" if any_case else value)

    def test(subject: Subject) -> Finding:
        if not (found := find_all(pattern, subject.answer)):
            return Finding(False, tr("nothing in the answer matches {value}", value=shorten(value)))
        if not found[0]:
            return Finding(True, tr("the answer matches the regex"))
        return has(found[0], others=found)

    return test


def matches_in_any_case(value: str, row: Row = NO_ROW) -> Test:
    return matches(value, row, any_case=True)


def compared(typed: str, verb: str, holds: Callable[[str], bool], subject: Subject) -> Finding:
    met, missed = COMPARISONS[verb]
    if holds(subject.answer):
        return Finding(True, tr(met, expected=shorten(typed)))
    shown = subject.answer.strip()[-40 if verb == "ends with" else 0 :]
    return Finding(False, tr(missed, given=shorten(shown), expected=shorten(typed)))


def _comparison(typed: str, verb: str, holds: Callable[[str, str], bool]) -> Test:
    marks = not fold(typed).strip("'")
    if not (wanted := fold(typed, marks)):
        raise UserError(
            tr("there is nothing between the quotes."), tr("Write the text to look for.")
        )
    folded = partial(fold, keep_marks=True) if marks else folded_answer
    return partial(compared, typed, verb, lambda text: holds(folded(text), wanted))


def equals(value: str, row: Row = NO_ROW) -> Test:
    def holds(text: str, wanted: str) -> bool:
        return wanted in (text, text.removesuffix("."), text.strip("'"))

    return _comparison(fill(unquoted(value), row), "is", holds)


def starts_with(value: str, row: Row = NO_ROW) -> Test:
    def holds(text: str, wanted: str) -> bool:
        if not text.startswith(wanted):
            text = text.lstrip("#>' ")
        if not text.startswith(wanted):
            text = OPENING.sub("", text)
        return text.startswith(wanted) and is_edge(text, len(wanted))

    test = _comparison(fill(unquoted(value), row), "starts with", holds)

    def in_or_out_of_a_fence(subject: Subject) -> Finding:
        finding, fence = test(subject), FENCE.match(subject.answer)
        return (
            test(Subject(subject.answer[fence.end() :])) if fence and not finding.found else finding
        )

    return in_or_out_of_a_fence


def ends_with(value: str, row: Row = NO_ROW) -> Test:
    def holds(text: str, wanted: str) -> bool:
        for closing in ("", "' ", "'.!), "):
            if (rest := text.rstrip(closing)).endswith(wanted):
                return is_edge(rest, len(rest) - len(wanted))
        bare = CLOSING.sub("", text[-len(wanted) - 80 :])
        return bare != text[-len(wanted) - 80 :] and holds(bare, wanted)

    return _comparison(fill(unquoted(value), row), "ends with", holds)


def similar_to(value: str, row: Row = NO_ROW) -> Test:
    from rapidfuzz.fuzz import ratio

    least = SIMILAR_PERCENT
    if own := re.fullmatch(r"(.*\S)\s*\(([1-9]\d?|100) ?%\)", value):
        value, least = own[1], int(own[2])
    typed = fill(unquoted(value), row)
    wanted = fold(typed)

    def test(subject: Subject) -> Finding:
        likeness = int(ratio(folded_answer(subject.answer), wanted))
        what = tr(
            'the answer is {likeness}% like "{typed}" (the bar is {least}%)',
            likeness=likeness,
            typed=shorten(typed),
            least=least,
        )
        return Finding(likeness >= least, what)

    return test
