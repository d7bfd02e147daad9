"""Deleting an empty row from a tab that people are editing."""

from csv_evals.sheets.google.backup import Backup
from csv_evals.sheets.google.service import Spreadsheet, retrying
from csv_evals.sheets.google.tabs import GoogleTab


def delete_empty_row(book: Spreadsheet, tab: GoogleTab, row: int) -> None:
    """It is tried once, as a second try after a lost reply would delete the next row."""
    book.wait_for_quota("write")
    if any(map(any, book.read([tab.rows_a1(row, row)], "FORMULA")[0])):
        return
    backup = Backup(tab, range(row, row + 1), tab.columns)
    backup.send_with(book, [{"deleteDimension": {"range": tab.span("ROWS", row, 1)}}])
    tab.rows -= 1
    changes = [backup.tab.delete()]
    # Someone may have sorted the tab, or typed in the row, since it was read.
    if any(cells := retrying(lambda: backup.read(book)).get(row, [])):
        changes += [tab.insert("ROWS", row, 1), tab.fill(row, 0, [cells])]
    retrying(lambda: book.change(changes))
