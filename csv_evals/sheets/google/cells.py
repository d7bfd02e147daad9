"""From a tab's cells to its cases, by the same rules as in a workbook."""

import re

from csv_evals.sheets.table import UNTICKED, Grid, Table, check_size
from csv_evals.sheets.workbook import table_of
from csv_evals.sheets.xlsx.reading import Place, Worksheet

# What a formula shows when it has no value, in any language: #REF!, #ИМЯ?, #N/A.
NO_VALUE = re.compile(r"#[\w/]+[!?]|#\w/\w|(Loading|Загрузка)(\.\.\.|…)")


def cases_table(grid: Grid, merged: list[tuple[range, range]], name: str, title: str) -> Table:
    check_size(len(grid), max(map(len, grid), default=0), name)
    named = Table(grid, name, title)
    own = {named.columns.get(column) for column in ("case_id", "input", "output")}

    def is_bare(row: list[str]) -> bool:
        """A column of tick boxes runs to the tab's last row, and those rows are not cases."""
        return all(not text or (text in UNTICKED and c not in own) for c, text in enumerate(row))

    tab = Worksheet([[] if is_bare(row) else list(row) for row in grid], merged=merged)
    return table_of(tab, name, title, named.header_row)


def error_like_cells(grid: Grid) -> list[Place]:
    """The cells that are broken, if they are formulas and not text."""
    return [
        (row, column)
        for row, cells in enumerate(grid)
        for column, text in enumerate(cells)
        if NO_VALUE.fullmatch(text)
    ]
