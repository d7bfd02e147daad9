"""What a judge is asked about an answer, and what its verdicts make of a criterion."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from csv_evals.checks import Criterion, Finding, Subject
from csv_evals.checks.criterion import OpenNumber
from csv_evals.display import listed, shorten
from csv_evals.language import tr, translatable
from csv_evals.records import (
    File,
    Message,
    Outcome,
    Record,
    Result,
    ToolCall,
    Verdict,
    fingerprint,
    worst,
)

Kind = Literal["statement", "must", "ban", "score", "reference", "working", "owner"]
DEMANDS: dict[Kind, str] = {
    "statement": "{text}",
    "must": "The answer must have or do this: {text}",
    "ban": "The answer must NOT have or do this: {text}",
    "score": "Score from {low} (worst) to {high}: {text}",
    "reference": "The answer agrees with the reference in the note.",
    "working": "The number in the note must follow from the conversation. Give its formula.",
    "owner": "The number in the note must belong where the answer puts it.",
}
# Worded so that yes is a pass.
FOR_A_PERSON: dict[Kind, str] = {
    "statement": translatable('Does the answer meet "{text}"?'),
    "must": translatable('Does the answer have or do this: "{text}"?'),
    "ban": translatable('Is the answer free of this: "{text}"?'),
    "score": translatable('Does the answer score well enough on "{text}"?'),
    "reference": translatable('Does the answer agree with "{text}"?'),
    "working": translatable('Does {number} follow from the input, in "{text}"?'),
    "owner": translatable('Is {number} the right value in "{text}"?'),
}
ARITHMETIC = re.compile(r"[(\d][\d .,%()]{0,40}[-−+*×/÷^][\d .,%()^*×/÷+−-]{1,200}")
# Numbers of one answer that get a question each. A longer reply would be cut off.
MOST_FORMULAS = 80
MOST_OWNERS = 12


class Question(Record, frozen=True):
    key: str  # blind to weights, pass marks and the prompt's wording, none of which asks anew
    kind: Kind
    text: str  # the criterion, or the words around a number
    note: str = ""  # quotes the answer or a reference, so it is sent as data
    scale: tuple[int, int] = (0, 0)
    number: OpenNumber | None = None
    guide: str = ""  # a section of judge.md that it needs, besides its kind's
    unasked: int = 0  # numbers that need a formula, but were too many to ask about

    @property
    def demand(self) -> str:
        return DEMANDS[self.kind].format(text=self.text, low=self.scale[0], high=self.scale[1])

    @property
    def for_a_person(self) -> str:
        number = self.number.quote if self.number else ""
        return tr(FOR_A_PERSON[self.kind], text=shorten(self.text, 300), number=number)

    def takes(self, verdict: Verdict) -> bool:
        """Whether the verdict is of the kind that was asked for."""
        if isinstance(verdict.grade, bool):
            return self.kind != "score"
        return self.kind == "score" and self.scale[0] <= verdict.grade <= self.scale[1]


class Material(Record, frozen=True):
    """One answer that is to be judged, with what led to it."""

    conversation: Sequence[Message]
    answer: str
    columns: Mapping[str, str] = {}  # those that an application was given beside the conversation
    files: tuple[File, ...] = ()  # pictures and PDFs
    repeat: int = 0
    answered_by: str = ""  # the model's name, as its server gave it
    criteria: Sequence[Criterion] = ()  # all of the row's
    context: str = ""  # what was retrieved for the answer
    calls: tuple[ToolCall, ...] = ()

    @property
    def data(self) -> dict[str, Any]:
        given = {"columns": self.columns, "context": self.context}
        data = {"conversation": self.conversation} | {k: v for k, v in given.items() if v}
        calls = [{"name": call.name, "arguments": call.arguments} for call in self.calls]
        return data | {"answer": self.answer} | ({"tool_calls": calls} if calls else {})

    @property
    def guides(self) -> list[str]:
        """The sections of judge.md on what it holds."""
        parts = {"context": self.context, "calls": self.calls, "files": self.files}
        return [name for name, part in parts.items() if part]


def question_on(criterion: Criterion) -> Question:
    kind: Kind = "statement"
    if criterion.column == "expected":
        key = fingerprint("reference", criterion.text, length=16)
        return Question(key, "reference", criterion.text, note=criterion.text)
    if criterion.scale:
        kind = "score"
    elif criterion.column == "must_have":
        kind = "must"
    elif criterion.column == "must_not_have" or criterion.banned:
        kind = "ban"
    scale = criterion.scale[:2] if criterion.scale else (0, 0)
    key = fingerprint(kind, criterion.text, scale, length=16)
    return Question(key, kind, criterion.text, scale=scale)


def questions_on(criterion: Criterion, finding: Finding) -> list[Question]:
    """One on the criterion, and then one on each number that the rule has in doubt."""
    if finding.open_numbers:
        return _questions_on_numbers(criterion, finding.open_numbers)
    question = question_on(criterion)
    if question.kind == "reference" or (criterion.decider == "judge" and not finding.quotes):
        return [question]
    if finding.may_be_in_a_file:
        note = f"Not in the text, but perhaps in the files: {listed(finding.quotes, 80)}"
        return [replace(question, note=note)]
    # The rule's own evidence is worded as a result, which would lead the judge.
    found = listed(f'"{shorten(quote, 100)}"' for quote in dict.fromkeys(finding.quotes))
    return [replace(question, note=f"A search found {found or 'nothing'}.", guide="search")]


def _questions_on_numbers(criterion: Criterion, numbers: Sequence[OpenNumber]) -> list[Question]:
    new = [number for number in numbers if not number.in_input]
    given = [number for number in numbers if number.in_input and not number.is_slight]
    # Those in the input need no formula, so the question on the criterion can cover a crowd.
    apart = new[:MOST_FORMULAS] + (given if len(given) <= MOST_OWNERS else [])
    quotes = list(dict.fromkeys(number.quote for number in apart))
    question = replace(
        question_on(criterion),
        key=fingerprint(question_on(criterion).key, quotes, length=16),
        note=f"Leave aside these numbers: {'; '.join(quotes)}" if quotes else "",
        guide="numbers",
        unasked=len(new[MOST_FORMULAS:]),
    )
    return [question, *map(_question_on_number, apart)]


def _question_on_number(number: OpenNumber) -> Question:
    kind: Kind = "owner" if number.in_input else "working"
    key = fingerprint(kind, number.start, number.quote, length=16)
    places = re.findall(rf"(?<![\d.,]){re.escape(number.quote)}(?![.,]?\d)", number.clause)
    where = "in each place where it stands in" if len(places) > 1 else "in"
    note = f'{number.quote}, {where} "{number.clause}"'
    return Question(key, kind, number.clause, note, number=number)


def instructions(questions: Collection[Question], *others: str) -> str:
    """The sections of judge.md that these questions need, since each is paid for in every call."""
    needed = {"task", *others, *(question.kind for question in questions)}
    needed |= {question.guide for question in questions}
    return "\n".join(text for name, text in _sections().items() if name in needed)


@cache
def _sections() -> dict[str, str]:
    text = Path(__file__).with_name("judge.md").read_text(encoding="utf-8")
    _, *parts = map(str.strip, re.split(r"(?m)^# (.+)$", text))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def decide(
    by_rule: Outcome,
    criterion: Criterion,
    subject: Subject,
    questions: Sequence[Question],
    verdicts: Mapping[str, Verdict | str],
) -> Outcome:
    """A criterion's outcome. In place of a verdict there may be an error, or nothing yet."""

    def outcome_of(question: Question) -> Outcome:
        verdict = verdicts.get(question.key)
        if verdict is None:
            quotes = (question.number.quote,) if question.number else by_rule.quotes
            return replace(
                by_rule,
                result=Result.REVIEW,
                evidence=tr("waiting for the chat's reply"),
                quotes=quotes,
            )
        if isinstance(verdict, str):
            result, evidence, quotes = Result.ERROR, verdict, ()
        elif question.unasked and verdict.grade:
            evidence = tr(
                "too many numbers need a formula; not checked: {unasked:,}",
                unasked=question.unasked,
            )
            result, quotes = Result.REVIEW, ()
        elif question.number:
            result, evidence = _on_number(question.number, verdict, subject)
            quotes = (question.number.quote,)
        else:
            result, evidence = _on_criterion(criterion, verdict)
            quotes = (verdict.quote,) if verdict.quote and verdict.quote in subject.answer else ()
            if question.guide == "numbers" and result is by_rule.result is Result.PASS:
                evidence, quotes = by_rule.evidence, by_rule.quotes  # which shows the working
        return replace(by_rule, result=result, evidence=evidence, quotes=quotes, judged=True)

    parts = [(question, outcome_of(question)) for question in questions]
    result = worst(part.result for _, part in parts)
    if result is Result.PASS:
        parts = parts[1:] or parts  # where numbers were in doubt, their working is the evidence
    parts = [(question, part) for question, part in parts if part.result is result]
    return replace(
        by_rule,
        result=result,
        evidence="; ".join(dict.fromkeys(part.evidence for _, part in parts if part.evidence)),
        quotes=tuple(dict.fromkeys(quote for _, part in parts for quote in part.quotes)),
        judged=all(part.judged for _, part in parts),
        weight=criterion.weight,
        question=open_question([q for q, _ in parts]) if result is Result.REVIEW else "",
    )


