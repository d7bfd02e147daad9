"""The frozen records that every other module speaks in.

They are stored as JSON, so a field may be added with a default, but never renamed.
"""

from collections.abc import Iterable
from datetime import date, datetime
from enum import StrEnum
from functools import lru_cache
from hashlib import sha256
from typing import Any, Literal

import msgspec

from csv_evals.display import shorten
from csv_evals.language import Language, tr, translatable


class Record(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    pass


class Result(StrEnum):
    """From best to worst."""

    PASS = "PASS"
    REVIEW = "REVIEW"
    ERROR = "ERROR"
    FAIL = "FAIL"


SEVERITY = {result: rank for rank, result in enumerate(Result)}
DECIDED = (Result.PASS, Result.FAIL)
Column = Literal["must_have", "must_not_have", "judge", "promptfoo", "expected"]
Change = Literal["REGRESSED", "FIXED", "NEW", "EDITED", ""]
# Why a case that has not regressed cannot be cleared either. `Comparison` explains each.
Doubt = Literal["undecided", "overruled", "unknown", "not judged", ""]
PASTED = "pasted"  # in place of a model's name
INTERRUPTED = translatable("the run was interrupted")  # stored as it is, and translated when shown
RULES = 6  # raise it when a release may grade the same answer differently


def worst(results: Iterable[Result]) -> Result:
    """Nothing checked is never a pass."""
    return max(results, key=SEVERITY.__getitem__, default=Result.REVIEW)


def fingerprint(*parts: object, length: int = 12) -> str:
    return sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:length]


def text_fingerprint(text: str) -> str:
    """Ignores line ends and outer spaces, which a spreadsheet changes on saving."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return sha256(msgspec.json.encode([text.strip()])).hexdigest()[:12]


# Each stage of a run asks for every answer's. Other texts are not cached, which would keep them.
_answer_fingerprint = lru_cache(maxsize=2**15)(text_fingerprint)


@lru_cache(maxsize=4096)
def criterion_key(column: str, criterion: str) -> str:
    """A short name for a criterion. It starts with the first letter of its column."""
    return column[0] + fingerprint(column, " ".join(criterion.split()), length=7)


class ToolCall(Record, frozen=True):
    name: str
    arguments: Any = {}  # an object, or the model's own text where that is not JSON
    id: str = ""  # ties a call in a history to its result


class File(Record, frozen=True):
    """A picture or PDF. Its bytes stay on disk until a request is sent."""

    path: str
    media_type: str
    digest: str  # of its bytes
    pages: int = 1


class Message(Record, frozen=True):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    call_id: str = ""  # of the call that a tool's turn answers
    files: tuple[File, ...] = ()


class Case(Record, frozen=True):
    id: str
    input: str = ""
    history: tuple[Message, ...] = ()
    attachment: str = ""  # the file's text
    variables: dict[str, str] = {}  # the person's own columns, by normalised header
    criteria: tuple[tuple[Column, str], ...] = ()  # cells as typed, the `*` row's included
    manual_note: str = ""
    layer: str = ""
    tags: tuple[str, ...] = ()
    repeats: int | None = None
    expires: date | None = None
    feedback: float | None = None
    draft: bool = False  # machine-made, and in no figure until a person accepts it
    fingerprint: str = ""  # see `suite.identity`
    tool_history: tuple[Message, ...] = ()  # `history` with its tool turns as such, if it has any
    files: tuple[File, ...] = ()  # attachments that are not text
    labels: tuple[str, ...] = ()  # the sheet's expected answers, if they are a few labels


class Answer(Record, frozen=True):
    """What a model, an application or a person gave, or why nothing came."""

    text: str = ""
    error: str = ""
    cut_off: bool = False
    pasted: bool = False
    model: str = ""  # the version that the provider reported
    tokens_in: int = 0  # prompt-cache reads and writes included
    tokens_out: int = 0
    cost: float | None = 0.0  # in USD when it was first asked; None if the price is unknown
    latency: float = 0.0
    reused: bool = False  # this run did not pay for it
    thinking: str = ""  # a reasoning model's, which is never graded
    # Where `text` is an object that holds more than the answer:
    body: str | None = None  # the answer alone
    context: str = ""  # what an application retrieved
    tool_calls: tuple[ToolCall, ...] = ()
    whole: str = ""  # the whole text's fingerprint, if a results file gave only part of it or none
    request: str = ""  # its key in the store, which can so get it back from a results file
    at: int = 0  # when it was paid for, in Unix time


def total_cost(costs: Iterable[float | None]) -> float | None:
    """One unknown price makes the sum unknown, never too low."""
    every = list(costs)
    return None if None in every else sum((cost or 0.0 for cost in every), 0.0)


class Verdict(Record, frozen=True):
    """A judge's reply to one question."""

    grade: bool | int  # whether it passes, or a score
    explanation: str = ""
    quote: str = ""
    formula: str = ""
    call: Answer | None = None  # that gave it, for its cost and its model's name
    code: str = ""  # under which a chat was asked


