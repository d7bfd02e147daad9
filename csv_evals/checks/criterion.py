"""What a check is given, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from csv_evals.display import shorten
from csv_evals.language import Language, current_language, tr
from csv_evals.records import Case, Column, Record, ToolCall


class CheckError(Exception):
    """The check broke, which says nothing of the answer: the row is ERROR."""


class Resources(Record, frozen=True):
    """What local settings lend to checks. A sheet cannot name these."""

    database: Path | None = None
    functions: Mapping[str, Callable[..., Any]] = {}
    connections: dict[int, Any] = {}  # to the database, by thread. They close with this record


class Subject(Record, frozen=True):
    """An answer, with all that the model was given."""

    answer: str  # its words alone
    data: str = ""  # the input, attachment, columns in the prompt, earlier user turns, context
    background: str = ""  # the prompt's fixed text and earlier assistant turns
    case: Case = Case("")
    resources: Resources = Resources()
    whole: str = ""  # the object that holds the answer, if it came with context or calls
    context: str = ""  # what was retrieved for it
    calls: tuple[ToolCall, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.answer.strip() or self.calls)


class OpenNumber(Record, frozen=True):
    """A number of the answer that the rules could not settle, so the judge is asked about it."""

    quote: str  # exactly as in the answer
    start: int  # its place there
    clause: str  # the words around it, for the judge to find it by
    in_input: bool = False  # then only its owner is in doubt; otherwise it needs a formula
    is_slight: bool = False  # so slight a doubt that the question on the criterion covers it


class Finding(Record, frozen=True):
    """Whether the thing that a check names is there. The column says if that is good."""

    found: bool | None  # None if the rule is unsure: the judge decides, or else it is REVIEW
    evidence: str  # reads well alone, as the reason of a failed row
    quotes: tuple[str, ...] = ()  # exactly as in the answer, to be highlighted
    # A check of form could not be applied, so no ban is cleared. That is for a person, not a judge.
    unreadable: bool = False
    tentative: bool = False  # it stands with no judge, but a judge is asked and may differ
    open_numbers: tuple[OpenNumber, ...] = ()
    sought: tuple[str, ...] = ()  # the words that were not there
    may_be_in_a_file: bool = False  # its quotes may come from a picture or a PDF

    @property
    def is_open(self) -> bool:
        """Whether a judge is asked. What a rule knows, no judge changes."""
        return (self.found is None and not self.unreadable) or self.tentative


Test = Callable[[Subject], Finding]
Decider = Literal["rule", "rule, then judge", "judge"]


class Criterion(Record, frozen=True):
    text: str  # as typed, with the row's cells in it. A criterion is known by it from run to run
    column: Column
    reading: str  # how it was read, in a few words
    banned: bool = False  # whether a find breaks it
    test: Test | None = None  # None leaves it to the judge
    decider: Decider = "rule"  # as far as that is known before there is an answer
    reads_input: bool = False  # it compares the answer with what the model was given
    bare_words: bool = False  # with no judge, a search for the words settles their absence
    is_slow: bool = False  # it may wait on outside code, so it is run off the event loop
    weight: float = 1.0
    scale: tuple[int, int, int] | None = None  # lowest, highest, least that passes
    validate: Callable[[Resources], None] | None = None  # raises UserError before any spending
    # Set while it has `{{column}}` in it. It raises UserError if the row cannot fill it.
    for_case: "Callable[[Case], Criterion] | None" = None
    function: str = ""  # the name of the Python check that it calls
    alternatives: tuple[str, ...] = ()  # their readings, if any of several things will do

    def filled(self, case: Case) -> "Criterion":
        return self.for_case(case) if self.for_case else self

    def check(self, subject: Subject) -> Finding:
        """What the rules make of an answer. Raises CheckError if the check breaks."""
        if self.test is None:
            return Finding(None, tr('"{text}" needs a judge or a person', text=shorten(self.text)))
        return self.test(subject)


def any_of(*tests: Test) -> Test:
    def test(subject: Subject) -> Finding:
        return _combine([each(subject) for each in tests])

    return tests[0] if len(tests) == 1 else test


def first_found(*tests: Test) -> Test:
    """Like `any_of`, for a demand: one certain find is enough, where a ban marks them all."""

    def test(subject: Subject) -> Finding:
        findings = []
        for each in tests:
            if (finding := each(subject)).found and not finding.tentative:
                return finding
            findings.append(finding)
        return _combine(findings)

    return test


def all_of(*tests: Test) -> Test:
    def test(subject: Subject) -> Finding:
        findings = [each(subject) for each in tests]
        worst = min(findings, key=lambda each: (False, None, True).index(each.found))
        quotes = _distinct(quote for each in findings for quote in each.quotes)
        return replace(worst, quotes=quotes) if worst.found else worst

    return test


def _combine(findings: Sequence[Finding]) -> Finding:
    """A find outranks a doubt, and a doubt outranks an absence."""
    hits = sorted((each for each in findings if each.found), key=lambda each: each.tentative)
    doubts = [each for each in findings if each.found is None]
    quotes = _distinct(quote for each in hits or doubts for quote in each.quotes)
    if hits and not hits[0].tentative:
        return Finding(True, hits[0].evidence, quotes)
    numbers = tuple({n.start: n for each in findings for n in each.open_numbers}.values())
    if hits:
        return Finding(True, hits[0].evidence, quotes, tentative=True, open_numbers=numbers)
    if doubts:
        evidence = max(doubts, key=lambda each: bool(each.quotes)).evidence
        unreadable = not any(each.is_open for each in findings)
        return Finding(None, evidence, quotes, unreadable, open_numbers=numbers)
    tentative = any(each.tentative for each in findings)
    sought = _distinct(words for each in findings for words in each.sought)
    reasons = [lacks(*sought, tentative=tentative).evidence] if sought else []
    reasons += _distinct(each.evidence for each in findings if not each.sought)
    unreadable = any(each.unreadable for each in findings)
    return Finding(False, "; ".join(reasons), (), unreadable, tentative, numbers)


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))


def has(quote: str, what: str = "", others: Sequence[str] = ()) -> Finding:
    """The reason names the first piece of the answer that matched, and all are marked."""
    if what:
        evidence = tr('the answer has {what} "{quote}"', what=what, quote=shorten(quote))
    else:
        evidence = tr('the answer has "{quote}"', quote=shorten(quote))
    return Finding(True, evidence, _distinct((quote, *others)) if others else (quote,))


def in_quotes(text: str) -> str:
    return tr('"{text}"', text=shorten(text))


def lacks(*sought: str, tentative: bool = False) -> Finding:
    return _lacks(sought, tentative, current_language())


@lru_cache(maxsize=10_000)  # a ban gives the same finding in nearly every row
def _lacks(sought: tuple[str, ...], tentative: bool, language: Language) -> Finding:
    words = ", ".join(map(in_quotes, sought))
    if len(sought) < 2:
        evidence = tr("the answer lacks {words}", words=words)
    else:
        evidence = tr("the answer has none of {words}", words=words)
    if tentative:
        evidence = tr("{finding} (only the words were searched for)", finding=evidence)
    return Finding(False, evidence, tentative=tentative, sought=sought)
