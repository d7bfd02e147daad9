"""Measure a judge against people's verdicts."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from msgspec.structs import replace

from csv_evals.display import listed
from csv_evals.engine.grader import Grader, make_grader, make_judge
from csv_evals.engine.judge import Judge
from csv_evals.engine.targets import SheetTarget
from csv_evals.errors import UserError, did_you_mean, raise_all
from csv_evals.improve.agreement import LEAST_VERDICTS, Calibration
from csv_evals.improve.reviewed import ReviewedAnswer, read_reviewed
from csv_evals.improve.task_model import open_client
from csv_evals.language import tr
from csv_evals.llm import check_ready
from csv_evals.llm.answers import split_answer
from csv_evals.records import Outcome, Record, Result, total_cost
from csv_evals.results.rows import Row
from csv_evals.results.suite import Suite, open_suite
from csv_evals.run.run import Progress, run_async
from csv_evals.sheets.values import read_yes_no
from csv_evals.store import open_store
from csv_evals.store.authoring import CalibrationSummary, save_calibration

Answers = Sequence[ReviewedAnswer]
RESULTS = {True: Result.PASS, False: Result.FAIL, None: Result.REVIEW}


class Calibrations(Record, frozen=True):
    ranked: list[Calibration]  # the best judge first
    notices: list[str]
    cost_usd: float | None  # paid this time

    def to_json(self) -> dict[str, Any]:
        judges = [each.to_json() for each in self.ranked]
        return judges[0] | {"judges": judges, "cost_usd": self.cost_usd}


def calibrate(
    sheet: Any,
    judges: Sequence[str] = (),
    failure_mode: str | None = None,
    labelled_only: bool = False,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Calibrations:
    """With no `judges`, `judge_result` is taken as it stands. The sheet is not changed."""
    options = {"cache": "forever", **(options or {}), "pasted": True}
    suite = open_suite(sheet, options)
    with open_store(suite.store_path) as store:
        answers = read_reviewed(suite, store)
    notices = _notices(answers)
    if all(each.passed is None for each in answers):
        fix = tr(
            "Write pass or fail in human_verdict for at least {least} answers of each kind, or"
            " use `csv-evals review`. If they are in another column, rename it.",
            least=LEAST_VERDICTS,
        )
        raise UserError(tr("has no human verdicts."), "\n".join([*notices, fix]), suite.sheet.name)
    if failure_mode is not None:
        answers = _for_one_mode(answers, failure_mode)
    if labelled_only:
        answers = [each for each in answers if each.passed is not None]
    if judges:
        by_judge = _judged_afresh(suite, judges, answers, progress or Progress())
    else:
        by_judge = _judged_already(suite, answers)

    found = [Calibration(judge, graded, seed) for judge, graded in by_judge.items()]
    with open_store(suite.store_path) as store:
        for each in found:
            record = CalibrationSummary(date.today().isoformat(), each.trusted, each.summary)
            save_calibration(store, each.judge, each.criteria, record)
    paid = total_cost(c.cost for each in found for c in each.calls if judges and not c.reused)
    return Calibrations(sorted(found, key=lambda each: each.rank), notices, paid)


def _notices(answers: Answers) -> list[str]:
    groups: dict[str, list[str]] = defaultdict(list)
    for each in answers:
        name = each.case.id
        if each.outdated:
            groups[tr("Not counted, as the answer or input changed after the verdict")].append(name)
        elif each.verdict and each.passed is None:
            groups[tr("Not counted, as human_verdict is neither pass nor fail")].append(name)
    return [f"{what}: {listed(names)}." for what, names in groups.items()]


def _for_one_mode(answers: Answers, failure_mode: str) -> list[ReviewedAnswer]:
    modes = {each.failure_mode.casefold() for each in answers} - {""}
    if failure_mode.casefold() not in modes:
        fix = did_you_mean(failure_mode, sorted(modes)) or tr("Run `csv-evals cluster` first.")
        raise UserError(
            tr('no row has the failure mode "{failure_mode}".', failure_mode=failure_mode), fix
        )

    def narrowed(failed: ReviewedAnswer) -> ReviewedAnswer:
        if failed.failure_mode.casefold() == failure_mode.casefold():
            return failed
        # An answer that failed in another way is one that this judge should let through.
        return replace(failed, verdict="pass" if failed.failure_mode else "")

    return [narrowed(each) if each.passed is False else each for each in answers]


def _judged_already(suite: Suite, answers: Answers) -> dict[str, list[ReviewedAnswer]]:
    """By judge: the grades of earlier runs, and under "" those that another tool left."""
    rows, by_judge = suite.rows().by_id, defaultdict(list)
    for each in answers:
        row = rows[each.case.id]
        if not (each.checked or row.run):
            each = _with_typed_grade(each, row)
        if each.attempt.judge_result:
            by_judge[each.judge].append(each)
    if all(each.passed is None for judged in by_judge.values() for each in judged):
        fix = tr("Run the sheet with a judge first, or name one here with --judge.")
        what = tr("has no answer with both a human_verdict and a judge_result.")
        raise UserError(what, fix, suite.sheet.name)
    return by_judge


def _with_typed_grade(answer: ReviewedAnswer, row: Row) -> ReviewedAnswer:
    def cell(name: str) -> str:
        own = row.table.own_columns.get(name)
        return (row[name] or ("" if own is None else row.table.at(row.number, own))).strip()

    if not (word := cell("judge_result")):
        return answer
    result = RESULTS[read_yes_no(word)]
    outcome = Outcome("judge_result", "judge", "", result, cell("judge_reason"), judged=True)
    return replace(answer, attempt=replace(answer.attempt, outcomes=(outcome,)))


def _judged_afresh(
    suite: Suite, names: Sequence[str], answers: Answers, progress: Progress
) -> dict[str, list[ReviewedAnswer]]:
    # How a model judges its own answers is worth measuring too.
    settings = replace(suite.settings, allow_self_judge=True)
    grader = make_grader(replace(settings, judge=None), suite.source)
    made = (make_judge(name, settings, suite.source) for name in names)
    judges = list({judge.name: judge for judge in made}.values())
    models = [model for judge in judges for model in judge.models]
    raise_all([*suite.problems(grader.resources), *check_ready(models, settings)])
    whole = list(filter(_is_whole, answers))
    reviewed = [each.case for each in whole if each.passed is not None]
    if not reviewed:
        fix = tr("A judge needs the answer in `output`. Without --judge, judge_result is used.")
        raise UserError(tr("has no answer beside its human verdicts."), fix, suite.sheet.name)
    if all(each.decider == "rule" for case in reviewed for each in grader.criteria(case)):
        fix = tr(
            "Beside the answers, add a column named judge, and write a criterion in it. In a row"
            " whose case_id is *, it applies to every answer."
        )
        raise UserError(tr("has nothing for a judge to decide."), fix, suite.sheet.name)
    return run_async(lambda: _ask(suite, grader, judges, whole, progress))


def _is_whole(reviewed: ReviewedAnswer) -> bool:
    answer = reviewed.attempt.answer
    return bool(answer and answer.text.strip() and not (answer.whole or answer.cut_off))


async def _ask(
    suite: Suite, grader: Grader, judges: Sequence[Judge], answers: Answers, progress: Progress
) -> dict[str, list[ReviewedAnswer]]:
    today, done = suite.prompts[-1], 0

    async def grade(judge: Judge, each: ReviewedAnswer) -> ReviewedAnswer:
        nonlocal done
        answer = each.attempt.answer
        assert answer
        # A model's answer is judged under the prompt that it was given, if its text is known.
        is_todays = each.prompt.recorded or (answer.pasted and today.text)
        target = SheetTarget(today if is_todays else each.prompt, suite.settings)
        with_judge = replace(grader, judge=judge)
        attempt = await with_judge.grade(client, target, each.case, split_answer(answer))
        done += 1
        progress.advance(done, len(answers) * len(judges))
        return replace(each, attempt=attempt)

    with open_store(suite.store_path) as store:
        async with open_client(store, suite.settings, progress) as client:
            graded = await asyncio.gather(
                *(asyncio.gather(*(grade(judge, each) for each in answers)) for judge in judges)
            )
        to_do = [step for judge in judges for step in judge.finish(store, bool(client.stopped))]
    if client.stopped:
        raise client.stopped
    if to_do:  # half a calibration would mislead
        raise UserError("\n".join(to_do))
    return {
        judge.name: [each for each in its_answers if each.attempt.judge_result]
        for judge, its_answers in zip(judges, graded, strict=True)
    }
