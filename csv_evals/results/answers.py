"""The answers that a sheet already holds, for a run that asks no model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from csv_evals.engine.targets import Target
from csv_evals.language import tr, translatable
from csv_evals.records import PASTED, Answer, Attempt
from csv_evals.results.read import Reader
from csv_evals.results.rows import Row
from csv_evals.results.suite import Suite
from csv_evals.sheets.table import CUT_MARK
from csv_evals.store import Store
from csv_evals.store.runs import past_run
from csv_evals.suite.identity import same_input

NO_MODEL = translatable(
    "there is no answer to check: paste one in `output`, or name a model with --model"
)
STALE = translatable("this answer was given to another prompt or input; run it again with --model")
PARTIAL = translatable(
    "the sheet holds only part of what the model answered; run it again with --model"
)
UNKNOWN_MODEL = translatable("an earlier model")


class Held(NamedTuple):
    """One case's answers, with the model, prompt and parameters that gave them."""

    answers: list[Answer | str]  # for each attempt, its answer or why there is none to grade
    model: str = PASTED
    prompt: str = ""
    params: dict[str, Any] | None = None

    @property
    def is_pasted(self) -> bool:
        return isinstance(self.answers[0], Answer) and self.answers[0].pasted


def held_answers(
    suite: Suite, store: Store, rows: Sequence[Row], target: Target
) -> dict[str, Held]:
    """By case id. A row with no answer of its own takes the model's from its results file."""
    reader, in_results = Reader(store), {}
    if suite.copy and not all(row["output"].strip() for row in rows):
        in_results = suite.rows().counterparts(suite.last_results())
    found = {}
    for row in rows:
        old = in_results.get(row.case.id)
        takes_old = old and old.written and not row["output"].strip()
        if old and takes_old and same_input(old.recorded.case, row.case.fingerprint):
            found[row.case.id] = _held(old, target.asked(row.case), reader)
        else:
            found[row.case.id] = _held(row, target.asked(row.case) if row.written else "", reader)
    return found


def _held(row: Row, asked: str, reader: Reader) -> Held:
    output = row.recorded_output
    # A pasted answer is read from its cell, unless a copy of the sheet had to cut it.
    if not (output and row.info and row.run and (output.asked or output.cell)):
        pasted = row.pasted
        if CUT_MARK in pasted[-200:]:  # we cut it, and a spreadsheet has changed the cell since
            return Held([tr(PARTIAL)])
        return Held([Answer(pasted, pasted=True) if pasted else tr(NO_MODEL)])

    if output.run:  # the row's own run gave no answer, and an earlier one's stayed
        past = past_run(reader.store, output.run) if reader.store else None
        stored = reader.stored(output.run, row.info.case, output.answer)
        model = output.model or (past.run.model if past else tr(UNKNOWN_MODEL))
        prompt, params = output.prompt, past.run.params if past else {}
        answers: list[Answer | str] = [Answer(row["output"], reused=True)]
        if stored:
            answers = list(map(_answer, stored.attempts))
        elif output.is_partial or output.cell:
            answers = [tr(PARTIAL)]
    else:
        result = reader.result(row)
        model, prompt, params = result.model or row.run.model, result.prompt, row.run.params
        answers = list(map(_answer, result.attempts))
    return Held([tr(STALE)] if output.asked != asked else answers, model, prompt, params)


def _answer(attempt: Attempt) -> Answer | str:
    if attempt.answer is None:
        return attempt.machine_reason or tr(PARTIAL)
    return tr(PARTIAL) if attempt.answer.whole else replace(attempt.answer, reused=True)