class Outcome(Record, frozen=True):
    """One criterion, tried on one answer."""

    criterion: str
    column: Column
    reading: str  # how the cell was read
    result: Result
    evidence: str
    quotes: tuple[str, ...] = ()  # the parts of the answer that the evidence is about
    judged: bool = False  # the judge was asked
    weight: float = 1.0  # in `judge_score`
    question: str = ""  # what a judge or a person has to decide, while it is REVIEW
    overruled: bool = False  # it was not met, but a person saw that and passed the answer

    @property
    def key(self) -> str:
        return criterion_key(self.column, self.criterion)

    @property
    def finding(self) -> str:
        """What was found, as a row's reason."""
        if not (self.judged and self.result is Result.FAIL):
            return shorten(self.evidence, 300)
        criterion = shorten(self.criterion)
        if self.column == "expected":
            said = tr('the judge finds that it differs from "{expected}"', expected=criterion)
        else:
            # This reads rightly whether the criterion names a thing or says "no promises".
            said = tr('the judge fails the answer on "{criterion}"', criterion=criterion)
        return shorten(f"{said}: {self.evidence}" if self.evidence else said, 300)


class Review(Record, frozen=True):
    """A person's verdict and note on one answer. With neither, it withdraws the one before."""

    case: str  # fingerprints
    answer: str
    verdict: str = ""  # as typed
    note: str = ""
    date: str = ""
    excerpt: str = ""  # of the answer
    case_id: str = ""
    criteria: tuple[str, ...] = ()  # the keys of those that the person saw
    time: float = 0.0  # orders reviews; 0 in those of format 1


class Typed(Review, frozen=True):
    """What a row's review cells held when they were last read."""

    stamp: str = ""  # names the write of ours that they were typed over; empty with no result


class Attempt(Record, frozen=True):
    answer: Answer | None  # None if the case was never answered
    machine_result: Result
    machine_reason: str
    outcomes: tuple[Outcome, ...] = ()
    judge_calls: tuple[Answer, ...] = ()  # for their cost; the text is in `outcomes`
    human_result: Result | None = None
    human_reason: str = ""
    unclear_verdict: bool = False  # a person typed one that is neither pass nor fail
    # What the judge said, so that a results file can give it back to a store:
    material: str = ""  # the key that its verdicts are stored under
    verdicts: dict[str, Verdict] = {}  # by question; of each one's call, only the `request`

    @property
    def result(self) -> Result:
        if self.human_result or not (self.human_reason and self.outcomes) or self.unclear_verdict:
            return self.human_result or self.machine_result
        return worst(outcome.result for outcome in self.outcomes if not outcome.overruled)

    @property
    def answer_fingerprint(self) -> str:
        """Empty if there is no answer."""
        if self.answer is None or self.answer.error:
            return ""
        return self.answer.whole or _answer_fingerprint(self.answer.text)

    @property
    def reason(self) -> str:
        return self.human_reason or self.machine_reason

    @property
    def output(self) -> str:
        return self.answer.text if self.answer else ""

    @property
    def judge_result(self) -> Result | None:
        results = [outcome.result for outcome in self.outcomes if outcome.judged]
        return worst(results) if results else None

    @property
    def judge_score(self) -> float | None:
        judged = [outcome for outcome in self.outcomes if outcome.judged]
        total = sum(outcome.weight for outcome in judged)
        if not total or any(outcome.result not in DECIDED for outcome in judged):
            return None
        return sum(outcome.weight for outcome in judged if outcome.result is Result.PASS) / total


class Grades(Record, frozen=True, array_like=True):
    """How one answer was graded. Criteria are given by their keys."""

    answer: str  # its fingerprint; empty if there was none
    machine_result: Result
    met: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()
    unsure: tuple[str, ...] = ()
    judged: tuple[str, ...] = ()
    human_result: Result | None = None
    overruled: tuple[str, ...] = ()


class Snapshot(Record, frozen=True, array_like=True):
    """How a case fared in one run: all that a later run needs to compare itself with."""

    run_id: str
    model: str
    prompt: str  # its version
    setup: str  # a fingerprint of the parameters and the judge
    rules: int
    case_id: str
    case: str  # its fingerprint
    grades: tuple[Grades, ...]  # of each different answer
    pinned: bool = False  # in what it has decided, earlier snapshots do not count


