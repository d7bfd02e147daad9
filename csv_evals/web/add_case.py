"""Add to eval: a conversation under review becomes a `dynamic` case of a suite."""

from base64 import b64decode
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from csv_evals.improve.reviewed import ReviewedAnswer
from csv_evals.improve.sheet_edits import append_row, check_fits, create_sheet, edit_sheet
from csv_evals.language import tr
from csv_evals.llm.files import as_base64
from csv_evals.records import Case, Review, fingerprint, text_fingerprint
from csv_evals.reports.html.cards import follows_question
from csv_evals.sheets import Edits, FileSheet, Sheet, Table
from csv_evals.sheets.columns import CRITERIA, is_context
from csv_evals.sheets.files import write_atomically
from csv_evals.sheets.table import Editor
from csv_evals.suite.cases import EVERY_CASE, Context, read_cases
from csv_evals.suite.criteria import named_columns
from csv_evals.suite.messages import history_cell
from csv_evals.suite.prompts import used_columns
from csv_evals.suite.references import reference_column


def already_added(sheet: Sheet, items: list[ReviewedAnswer]) -> set[str]:
    """The keys of the answers that the sheet has. Refuses a sheet that could not take more."""
    if sheet.path and not sheet.path.exists():
        return set()
    suite = _Suite(sheet, sheet.read())
    sheet.check_writable()
    return {item.key for item in items if suite.has_answer(item)}


def add_case(sheet: Sheet, item: ReviewedAnswer, review: Review | None) -> str:
    """Returns what was done, for the person who asked.

    A question that the sheet has already gets another row only for another answer with a verdict
    or a note, which would otherwise be dropped.
    """
    sentences: list[str] = []

    def edit(table: Table) -> Edits:
        suite = _Suite(sheet, table)
        known = bool(suite.rows_asking(item))
        if suite.has_answer(item):
            sentences[:] = [tr("{id} is already in {sheet}.")]
            return {}
        if known and not (review and (review.verdict or review.note)):
            sentences[:] = [
                tr("{sheet} already has the question of {id}."),
                tr("To add this answer as well, first give it a verdict or a note."),
            ]
            return {}
        cells = _cells(sheet, table, item, review, _answer_id(item) if known else _case_id(item))
        editor = Editor(table)
        append_row(editor, sheet, cells)
        sentences[:] = _added(sheet, item, cells, known)
        return editor.edits

    if isinstance(sheet, FileSheet) and not sheet.path.exists():
        create_sheet(sheet, [dict.fromkeys(("case_id", "input", *CRITERIA), "")])
    edit_sheet(sheet, edit)
    return " ".join(each.format(id=item.case.id, sheet=sheet.name) for each in sentences)


def _added(sheet: Sheet, item: ReviewedAnswer, cells: dict[str, str], known: bool) -> list[str]:
    if known:
        sentences = [tr("Added {id} to {sheet}, as another answer to a question that it has.")]
    else:
        sentences = [tr("Added {id} to {sheet}.")]
    if sheet.storable(cells["output"]) != cells["output"]:
        sentences.append(
            tr("Only the start of the answer fits in a cell; a .csv file holds it all.")
        )
    if not item.case.criteria:
        sentences.append(tr("Write its criteria there."))
    return sentences


class _Suite:
    """A case is known by its conversation or, once a person has edited that, by its id."""

    def __init__(self, sheet: Sheet, table: Table) -> None:
        self.sheet, self.table = sheet, table
        self.cases = read_cases(table, Context(_folder(sheet))).cases
        self.by_id = {case.id: row for row, case in self.cases.items()}
        self.by_conversation = defaultdict(list)
        for row, case in self.cases.items():
            self.by_conversation[_conversation(case)].append(row)

    def rows_asking(self, item: ReviewedAnswer) -> list[int]:
        used = _used(item).items()
        alike = self.by_conversation[_conversation(item.case)]
        rows = [row for row in alike if used <= self.cases[row].variables.items()]
        return rows + [self.by_id[id] for id in [_case_id(item)] if id in self.by_id]

    def has_answer(self, item: ReviewedAnswer) -> bool:
        answer = text_fingerprint(self.sheet.storable(item.attempt.output))
        return _answer_id(item) in self.by_id or any(
            text_fingerprint(self.table.cell(row, column)) == answer
            for row in self.rows_asking(item)
            for column in ("output", "pasted_output")  # a run moves a pasted answer aside
        )


def _cells(
    sheet: Sheet, table: Table, item: ReviewedAnswer, review: Review | None, case_id: str
) -> dict[str, str]:
    case = _for_a_suite(item.case)
    cells = {"case_id": case_id, "history": history_cell(case.history), "input": case.input}
    cells |= {name: text for name, text in case.variables.items() if name in table.own_columns}
    cells |= _used(item)
    shared = [row for row in table.rows() if table.cell(row, "case_id").strip() == EVERY_CASE]
    for name in CRITERIA:
        there = {table.cell(row, name).strip() for row in shared}
        own = (cell for column, cell in case.criteria if column == name and cell not in there)
        cells[name] = "\n".join(own)
    if reference_column(table) is None:
        cells |= {column: cell for column, cell in case.criteria if column == "expected"}
    cells |= {"layer": "dynamic", "tags": ", ".join(case.tags), "manual_note": case.manual_note}
    verdict, note = (review.verdict, review.note) if review else ("", "")
    check_fits(sheet, cells | {"human_note": note})
    if case.attachment:
        cells["attachment"] = f"{fingerprint(case.attachment)}.txt"
        path = _folder(sheet) / "attachments" / cells["attachment"]
        write_atomically(path, case.attachment.encode())
    for file in case.files:
        cells["attachment"] = file.digest[:12] + Path(file.path).suffix
        path = _folder(sheet) / "attachments" / cells["attachment"]
        write_atomically(path, b64decode(as_base64(file)))
    return cells | {"output": item.attempt.output, "human_verdict": verdict, "human_note": note}


def _for_a_suite(case: Case) -> Case:
    """The conversation in the order in which it was said, and without its system prompt.

    `history` is sent before `input`, so tool calls made for the question follow it in `input`.
    """
    turns = [turn for turn in case.history if turn.role != "system"]
    steps = [turn.content for turn in turns if follows_question(turn)]
    earlier = tuple(turn for turn in turns if not follows_question(turn))
    return replace(case, history=earlier, input="\n\n".join([case.input, *steps]))


def _used(item: ReviewedAnswer) -> dict[str, str]:
    """The columns that the question or the criteria need: all of them, where there is no input."""
    case = item.case
    used = used_columns(item.prompt) | named_columns(case.criteria)
    used |= set(filter(is_context, case.variables))
    return {n: t for n, t in case.variables.items() if t and (n in used or not case.input.strip())}


def _conversation(case: Case) -> str:
    case = _for_a_suite(case)
    attached = case.files[0].digest if case.files else case.attachment
    return fingerprint(text_fingerprint(case.input), case.history, attached)


def _case_id(item: ReviewedAnswer) -> str:
    """Each week's logs may use the same ids for other conversations."""
    return f"{item.case.id}-{fingerprint(_conversation(item.case), _used(item), length=6)}"


def _answer_id(item: ReviewedAnswer) -> str:
    return f"{_case_id(item)}-{text_fingerprint(item.attempt.output)[:4]}"


def _folder(sheet: Sheet) -> Path:
    return sheet.path.parent if sheet.path else Path()
