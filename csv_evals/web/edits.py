"""A change made on the page, and how it is merged with what the sheet holds by then."""

from contextlib import suppress
from pathlib import Path

from csv_evals.encoding import read_text
from csv_evals.errors import UserError
from csv_evals.improve.sheet_edits import Cells, promptfoo_columns
from csv_evals.language import tr
from csv_evals.records import Record
from csv_evals.results.rows import Rows
from csv_evals.results.suite import Suite
from csv_evals.sheets import Edits, Table
from csv_evals.sheets.columns import CRITERIA
from csv_evals.sheets.files import write_atomically
from csv_evals.sheets.side_tabs import prompt_text
from csv_evals.sheets.table import Editor
from csv_evals.suite.cases import EVERY_CASE
from csv_evals.suite.criteria import criteria_columns

PROMPT = "prompt"
NEW_CASE = ""
ALWAYS_OFFERED = ("case_id", *CRITERIA, "output")
OFFERED_IF_THERE = ("history", "attachment", "manual_note", "tags")


class Edit(Record, frozen=True, omit_defaults=False):
    before: Cells  # what the page showed
    after: Cells
    row: str | None = None  # see `row_numbers`; NEW_CASE adds one, and None means the prompt
    removes: bool = False  # the case; `after` is then not used


class Conflict(Exception):
    """The sheet has other text where the edit was made. It has none if the row is gone."""

    def __init__(self, theirs: Cells) -> None:
        self.theirs = theirs


def columns_of(table: Table) -> dict[str, int]:
    return table.own_columns | promptfoo_columns(table) | table.columns


def row_numbers(rows: Rows) -> dict[str, int]:
    """Cases by their ids, and the rows for every case as `*`, `**` and so on."""
    table = rows.table
    shared = [row for row in table.rows() if table.cell(row, "case_id").strip() == EVERY_CASE]
    numbers = {EVERY_CASE * place: row for place, row in enumerate(shared, 1)}
    return numbers | {case_id: row.number for case_id, row in rows.by_id.items()}


def criteria_fields(rows: Rows) -> dict[str, str]:
    """The name of each column that can hold criteria, and what it counts as."""
    names = {column: name for name, column in columns_of(rows.table).items()}
    found = {names[column]: kind for kind, column in criteria_columns(rows.table, rows.used)}
    fields: dict[str, str] = {name: name for name in CRITERIA} | found
    if "expected" not in (*fields.values(), *names.values()) and not rows.table.expected_columns:
        fields["expected"] = "expected"
    return fields


def cells_of(rows: Rows, row: str) -> Cells:
    """All that the page may edit in a row. A model's answer is not a person's text."""
    table, columns = rows.table, columns_of(rows.table)
    # A column such as `title` may stand for `case_id`, and is then offered only as that.
    own = (name for name, at in table.own_columns.items() if at != table.columns.get("case_id"))
    names = [*ALWAYS_OFFERED, *criteria_fields(rows), *own]
    names += [name for name in OFFERED_IF_THERE if name in columns]
    names += ["input"] if "input" in columns or not rows.used else []
    number = row_numbers(rows).get(row)
    cells = dict.fromkeys(names, "")
    if number is not None:
        cells |= {name: table.at(number, columns[name]) for name in names if name in columns}
        cells["output"] = rows.by_id[row].pasted if row in rows.by_id else ""
    return {name: text.replace("\r\n", "\n").replace("\r", "\n") for name, text in cells.items()}


def cell_edits(rows: Rows, edit: Edit, overwrite: bool = False) -> Edits:
    """Raises Conflict, unless the page's text is to `overwrite` the sheet's."""
    assert edit.row is not None
    editor, now = Editor(rows.table), cells_of(rows, edit.row)
    editor.columns |= columns_of(rows.table)
    number = row_numbers(rows).get(edit.row) if edit.row != NEW_CASE else None
    if edit.removes:
        return {} if number is None else _emptied_row(rows.table, number, now, edit, overwrite)
    if number is None:
        is_new = edit.row == NEW_CASE or (edit.row == EVERY_CASE and not any(edit.before.values()))
        if not (is_new or overwrite):
            raise Conflict({})
        editor.append(edit.after | ({"case_id": EVERY_CASE} if is_shared(edit.row) else {}))
        return editor.edits
    lists = {name for name, kind in criteria_fields(rows).items() if kind in CRITERIA}
    theirs = {}
    for name, text in edit.after.items():
        before, current = edit.before.get(name, ""), now.get(name, "")
        if text in (before, current):
            continue
        if current.strip() != before.strip():
            if name in lists:
                text = _merged_lines(before, text, current)
            else:
                theirs[name] = current
        editor.set(number, name, text)
    if theirs and not overwrite:
        raise Conflict(theirs)
    return editor.edits


def _emptied_row(table: Table, number: int, now: Cells, edit: Edit, overwrite: bool) -> Edits:
    theirs = {n: text for n, text in now.items() if text.strip() != edit.before.get(n, "").strip()}
    if theirs and not overwrite:
        raise Conflict(theirs)
    return {number: {column: "" for column, text in enumerate(table.grid[number]) if text}}