def open_question(questions: Sequence[Question]) -> str:
    """What a person has to decide. Numbers in doubt say it better than their criterion."""
    shown = [question for question in questions if question.number] or questions
    return "\n".join(dict.fromkeys(question.for_a_person for question in shown))


def _on_criterion(criterion: Criterion, verdict: Verdict) -> tuple[Result, str]:
    met, why = bool(verdict.grade), verdict.explanation
    if criterion.scale:
        _, highest, least = criterion.scale
        met = verdict.grade >= least
        why = tr(
            "scored {grade} of {highest}. {why}", grade=verdict.grade, highest=highest, why=why
        )
    return Result.PASS if met else Result.FAIL, why.strip()


def _on_number(number: OpenNumber, verdict: Verdict, subject: Subject) -> tuple[Result, str]:
    """A judge's word is enough to fail a number, but only verified working clears a new one."""
    from csv_evals.checks.grounding import verify_working

    quote, why = number.quote, verdict.explanation
    if number.in_input:
        if verdict.grade:
            return Result.PASS, tr("{quote} is used as in the input", quote=quote)
        return Result.FAIL, tr("{quote} does not belong there. {why}", quote=quote, why=why).strip()
    working = None
    if re.search(r"\d", verdict.formula):
        working = verify_working(subject, number, verdict.formula)
    elif verdict.grade and (in_reason := ARITHMETIC.search(why)):
        # A chat may give it there. It may be only a step, so it can clear a number but not fail it.
        tried = verify_working(subject, number, in_reason[0].strip(" .,"))
        working = tried if tried.found is False else None
    if working and working.found:
        return Result.FAIL, working.evidence
    if not verdict.grade:
        why = tr("{quote} does not follow from the input. {why}", quote=quote, why=why)
        return Result.FAIL, why.strip()
    if working:
        return Result.REVIEW if working.found is None else Result.PASS, working.evidence
    why = tr(
        "the judge accepts {quote}, but with no formula to verify. {why}", quote=quote, why=why
    )
    return Result.REVIEW, why.strip()
