"""Grading one answer: the rules first, then the judge for whatever they leave open."""

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import field
from msgspec.structs import replace

from csv_evals.checks import (
    CheckError,
    Criterion,
    Finding,
    Resources,
    Subject,
    case_criteria,
    check_aside,
)
from csv_evals.engine.chat import ChatJudge, is_chat
from csv_evals.engine.chat_files import ChatFiles
from csv_evals.engine.functions import load_functions
from csv_evals.engine.judge import Judge, ModelJudge
from csv_evals.engine.questions import Material, Question, decide, open_question, questions_on
from csv_evals.engine.targets import Target
from csv_evals.engine.workers import Workers, apply_rule
from csv_evals.errors import UserError
from csv_evals.language import tr, tr_n, translatable
from csv_evals.llm import Client, Model, parse_model
from csv_evals.llm.keys import ANSWER_MASK
from csv_evals.records import (
    DECIDED,
    Answer,
    Attempt,
    Case,
    Outcome,
    Record,
    Result,
    Verdict,
    worst,
)
from csv_evals.settings import Settings
from csv_evals.store import Store
from csv_evals.store.verdicts import restore_verdicts
from csv_evals.suite.prompts import build_messages, build_subject, used_columns

# The same request would be answered from the store, so running again is not enough.
CUT_OFF = translatable("the answer was cut off before its end: raise its token limit with --param")
SLOW_CHECKS = 16  # at once


class Checked(Record, frozen=True):
    """What the rules made of one criterion."""

    criterion: Criterion
    outcome: Outcome  # as it stands with no judge
    open_finding: Finding | None = None  # if a judge has a say

    @property
    def questions(self) -> Sequence[Question]:
        return questions_on(self.criterion, self.open_finding) if self.open_finding else ()


class Grader(Record, frozen=True):
    judge: Judge | None = None
    skip_judge_column: bool = False
    resources: Resources = field(default_factory=Resources)
    slow_checks: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(SLOW_CHECKS))
    workers: Workers = field(default_factory=Workers)

    @property
    def models(self) -> list[Model]:
        return list(self.judge.models) if self.judge else []

    def criteria(self, case: Case) -> list[Criterion]:
        return case_criteria(case, self.skip_judge_column)

    def subject(self, target: Target, case: Case, answer: Answer) -> Subject:
        return build_subject(answer, target.prompt, case, target.used_columns, self.resources)

    def material(self, target: Target, subject: Subject, answer: Answer, repeat: int) -> Material:
        case = subject.case
        beside = sorted((case.variables.keys() & target.columns) - used_columns(target.prompt))
        return Material(
            build_messages(target.prompt, case),
            subject.answer,
            columns={name: case.variables[name] for name in beside},
            files=case.files,
            repeat=repeat,
            answered_by=answer.model,
            criteria=self.criteria(case),
            context=subject.context,
            calls=subject.calls,
        )

    async def grade(
        self, client: Client, target: Target, case: Case, answer: Answer, repeat: int = 0
    ) -> Attempt:
        if answer.error:
            return Attempt(answer, Result.ERROR, answer.error)
        if answer.cut_off:
            return Attempt(answer, Result.ERROR, tr(CUT_OFF))
        subject = self.subject(target, case, answer)
        if subject.is_empty:
            return Attempt(answer, Result.FAIL, tr("the answer is empty"))
        checked = await self._check_all(self.criteria(case), subject)
        outcomes = [each.outcome for each in checked]
        asked = [each.questions for each in checked] if self.judge else []
        if not (self.judge and any(asked)):
            return _attempt(answer, outcomes)
        material = self.material(target, subject, answer, repeat)
        replies, calls = await self.judge.grade(client, material, _distinct(asked))
        outcomes = [
            decide(each.outcome, each.criterion, subject, its, replies) if its else each.outcome
            for each, its in zip(checked, asked, strict=True)
        ]
        verdicts = {
            key: replace(reply, call=reply.call and Answer(request=reply.call.request))
            for key, reply in sorted(replies.items())
            if isinstance(reply, Verdict)
        }
        return replace(
            _attempt(answer, outcomes),
            judge_calls=tuple(calls),
            material=self.judge.key(material),
            verdicts=verdicts,
        )

    def check(
        self, criteria: Sequence[Criterion], subject: Subject
    ) -> tuple[list[Outcome], list[Question]]:
        """Outcomes as they stand with no judge, and what a judge would be asked."""
        checked = [_check(criterion, subject) for criterion in criteria]
        return [each.outcome for each in checked], _distinct(each.questions for each in checked)

    def warm_up(self, case: Case) -> None:
        """Try the rules on a stand-in answer, so that they load their libraries and word lists."""
        text = f"{case.input[:300]} 1"
        rules = [each for each in self.criteria(case) if not each.is_slow]
        self.check(rules, Subject(text, text, case=case, resources=self.resources))

    def restore_verdicts(
        self, store: Store, target: Target, case: Case, attempt: Attempt, repeat: int
    ) -> None:
        """Store what an attempt's outcomes tell, if the judge would now be sent the same request.

        Scores and verdicts on numbers cannot be told from an outcome, and are asked again.
        """
        judge, answer = self.judge, attempt.answer
        if not (isinstance(judge, ModelJudge) and answer):
            return
        subject = self.subject(target, case, answer)
        checked = [_check(each, subject) for each in self.criteria(case) if not each.is_slow]
        material = self.material(target, subject, answer, repeat)
        request = judge.request(material, _distinct(each.questions for each in checked)).key
        call = next((each for each in attempt.judge_calls if each.request == request), None)
        if call is None:
            return
        asked = {each.outcome.key: each.questions for each in checked}
        verdicts = {}
        for said in attempt.outcomes:
            questions = asked.get(said.key, ())
            if said.result in DECIDED and len(questions) == 1 and questions[0].kind != "score":
                quote, is_met = "".join(said.quotes[:1]), said.result is Result.PASS
                verdicts[questions[0].key] = Verdict(is_met, said.evidence, quote, call=call)
        restore_verdicts(store, judge.key(material), verdicts)

    def finish(self, store: Store, stopped: bool) -> list[str]:
        """End a run. Returns what a person must do before the judge's part is complete."""
        self.resources.connections.clear()  # on Windows, an open database cannot be replaced
        return self.judge.finish(store, stopped) if self.judge else []

    async def _check_all(self, criteria: Sequence[Criterion], subject: Subject) -> list[Checked]:
        """Slow checks run side by side."""
        rules = [each for each in criteria if not each.is_slow]
        by_rules = iter(await self.workers.apply_rules(rules, subject, self.skip_judge_column))
        slow = [self._check_slow(each, subject) for each in criteria if each.is_slow]
        # Tasks would cost more than most checks do.
        aside = iter(await asyncio.gather(*slow) if slow[1:] else [await each for each in slow])
        return [
            _checked(each, subject, next(aside if each.is_slow else by_rules)) for each in criteria
        ]

    async def _check_slow(self, criterion: Criterion, subject: Subject) -> Finding | CheckError:
        async with self.slow_checks:
            try:
                return await check_aside(criterion, subject)
            except CheckError as error:
                return error


