"""Putting new rows and cells into a sheet of any kind."""

from collections.abc import Callable, Iterable, Sequence

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.sheets import Edits, FileSheet, Sheet, Table
from csv_evals.sheets.columns import normalise
from csv_evals.sheets.table import Editor

Cells = dict[str, str]


def check_editable(sheet: Sheet) -> None:
    """Find out before a model is paid."""
    if isinstance(sheet, FileSheet):
        if sheet.is_open_elsewhere():
            raise UserError(
                tr("is open in another program."), tr("Save and close it first."), sheet.name
            )
        if not sheet.path.exists():
            return
    sheet.check_writable()


def edit_sheet(sheet: Sheet, edit: Callable[[Table], Edits]) -> None:
    check_editable(sheet)
    sheet.update(edit)


def check_fits(sheet: Sheet, cells: Cells) -> None:
    """Checks on the part of a conversation that fits would say nothing of the whole."""
    for name, text in cells.items():
        if sheet.storable(text) != text:
            what = tr(
                "the {name} of {id} is too long for one cell.", name=name, id=cells["case_id"]
            )
            raise UserError(what, tr("Use a .csv file instead."), sheet.name)


def create_sheet(sheet: FileSheet, rows: Sequence[Cells]) -> None:
    header = list(dict.fromkeys(name for row in rows for name in row))
    sheet.create([header, *([row.get(name, "") for name in header] for row in rows)])


def promptfoo_columns(table: Table) -> dict[str, int]:
    """`__expected` and the like, by header."""
    return {table.header[column].strip(): column for column in table.expected_columns}


def append_row(editor: Editor, sheet: Sheet, cells: Cells) -> None:
    """A column such as `name` may stand for `case_id`. It then gets the id, and nothing else."""
    table = editor.table
    editor.columns |= promptfoo_columns(table)
    ids = {name for name, at in table.own_columns.items() if at == table.columns.get("case_id")}
    editor.append(
        {name: sheet.storable(text) for name, text in cells.items() if normalise(name) not in ids}
    )


def add_rows(sheet: Sheet, rows: Sequence[Cells], columns: Iterable[str] = ()) -> list[Cells]:
    """Append the rows whose case_id is new to the sheet, and return them.

    `columns` are added even if no row fills them.
    """
    added: set[str] = set()  # `edit` may be called again when some of its rows are already in

    def edit(table: Table) -> Edits:
        ids, editor = {table.cell(row, "case_id").strip() for row in table.rows()}, Editor(table)
        new = [row for row in rows if row["case_id"] not in ids]
        added.update(row["case_id"] for row in new)
        for name in columns:
            editor.column(name)
        for row in new:
            append_row(editor, sheet, row)
        return editor.edits

    if rows and isinstance(sheet, FileSheet) and not sheet.path.exists():
        create_sheet(sheet, rows)
        return list(rows)
    if rows:
        edit_sheet(sheet, edit)
    return [row for row in rows if row["case_id"] in added]