def is_shared(row: str) -> bool:
    return set(row) == {EVERY_CASE}


def _merged_lines(before: str, mine: str, theirs: str) -> str:
    """Criteria stand one to a line, so both sides' additions and removals can be made."""
    old, new, other = (text.splitlines() for text in (before, mine, theirs))
    kept = [line for line in other if line in new or line not in old]
    return "\n".join(kept + [line for line in new if line not in old and line not in other])


def with_edits(table: Table, edits: Edits) -> Table:
    edited = Table(table.edited(edits), table.name, table.tab, table.header_row)
    edited.headings, edited.dates = table.headings, table.dates
    return edited


def check_edit(suite: Suite, rows: Rows, edit: Edit) -> None:
    """Refuse what could never be written, while the text is still in the person's form."""
    allowed = {PROMPT} if edit.row is None else cells_of(rows, edit.row).keys()
    if not edit.after.keys() <= allowed or not edit.after:
        raise UserError(tr("The sheet's columns have changed."), tr("Open the case again."))
    if why := prompt_lock(suite) if edit.row is None else _why_read_only(suite):
        raise UserError(why)
    if edit.row is None or edit.removes:
        return
    if any(suite.sheet.storable(text) != text for text in edit.after.values()):
        raise UserError(tr("This text is too long for one cell."), tr("Use a .csv file instead."))
    name = edit.after.get("case_id", "").strip()
    if name != edit.before.get("case_id", "").strip() and name in row_numbers(rows):
        raise UserError(tr('There is already a case named "{name}".', name=name))
    if edit.row == NEW_CASE and not any(text.strip() for text in edit.after.values()):
        raise UserError(tr("The case is empty."))


def write_edit(suite: Suite, edit: Edit) -> None:
    """Raises Conflict, or UserError while the sheet cannot be written."""
    if edit.row is None:
        _write_prompt(suite, edit.before.get(PROMPT, "").strip(), edit.after[PROMPT].strip())
        return
    emptied: set[int] = set()

    def edits(table: Table) -> Edits:
        changes = cell_edits(suite.rows(table=table), edit)
        emptied.update(changes if edit.removes else ())
        return changes

    suite.sheet.check_writable()
    suite.sheet.update(edits)
    with suppress(UserError, OSError):  # the case is gone, even if its row cannot go
        for number in sorted(emptied, reverse=True):
            suite.sheet.delete_empty_row(number)


def prompt_file(suite: Suite) -> Path | None:
    """Where the prompt is kept, or will be. None means the sheet's `prompt` tab."""
    if suite.settings.prompt:
        return Path(suite.settings.prompt[-1])
    beside = suite.source.with_suffix(".prompt.md") if suite.source else None
    if beside and (beside.is_file() or suite.sheet.read_tab("prompt") is None):
        return beside
    return None


def prompt_lock(suite: Suite) -> str:
    """Why the page cannot edit the prompt, if it cannot."""
    if prompt_file(suite):
        return ""
    if prompt_text(suite.sheet.read_tab("prompt") or []) != suite.prompts[-1].text:
        return tr("The prompt tab has several versions, so edit them there.")
    return _why_read_only(suite)


def _why_read_only(suite: Suite) -> str:
    if suite.sheet.default_out:
        return tr("This sheet is shared only for reading, so edit it in Google Sheets.")
    return ""


def _write_prompt(suite: Suite, before: str, text: str) -> None:
    if path := prompt_file(suite):
        now = read_text(path).strip() if path.is_file() else ""
    else:
        now = prompt_text(suite.sheet.read_tab("prompt") or [])
    if now == text:
        return
    if _lines(now) != _lines(before):
        raise Conflict({PROMPT: now})
    if path:
        write_atomically(path, f"{text}\n".encode())
    else:
        suite.sheet.write_prompt(text, now)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.splitlines()]


def undone_cells(rows: Rows, edit: Edit) -> Cells | None:
    """As in `Conflict`, if the sheet is back to what it held before this edit was written."""
    if edit.row == NEW_CASE:
        names = [name for name in changed_cells(edit) if name not in criteria_fields(rows)]
        columns, table = columns_of(rows.table), rows.table
        is_there = not names or any(
            table.at(row, columns[name]).split() == edit.after[name].split()
            for name in names
            if name in columns
            for row in table.rows()
        )
        return None if is_there else {}
    if edit.row is None or not (edit.row in row_numbers(rows) or is_shared(edit.row)):
        return None
    now = cells_of(rows, edit.row)
    changed = (
        n for n, text in edit.after.items() if text.split() != edit.before.get(n, "").split()
    )
    return {name: now[name] for name in changed if now.get(name) == edit.before.get(name)} or None


def changed_cells(edit: Edit) -> Cells:
    return {name: text for name, text in edit.after.items() if text != edit.before.get(name, "")}