def _attempt(answer: Answer, outcomes: Sequence[Outcome]) -> Attempt:
    result = worst({outcome.result for outcome in outcomes})
    return Attempt(answer, result, _reason(result, outcomes), tuple(outcomes))


def _distinct(asked: Iterable[Sequence[Question]]) -> list[Question]:
    return list({question.key: question for each in asked for question in each}.values())


def _check(criterion: Criterion, subject: Subject) -> Checked:
    return _checked(criterion, subject, apply_rule(criterion, subject))


def _checked(criterion: Criterion, subject: Subject, finding: Finding | CheckError) -> Checked:
    if isinstance(finding, CheckError):
        return _unchecked(criterion, Result.ERROR, str(finding))
    question = ""
    if finding.found is None:
        result = Result.REVIEW
        question = open_question(questions_on(criterion, finding) if finding.is_open else ())
    elif finding.found == criterion.banned:
        result = Result.FAIL
    elif criterion.banned and ANSWER_MASK in subject.answer:
        why = tr("a key in the answer was hidden, so this could not be checked")
        return _unchecked(criterion, Result.REVIEW, why)
    else:
        result = Result.PASS
    outcome = Outcome(
        criterion.text,
        criterion.column,
        criterion.reading,
        result,
        finding.evidence,
        finding.quotes,
        question=question,
    )
    return Checked(criterion, outcome, finding if finding.is_open else None)


def _unchecked(criterion: Criterion, result: Result, why: str) -> Checked:
    outcome = Outcome(criterion.text, criterion.column, criterion.reading, result, why)
    return Checked(criterion, outcome)


def _reason(result: Result, outcomes: Sequence[Outcome]) -> str:
    if not outcomes:
        return tr("there is nothing to check")
    if result is Result.PASS:
        if len(outcomes) == 1:
            return tr("the criterion is met")
        return tr_n("all {n} criterion is met", "all {n} criteria are met", len(outcomes))
    # A rule's finding is the firmer reason, so it leads.
    first, *others = sorted((o for o in outcomes if o.result is result), key=lambda o: o.judged)
    if others:
        return tr("{reason} (and {n} more)", reason=first.finding, n=len(others))
    return first.finding


def make_judge(name: str, settings: Settings, source: Path | None = None) -> Judge:
    """`source` is the sheet, beside which a chat's files go."""
    if is_chat(name):
        return ChatJudge(ChatFiles(source), settings)
    return ModelJudge(parse_model(name, settings.providers), settings)


def make_grader(settings: Settings, source: Path | None = None) -> Grader:
    if settings.judge is True:
        raise UserError(tr("`judge = true` names no model."), tr('Write judge = "openai:NAME".'))
    judge = make_judge(settings.judge, settings, source) if settings.judge else None
    resources = Resources(
        Path(settings.database) if settings.database else None,
        load_functions(settings.python_checks, own_only=True) if settings.python_checks else {},
    )
    return Grader(judge, settings.judge is False, resources)
