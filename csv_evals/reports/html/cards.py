"""A case with its answers, as the data that `components/case.js` draws."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from csv_evals.checks import CheckError, Resources, case_criteria
from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.llm.answers import split_answer
from csv_evals.records import (
    SEVERITY,
    Answer,
    Attempt,
    Case,
    File,
    Message,
    Outcome,
    Prompt,
    Record,
    Result,
)
from csv_evals.reports.html.markdown import Tree, parse_markdown
from csv_evals.reports.html.marks import Mark, differences, evidence_marks
from csv_evals.reports.html.pictures import picture_url
from csv_evals.suite.prompts import build_subject, used_columns

# How `sample` writes into `history` what an assistant did before it answered.
STEP = re.compile(r"\[(tool call|tool result|interim reply)( for the last question)?\] ")

Section = Literal["prompt", "history", "question", "extra"]


class Texts(dict[str, int]):
    """Numbers each distinct text, so that a prompt or an attachment is in a page only once."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]


class Turn(Record, frozen=True):
    section: Section
    kind: str  # see `turn.*` in `strings.py`
    text: int  # its number in `Texts`
    column: str = ""  # the header, where the kind is "column"
    markdown: Tree | None = None
    picture: int | None = None  # the number of its data URL in `Texts`, where the kind is "file"


class Check(Record, frozen=True):
    column: str
    criterion: str
    result: Result | None = None
    evidence: str = ""
    judged: bool = False
    question: str = ""  # what is left for a person to decide


class AnswerCard(Record, frozen=True):
    text: str
    marks: list[Mark]
    checks: list[Check]  # the worst first
    markdown: Tree | None = None
    thinking: str = ""
    context: str = ""
    tool_calls: tuple[str, ...] = ()
    result: Result | None = None  # None if it is not checked yet, or the result is to be hidden
    reason: str = ""
    reviewed: bool = False  # the result and the reason are a person's


class CaseCard(Record, frozen=True):
    id: str
    turns: list[Turn]
    # One for each version, the baseline first; None where a version lacks the case.
    answers: Sequence[AnswerCard | None]
    tags: tuple[str, ...]
    layer: str = ""
    draft: bool = False
    rating: float | None = None
    manual_note: str = ""
    # The rest is for a list of cases.
    result: Result | None = None
    reason: str = ""
    change: str = ""
    unstable: bool = False
    attempts: tuple[AnswerCard, ...] = ()  # the last version's other answers
    criteria: dict[int, Result] = {}  # over all attempts, by the name's number in `Texts`


def case_card(
    case: Case,
    prompt: Prompt,
    answers: Sequence[AnswerCard | None],
    texts: Texts,
    other_columns: bool = True,
) -> CaseCard:
    turns = _turns(case, prompt, texts, other_columns)
    return CaseCard(
        case.id, turns, answers, case.tags, case.layer, case.draft, case.feedback, case.manual_note
    )


def follows_question(turn: Message) -> bool:
    """Whether a turn of `history` came between the case's input and its answer."""
    step = STEP.match(turn.content)
    return bool(step and step[2])


def _turns(case: Case, prompt: Prompt, texts: Texts, other_columns: bool) -> list[Turn]:
    """In the order in which they were said."""
    used = used_columns(prompt)
    columns = {name: text for name, text in case.variables.items() if text.strip()}
    asked = [name for name in columns if name in used]
    others = "\n".join(f"{name}: {text}" for name, text in columns.items() if name not in used)

    def optional(section: Section, kind: str, text: str) -> list[Turn]:
        return [Turn(section, kind, texts[text])] if text else []

    turns = optional("prompt", "system", prompt.system) + optional("prompt", "prompt", prompt.text)
    turns += [_said("history", turn, texts) for turn in case.history if not follows_question(turn)]
    turns += [Turn("question", "column", texts[columns[name]], name) for name in asked]
    if case.input.strip() or not (asked or case.files):
        turns.append(Turn("question", "user", texts[case.input]))
    turns += [_file(file, texts) for file in case.files]
    turns += [_said("question", turn, texts) for turn in case.history if follows_question(turn)]
    turns += optional("extra", "attachment", case.attachment)
    return turns + optional("extra", "other_columns", others if other_columns else "")


