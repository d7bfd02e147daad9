"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lxml.etree import XMLSyntaxError

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import fingerprint
from csv_evals.sheets.columns import CRITERIA, holds_criteria
from csv_evals.sheets.files import FileSheet
from csv_evals.sheets.side_tabs import check_no_errors, formula_in_prompt, free_title, prompt_cells
from csv_evals.sheets.tab_choice import (
    filled_tabs,
    likeliest_tab,
    no_such_tab,
    service_tab,
    tabs_of_cases,
)
from csv_evals.sheets.table import HEADER_SEARCH_ROWS, Edits, Grid, Table
from csv_evals.sheets.xlsx.extra_tabs import own_tabs, with_own_tab, with_prompt
from csv_evals.sheets.xlsx.package import Area, Package, overlap
from csv_evals.sheets.xlsx.reading import Reader, Worksheet
from csv_evals.sheets.xlsx.removal import delete_row
from csv_evals.sheets.xlsx.writing import write_cells

OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"  # of an .xls file, and of any workbook with a password
DAMAGE = (zipfile.BadZipFile, zlib.error, XMLSyntaxError, EOFError, LookupError, ValueError)


class WorkbookSheet(FileSheet):
    cell_limit = 32_767
    has_tabs = True

    def __init__(self, path: Path, tab: str | None, filled: bool = False) -> None:
        super().__init__(path)
        self.tab, self._wants_results = tab, filled

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (*DAMAGE, StopIteration, RuntimeError, TypeError, OverflowError) as error:
            fix = tr("Open it in a spreadsheet program and save it again, or download it again.")
            raise UserError(tr("is damaged, or not a workbook."), fix, self.name) from error

    def parse(self, data: bytes) -> Table:
        if data.startswith(OFFICE_CONTAINER):
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise UserError(tr("has a password."), tr("Save a copy without one."), self.name)
            raise UserError(tr("is an old .xls workbook."), tr("Save it as .xlsx."), self.name)
        if not data.startswith(b"PK"):
            fix = tr("If it is a CSV, rename it to .csv. Otherwise save it as .xlsx.")
            raise UserError(tr("is not a workbook."), fix, self.name)
        with self._reporting_damage():
            reader = Reader(Package(data, self.name), self.name)
            title, default, notices = self._choose_tab(reader)
            tab, totals = reader.tab(title), reader.totals(title)
            objects = reader.package.objects(title).values()
        if tab.unsaved and not any(tab.grid):
            raise self._unsaved_error(title, tab)
        table = table_of(tab, self.name, title)
        table.headings |= totals
        table.width = _first_free_column(table, objects)
        table.notices += notices
        if tab.unsaved:
            table.problems.append(self._unsaved_error(title, tab))
        self._data, self._reader, self._tab = data, reader, tab
        self.tab_suffix = "" if title == default else f"#{title}"
        return table

    def _choose_tab(self, reader: Reader) -> tuple[str, str, list[str]]:
        """The tab to read, the default one, and what to tell the person."""
        titles = list(reader.package.tabs)
        ours = own_tabs(reader)
        theirs = [title for title in titles if title not in ours] or titles
        tops = {t: reader.tab(t, HEADER_SEARCH_ROWS).grid if theirs[1:] else [] for t in theirs}
        default, notices = likeliest_tab(tops)
        self._case_tabs, unnamed = tabs_of_cases(tops), default
        if self._wants_results and (filled := filled_tabs(tops)):
            titles, (unnamed, notices) = list(filled), likeliest_tab(filled)
        for title in sorted(titles, key=lambda title: title != self.tab):
            if self.tab and _legal_title(title).casefold() == _legal_title(self.tab).casefold():
                return title, default, []
        if self.tab is None or self._wants_results:
            return unnamed, default, notices
        raise no_such_tab(self.tab, titles, self.name)

    def case_tabs(self) -> list[str]:
        self.read()
        return self._case_tabs

    def other_table(self, title: str) -> Table:
        with self._reporting_damage():
            return table_of(self._reader.tab(title), self.name, title)

    def _unsaved_error(self, title: str, tab: Worksheet) -> UserError:
        what = tr("has a formula with no saved value.")
        if more := len(tab.unsaved) - 1:
            what = tr("has a formula with no saved value. So do {more:,} more.", more=more)
        where = f"{self.name}, {title}!{Table.cell_name(*tab.unsaved[0])}"
        fix = tr("Open the workbook in Excel or LibreOffice and save it.")
        return UserError(what, fix, where)

    def _side_tab(self, name: str) -> str | None:
        """The title of the tab that goes by this name, in any case or language."""
        cases = self.read().tab
        others = (title for title in self._reader.package.tabs if title != cases)
        return next((t for t in others if name in (t.casefold(), service_tab(t))), None)

    def read_tab(self, name: str) -> Grid | None:
        if (title := self._side_tab(name)) is None:
            return None
        with self._reporting_damage():
            tab = self._reader.tab(title)
        if tab.unsaved:
            raise self._unsaved_error(title, tab)
        check_no_errors(tab.grid, tab.errors, f"{self.name}, {title}")
        return tab.grid

    def surroundings(self) -> str:
        cases, reader = self.read().tab, self._reader
        with self._reporting_damage():
            skipped = {cases, *own_tabs(reader)}
            typed = {t: reader.contents(t) for t in reader.package.tabs if t not in skipped}
            comments = [
                text for title in sorted(reader.package.tabs) for text in reader.comments(title)
            ]
        return fingerprint(typed, comments) if typed or comments else ""

    def write_tab(self, name: str, grid: Grid) -> str:
        cells, title = [list(map(self.storable, row)) for row in grid], name

        def render() -> bytes:
            nonlocal title
            self.read()
            with self._reporting_damage():
                data, title = with_own_tab(self._reader, _legal_title(name), cells)
            return data

        self._rewrite(render)
        return title

    def write_prompt(self, text: str, replaces: str) -> None:
        def render() -> bytes:
            title = self._side_tab("prompt")
            with self._reporting_damage():
                tab = self._reader.tab(title) if title else Worksheet()
                if any(column == 0 for _, column in tab.formulas):
                    raise formula_in_prompt(self)
                cells = prompt_cells(self, tab.grid, text, replaces)
                title = title or free_title("prompt", self._reader.package.tabs)
                return with_prompt(self._reader, title, tab.grid, cells)

        self._rewrite(render)

    def check_writable(self) -> None:
        super().check_writable()
        table, fix = self.read(), tr("Send the results to another file with --out.")
        column = table.columns.get("output", -1)
        spills = [rows for rows, columns in self._tab.spills if column in columns]
        for row in table.rows():
            if (row, column) in self._tab.formulas or any(row in rows for rows in spills):
                what = tr("has a formula, which an answer would replace.")
                raise UserError(what, fix, table.address(row, column))
        if self._reader.package.related("", "digital-signature/origin"):
            raise UserError(tr("is signed, and filling it in would void that."), fix, self.name)

    def render(self, table: Table, edits: Edits) -> bytes:
        filled = Table(table.edited(edits), self.name, header_row=table.header_row)
        top = range(table.header_row, table.header_row + 1)
        formulas = [(top, range(c, c + 1)) for row, c in self._tab.formulas if row in top]
        formulas += self._tab.spills
        with self._reporting_damage():
            return self._with_cells(self._data, table.tab, filled, edits, formulas)

    def render_without(self, table: Table, row: int) -> bytes | None:
        with self._reporting_damage():
            package = Package(self._data, self.name)
            return package.save() if delete_row(package, table.tab, row, len(table.grid)) else None

    def check_creatable(self) -> None:
        if self.path.suffix.lower() != ".xlsx":
            what = tr("only .xlsx workbooks can be made.")
            raise UserError(what, tr("Name it .xlsx."), self.name)

    def render_new(self, grid: Grid) -> bytes:
        self.check_creatable()
        from openpyxl import Workbook

        book, blank = Workbook(), io.BytesIO()
        title = book.worksheets[0].title = _legal_title(self.tab or "cases")
        book.save(blank)
        edits = {row: dict(enumerate(cells)) for row, cells in enumerate(grid)}
        table = Table(Table(grid, self.name).edited({}), self.name)
        return self._with_cells(blank.getvalue(), title, table, edits)

    def _with_cells(
        self, data: bytes, title: str, filled: Table, edits: Edits, formulas: Sequence[Area] = ()
    ) -> bytes:
        package, fit = Package(data, self.name), self.storable
        edits = {row: {c: fit(text) for c, text in cells.items()} for row, cells in edits.items()}
        write_cells(package, title, filled, edits, formulas=formulas)
        return package.save()