class CaseResult(Record, frozen=True):
    case: Case
    attempts: tuple[Attempt, ...]
    asked: str = ""  # a fingerprint of what the model was sent; empty for a pasted answer
    vs_baseline: Change = ""
    passed_before: bool | None = None  # in the baseline; None if it was not compared
    model: str = ""  # that made the answers; rows that are graded again may differ in it
    prompt: str = ""  # likewise, the prompt's version
    baseline: tuple[Snapshot, ...] = ()  # what it is compared with, the oldest first
    # Worked out from `baseline`, like `vs_baseline`:
    earlier: "CaseResult | None" = None  # the result that it regressed or was fixed from
    changed: tuple[str, ...] = ()  # the keys of the criteria that broke, or that are in doubt
    doubt: Doubt = ""

    @property
    def shown(self) -> Attempt:
        """The worst attempt, which decides."""
        if len(self.attempts) == 1:
            return self.attempts[0]
        return max(self.attempts, key=lambda attempt: SEVERITY[attempt.result])

    @property
    def result(self) -> Result:
        return self.shown.result

    @property
    def passes(self) -> int:
        return sum(attempt.result is Result.PASS for attempt in self.attempts)

    @property
    def reason(self) -> str:
        """It leads with what newly broke."""
        reason = self._newly_broken_first() if self.changed else self.shown.reason
        if self.doubt == "overruled":
            reason += "; " + tr("a person overruled this same finding on an earlier answer")
        if len(self.attempts) == 1:
            return reason
        passes = tr("{passes} of {n} attempts passed", passes=self.passes, n=len(self.attempts))
        return f"{passes}; {reason}"

    def _newly_broken_first(self) -> str:
        shown, newly = self.shown, self.newly_failing
        failing = sorted(
            (each for each in shown.outcomes if each.result is Result.FAIL),
            key=lambda each: each.judged,
        )
        if not newly or (failing and failing[0].key in self.changed):
            return shown.reason
        others = [each for each in failing if each.key != newly[0].key]
        if shown.human_reason or not others:
            return tr("{first}; also {second}", first=newly[0].finding, second=shown.reason)
        both = tr("{first}; also {second}", first=newly[0].finding, second=others[0].finding)
        return tr("{reason} (and {n} more)", reason=both, n=len(others) - 1) if others[1:] else both

    @property
    def newly_failing(self) -> list[Outcome]:
        """One outcome for each criterion that fails now, and is not known to have failed before."""
        found: dict[str, Outcome] = {}
        for attempt in (self.shown, *self.attempts):
            for outcome in sorted(attempt.outcomes, key=lambda each: each.judged):
                fails = outcome.result is Result.FAIL and not outcome.overruled
                if fails and outcome.key in self.changed:
                    found.setdefault(outcome.key, outcome)
        return list(found.values())


class Prompt(Record, frozen=True):
    text: str = ""
    system: str = ""  # from `--system`
    source: str = ""  # a path, or a tab's name
    system_source: str = ""
    recorded: str = ""  # the version, where only that is known: in a results file

    @property
    def version(self) -> str:
        if self.recorded:
            return self.recorded
        return fingerprint(self.text, self.system, length=8) if self.text or self.system else "none"


class Run(Record, frozen=True):
    id: str
    started: datetime
    suite: str  # the source sheet; runs of one suite share a history
    prompt: Prompt
    model: str  # PASTED if no model made the answers
    params: dict[str, Any] = {}
    judge: str = ""
    columns: tuple[str, ...] = ()  # the person's own that an application was given
    stage: str = ""
    shard: str = ""  # "2/4"
    selection: str = ""  # a fingerprint of the chosen cases, before sharding
    gates: tuple[str, ...] = ()
    source: str = ""  # the file whose prompt and settings applied
    results_at: str = ""  # the file or URL that was filled in
    seconds: float = 0.0
    stopped: str = ""  # why the run ended early
    results: tuple[CaseResult, ...] = ()
    rules: int = 1  # see RULES
    regraded: bool = False  # the model was not asked: its earlier answers were graded again
    baseline: "Baseline | None" = None  # None if there is nothing to compare with
    unread: tuple[str, ...] = ()  # for each file that may hold verdicts and cannot be read, why
    lang: Language = "en"  # of its reasons, and so of all that is said about it
    version: str = ""  # its name among several that ran side by side
    rivals: "tuple[Run, ...]" = ()  # in the last of those, the others, without their results
    tab: str = ""  # its title at the time
    merged: bool = False  # from shards' files, so `suite` came from a cell and is only a name


class Baseline(Record, frozen=True):
    """What a run is compared with, as a whole. Each result holds its own part."""

    # "rival" is the first of several versions. "cells" is all that a results file of format 1
    # tells: there was a baseline.
    basis: Literal["run", "rival", "pinned", "history", "cells"]
    # Without its results. By history, it is the run that most of the changed cases changed from.
    run: Run
    served: tuple[str, ...] = ()  # its model's versions, as the provider reported them
    removed: tuple[str, ...] = ()  # the ids of the cases that only it has