def _file(file: File, texts: Texts) -> Turn:
    url = picture_url(file)
    return Turn(
        "question", "file", texts[Path(file.path).name], picture=texts[url] if url else None
    )


def _said(section: Section, turn: Message, texts: Texts) -> Turn:
    if step := STEP.match(turn.content):
        return Turn(section, step[1].replace(" ", "_"), texts[turn.content[step.end() :]])
    text = _unix_lines(turn.content)
    markdown = parse_markdown(text) if turn.role == "assistant" else None
    return Turn(section, turn.role, texts[text], markdown=markdown)


def answer_card(case: Case, attempt: Attempt, prompt: Prompt) -> AnswerCard:
    """The answer with its evidence marked, and how each criterion went."""
    outcomes = sorted(attempt.outcomes, key=lambda outcome: -SEVERITY[outcome.result])
    card = _answer_alone(attempt)
    quoted = (_with_quotes(each, case, attempt, prompt) for each in outcomes)
    return replace(
        card,
        marks=evidence_marks(card.text, quoted),
        checks=[_check(outcome) for outcome in outcomes],
        result=attempt.result,
        reason=attempt.reason,
        reviewed=attempt.human_result is not None,
    )


def unchecked_card(case: Case, attempt: Attempt) -> AnswerCard:
    """The answer and the criteria as typed: nothing that a run worked out."""
    checks = [Check(column, cell) for column, cell in case.criteria]
    return replace(_answer_alone(attempt), checks=checks)


def _answer_alone(attempt: Attempt) -> AnswerCard:
    answer = split_answer(attempt.answer or Answer())
    text = _unix_lines(answer.text if answer.body is None else answer.body)
    calls = tuple(
        f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})"
        for call in answer.tool_calls
    )
    return AnswerCard(text, [], [], parse_markdown(text), answer.thinking, answer.context, calls)


def with_differences(answers: Sequence[AnswerCard | None]) -> list[AnswerCard | None]:
    """Mark what each answer adds to the first. Of two, the first also shows what was removed."""
    first, *later = answers
    if first is None:
        return list(answers)
    marked: list[AnswerCard | None] = [first]
    for answer in later:
        removed, added = differences(first.text, answer.text) if answer else ([], [])
        marked.append(answer and _with_marks(answer, added))
        if len(later) == 1:
            marked[0] = _with_marks(first, removed)
    return marked


def _with_marks(answer: AnswerCard, marks: Iterable[Mark]) -> AnswerCard:
    return replace(answer, marks=[*answer.marks, *marks])


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _check(outcome: Outcome) -> Check:
    # The criterion stands right above its evidence, so it is not said twice.
    name = shorten(outcome.criterion)
    evidence = outcome.evidence.removeprefix(f'"{name}" ').removeprefix(f"«{name}» ")
    named = outcome.column, outcome.criterion
    return Check(*named, outcome.result, evidence, outcome.judged, outcome.question)


def _with_quotes(outcome: Outcome, case: Case, attempt: Attempt, prompt: Prompt) -> Outcome:
    """A results file may not say where a ban was broken, so that rule is asked again."""
    broken = outcome.column == "must_not_have" and outcome.result is Result.FAIL
    if outcome.quotes or outcome.judged or not broken:
        return outcome
    with suppress(UserError, CheckError):
        subject = build_subject(attempt.output, prompt, case, used_columns(prompt), Resources())
        for criterion in case_criteria(case):
            if criterion.text != outcome.criterion or criterion.validate:
                continue
            finding = criterion.check(subject)
            # Other evidence would mean that the rule now lacks some of what the run gave it.
            if finding.evidence.split() == outcome.evidence.split():
                return replace(outcome, quotes=finding.quotes)
    return outcome
