"""A Google Sheet that we are signed in to."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import chain, product, zip_longest
from time import monotonic

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.sheets.columns import FIRST_COLUMNS, LAST_COLUMNS, RUNNER_COLUMNS
from csv_evals.sheets.google.cells import cases_table, error_like_cells
from csv_evals.sheets.google.extra_tabs import new_prompt_tab, write_own_tab
from csv_evals.sheets.google.link import Link
from csv_evals.sheets.google.removal import delete_empty_row
from csv_evals.sheets.google.service import Spreadsheet, retrying
from csv_evals.sheets.google.style import STYLED, style_cases
from csv_evals.sheets.google.summary import add_summary_line
from csv_evals.sheets.google.tabs import WRITE_PROBE, GoogleTab, is_formula
from csv_evals.sheets.google.writing import Update
from csv_evals.sheets.side_tabs import check_no_errors, formula_in_prompt, prompt_cells
from csv_evals.sheets.tab_choice import likeliest_tab, no_such_tab
from csv_evals.sheets.table import Edits, Grid, Sheet, Table

MOST_CELLS = 10_000_000
SIDE_TABS = ("prompt", "settings")
REUSE_SECONDS = 5  # a command reads several times as it starts
FILLED = (*RUNNER_COLUMNS, "output")  # the columns that every run writes in
ADDED = {*FIRST_COLUMNS, *LAST_COLUMNS}


class GoogleSheet(Sheet):
    live_seconds = 10.0
    cell_limit = 50_000
    has_tabs = has_summary = True

    def __init__(self, book: Spreadsheet, tab: str | None) -> None:
        self.book, self.name = book, str(book.link)
        self._asked_for = tab
        self._gid: int | None = None  # once found, a tab stays ours under any name
        self._grid: Grid = []
        self._table: Table | None = None
        self._side_tabs: dict[str, Grid] = {}
        self._notices: list[str] = []
        self._expires = 0.0

    @cached_property
    def location(self) -> str:  # type: ignore[override]
        return str(Link(self.book.link.key, retrying(self.tab).id))

    def read(self) -> Table:
        if self._table and monotonic() < self._expires:
            return self._table
        known, table = self._table, retrying(self.fetch)
        if table is not known:
            table.errors = self._broken_formulas(retrying(self.tab), table.grid)
        return table

    def read_tab(self, name: str) -> Grid | None:
        self.read()
        grid = self._side_tabs.get(name)
        if grid and name == "prompt" and (tab := retrying(lambda: self.book.tab_named(name))):
            check_no_errors(grid, self._broken_formulas(tab, grid), f"{self.name}, {tab.title}")
        return grid

    def _broken_formulas(self, tab: GoogleTab, grid: Grid) -> list[tuple[int, int]]:
        if not (suspects := error_like_cells(grid)):
            return []
        [typed] = retrying(lambda: self.book.read([tab.a1()], "FORMULA"))
        formulas = {
            (row, column)
            for row, cells in enumerate(typed)
            for column, value in enumerate(cells)
            if is_formula(value)
        }
        return [place for place in suspects if place in formulas]

    def forget(self) -> None:
        """The next read starts afresh, on the same tab."""
        self.book.forget_tabs()
        self._table, self._grid = None, []

    def tab(self) -> GoogleTab:
        tabs = [tab for tab in self.book.tabs() if tab.has_cells]
        if self._gid is None:
            self._gid = self._choose(tabs).id
            self.name = str(Link(self.book.link.key, self._gid))
        for tab in tabs:
            if tab.id == self._gid:
                return tab
        fix = tr("Bring it back with Undo, or start the command again.")
        raise UserError(tr("the tab with the cases was deleted."), fix, self.name)

    def fetch(self) -> Table:
        """One try at the cases, the prompt and the settings, in one request."""
        tab = self.tab()
        found = {name: each for name in SIDE_TABS if (each := self.book.tab_named(name))}
        grid, *grids = self.book.read([each.a1() for each in (tab, *found.values())])
        self._side_tabs = dict(zip(found, grids, strict=True))
        if self._grid and grid != self._grid and (tab.merged or tab.protections):
            self.book.forget_tabs()  # they move with their rows and columns
            tab = self.tab()
        if self._table is None or (grid, tab.title) != (self._grid, self._table.tab):
            self._table = cases_table(grid, tab.merged, self.book.title, tab.title)
            self._table.notices += self._notices
            self._grid = grid
        self._expires = monotonic() + REUSE_SECONDS
        return self._table

    def check_writable(self) -> None:
        table, tab = self.read(), retrying(self.tab)
        # The API cannot be asked what we may do, so make a change that leaves no trace.
        retrying(lambda: self.book.change(WRITE_PROBE))
        new = range(table.width, table.width + len(ADDED - table.columns.keys()))
        ours = [table.columns[name] for name in FILLED if name in table.columns]
        cells = chain(product([table.header_row], new), product(table.rows(), [*ours, *new]))
        for cell in cells if tab.protections or tab.merged else ():
            if tab.is_blocked(*cell):
                raise self._blocked_cell_error(table, *cell)
        size = sum(each.rows * each.columns for each in retrying(self.book.tabs))
        backups = len(table.grid) * new.stop
        if size + tab.rows * len(new) + backups > MOST_CELLS:
            what = tr(
                "has no room for the results: Google allows {cells:,} cells.", cells=MOST_CELLS
            )
            raise UserError(what, tr("Delete empty rows, or tabs that you do not need."), self.name)
        self._expires = 0.0  # a run begins, and people may type while it goes on

    def update(self, edit: Callable[[Table], Edits]) -> None:
        obstacles: list[UserError] = []

        def writable_edits(table: Table) -> Edits:
            """A row is written whole or not at all, or a verdict would stay beside a new answer."""
            edits, tab = edit(table), self.tab()
            blocked = {r: c for r in edits for c in edits[r] if tab.is_blocked(r, c)}
            obstacles[:] = [self._blocked_cell_error(table, *at) for at in blocked.items()]
            if table.header_row in blocked:
                raise self._blocked_cell_error(table, table.header_row, blocked[table.header_row])
            return {row: cells for row, cells in edits.items() if row not in blocked}

        update = Update(self.book, self.fetch, writable_edits)
        try:
            while retrying(lambda: update.step(self.tab())):
                pass
        finally:
            self._expires = 0.0
            update.delete_backups()
        # The results are in. Styling is not worth a failed run, and the next write tries again.
        with suppress(UserError):
            if update.new_headers or STYLED not in self.tab().metadata:
                retrying(lambda: style_cases(self.book, self.tab(), update.new_headers))
        if obstacles:
            raise obstacles[0]

    def _blocked_cell_error(self, table: Table, row: int, column: int) -> UserError:
        """`what` has the address, as a failed write is reported without `where`."""
        cell, who = f"{table.tab}!{table.cell_name(row, column)}", self.book.account.name
        if self.tab().is_protected(row, column):
            what = tr("{cell} must be written, but it is protected.", cell=cell)
            fix = tr("In Data → Protect sheets and ranges, let {who} edit it.", who=who)
        else:
            what = tr("{cell} must be written, but it is merged.", cell=cell)
            fix = tr("Choose Format → Merge cells → Unmerge.")
        return UserError(what, fix, table.name)

    def delete_empty_row(self, row: int) -> None:
        try:
            delete_empty_row(self.book, self.tab(), row)
        finally:
            self.forget()

    def is_blank(self) -> bool:
        return not retrying(lambda: self.book.read([self.tab().a1()], "FORMULA"))[0]

    def write_header(self, names: list[str]) -> None:
        def write() -> None:
            if self.is_blank():
                tab = self.tab()
                self.book.change([*tab.grow(2, len(names)), tab.fill(0, 0, [names])])
                self.forget()

        retrying(write)

    def write_tab(self, name: str, grid: Grid, chart: str = "") -> str:
        """`chart` is the title of a bar chart of the first two columns."""
        cells = [list(map(self.storable, row)) for row in grid]
        return retrying(lambda: write_own_tab(self.book, name, cells, chart))

    def write_prompt(self, text: str, replaces: str) -> None:
        def write() -> None:
            self.book.wait_for_quota("write")
            self.forget()
            if (tab := self.book.tab_named("prompt")) is None:
                cells = prompt_cells(self, [], text, replaces)
                self.book.change(new_prompt_tab(cells))
                return
            [typed] = self.book.read([tab.a1("A:A")], "FORMULA")
            [shown] = self.book.read([tab.a1("A:A")])
            cells = prompt_cells(self, shown, text, replaces)
            for row, seen in zip_longest(typed, shown):
                if row != seen and row and is_formula(row[0]):
                    raise formula_in_prompt(self)
            column = [[cell] for cell in cells]
            self.book.change([*tab.grow(len(cells), 1), tab.fill(0, 0, column)])

        retrying(write)
        self.forget()

    def log_run(self, summary: dict[str, str]) -> None:
        line = {label: self.storable(text) for label, text in summary.items()}
        retrying(lambda: add_summary_line(self.book, {"Tab": self.tab().title} | line))

    def _choose(self, tabs: list[GoogleTab]) -> GoogleTab:
        if wanted := self._asked_for:
            for tab in tabs:
                if tab.is_named(wanted):
                    return tab
            raise no_such_tab(wanted, (tab.title for tab in tabs), self.name)
        if (gid := self.book.link.gid) is not None:
            linked = next((tab for tab in tabs if tab.id == gid), None)
            if linked is None:
                raise self.book.link.missing_tab()
            # People copy the address while they look at the prompt or the Run box.
            if not (linked.service or linked.is_own):
                return linked
        tabs = [tab for tab in tabs if not (tab.service or tab.is_own or tab.hidden)] or tabs
        if len(tabs) == 1:
            return tabs[0]
        tops = self.book.read([tab.top_a1() for tab in tabs])
        titles = [tab.title for tab in tabs]
        title, self._notices = likeliest_tab(dict(zip(titles, tops, strict=True)))
        return tabs[titles.index(title)]
