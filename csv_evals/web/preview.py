"""A case as it is being typed: how its criteria are read, and what they make of its answer."""

from contextlib import suppress

from msgspec.structs import replace

from csv_evals.checks import read_criteria
from csv_evals.engine.grader import Grader, make_grader
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import Answer, Column, Record, Result
from csv_evals.results.rows import Row, Rows
from csv_evals.results.suite import Suite
from csv_evals.sheets import Table
from csv_evals.suite.criteria import criteria_cell, criteria_columns, validate_cell
from csv_evals.suite.prompts import build_messages, build_subject, check_placeholders, transcript
from csv_evals.web.edits import Edit, cell_edits, columns_of, is_shared, row_numbers, with_edits


class CriterionPreview(Record, frozen=True):
    criterion: str
    reading: str  # empty if the criterion, or who decides it, says as much
    decider: str
    result: Result | None = None  # by the rules alone
    evidence: str = ""


class FieldPreview(Record, frozen=True, omit_defaults=False):
    readings: list[CriterionPreview] = []
    problem: str = ""


def preview_draft(
    suite: Suite, rows: Rows, edit: Edit, about: Row | None, answer: Answer | None
) -> dict[str, object]:
    """`about` is the case on which criteria for every case are tried, and `answer` its answer."""
    assert edit.row is not None
    draft, number = _draft_rows(suite, rows, edit, about)
    table, prompt = draft.table, suite.prompts[-1]
    row = draft.all[0] if draft.all else None
    if pasted := edit.after.get("output", "").strip():
        answer = Answer(pasted, pasted=True)
    elif answer and answer.pasted and not is_shared(edit.row):
        answer = None
    grader = make_grader(replace(suite.settings, judge=None))
    case = replace(row.case, labels=rows.all[0].case.labels if rows.all else ()) if row else None
    subject = None
    if case and answer and not answer.error:
        subject = build_subject(answer, prompt, case, rows.used, grader.resources)

    def readings(kind: Column, cell: str) -> list[CriterionPreview]:
        found = []
        for typed in read_criteria(kind, cell):
            each = typed.filled(case) if case else typed
            says_more = each.reading != each.text and (each.test or each.scale or each.weight != 1)
            reading = CriterionPreview(each.text, each.reading if says_more else "", each.decider)
            if subject and each.test and not each.is_slow:
                (outcome,), questions = Grader().check([each], subject)
                # A rule's doubt advises naming a judge.
                is_left = suite.settings.judge and questions and outcome.result is Result.REVIEW
                evidence = tr("the judge decides this in a run") if is_left else outcome.evidence
                reading = replace(reading, result=outcome.result, evidence=evidence)
            found.append(reading)
        return found

    names, fields = {column: name for name, column in columns_of(table).items()}, {}
    for kind, column in criteria_columns(table, draft.used):
        if cell := criteria_cell(table, number, column):
            try:
                validate_cell(table, number, kind, cell, grader.resources)
                fields[names[column]] = FieldPreview(readings(kind, cell))
            except UserError as problem:
                fields[names[column]] = FieldPreview(
                    problem=f"{problem.what} {problem.fix}".strip()
                )
    question = ""
    if case and not check_placeholders(prompt, table.own_columns):
        with suppress(UserError):
            messages = build_messages(prompt, case)
            question = messages[0].content if len(messages) == 1 else transcript(messages)
    return {"fields": fields, "question": question}


def _draft_rows(suite: Suite, rows: Rows, edit: Edit, about: Row | None) -> tuple[Rows, int]:
    """A sheet of only the rows that matter, however large the real one, and the edited row."""
    assert edit.row is not None
    table, numbers = rows.table, row_numbers(rows)
    own = [numbers[edit.row]] if edit.row in numbers else []
    other = [about.number] if about and is_shared(edit.row) else []
    excerpt = Table([table.grid[n] for n in (table.header_row, *other)], table.name, table.tab, 0)
    # The other cells of the row come along, though the page does not show them.
    excerpt = with_edits(excerpt, {len(excerpt.grid): dict(enumerate(table.grid[n])) for n in own})
    number = len(excerpt.grid) - len(own)
    excerpt_rows = Rows(excerpt, suite.context)
    name = next((key for key, n in row_numbers(excerpt_rows).items() if n == number), edit.row)
    edits = cell_edits(excerpt_rows, replace(edit, row=name), overwrite=True)
    return Rows(with_edits(excerpt, edits), suite.context), number