def _legal_title(title: str) -> str:
    """A Google Sheet's tab may have a title that Excel does not allow."""
    return re.sub(r"[\\/*?:\[\]\x00-\x1f]", " ", title)[:31].strip(" '") or "cases"


def _first_free_column(table: Table, objects: Iterable[Area]) -> int:
    """Where new columns may start: writing into a table or a pivot that looks empty damages it."""
    width, rows = table.width, range(table.header_row, len(table.grid))
    beside = (cells[1] for cells in objects if overlap(cells, (rows, cells[1])))
    return max([width, *(columns.stop for columns in beside)])


def table_of(tab: Worksheet, name: str, title: str, header_row: int | None = None) -> Table:
    _fill_merged(tab)
    table = Table(tab.grid, name, title, header_row)
    table.dates, table.errors, table.headings = tab.dates, tab.errors, _headings(table, tab)
    return table


def _fill_merged(tab: Worksheet) -> None:
    """A cell that is merged down over several cases is read in each of them."""
    grid, fills = tab.grid, []
    for rows, columns in tab.merged:
        top, column = rows[0], columns[0]
        below = rows[1 : max(0, len(grid) - top)]
        for row in rows[: len(below) + 1] if top < len(grid) else ():
            # LibreOffice can keep text under a merged cell, where nobody sees it.
            hidden = slice(column + (row == top), columns.stop)
            grid[row][hidden] = [""] * len(grid[row][hidden])
        if below and column < len(grid[top]):
            fills.append((top, below, column))
    for top, below, column in fills:
        for row in (row for row in below if any(grid[row])):
            grid[row] += [""] * (column + 1 - len(grid[row]))
            grid[row][column] = grid[top][column]
            if (top, column) in tab.dates:
                tab.dates[row, column] = tab.dates[top, column]


def _headings(table: Table, tab: Worksheet) -> set[int]:
    """Rows that are one cell, merged across a case's first column and its criteria."""
    first = min(table.columns.values(), default=0)
    criteria = [table.columns[name] for name in CRITERIA if name in table.columns]
    criteria += [column for column, header in enumerate(table.header) if holds_criteria(header)]
    return {
        rows[0]
        for rows, columns in tab.merged
        if rows[0] < len(table.grid) and first in columns and any(c in columns for c in criteria)
        if len(columns) > 1 and sum(map(bool, table.grid[rows[0]])) == 1
    }
