"""Writing into a tab that people are editing.

Google has no conditional write. So each write follows a read at once, and the next read shows
whether anything moved or was typed in between; if so, the write is undone and made again.
"""

from collections.abc import Callable
from contextlib import suppress

import msgspec

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.sheets.google.backup import Backup
from csv_evals.sheets.google.conflicts import is_undisturbed, undo_edits
from csv_evals.sheets.google.service import Spreadsheet, retrying
from csv_evals.sheets.google.tabs import GoogleTab, consecutive, is_formula
from csv_evals.sheets.table import Edits, Grid, Table, column_letters

BATCH_BYTES = 1_500_000  # Google advises staying under 2 MB
ROW_BYTES, CELL_BYTES = 400, 40  # what a request wraps the text in
MOST_CONFLICTS = 8
WIDENED = "widened"


class Update:
    """One `update`, taken a step at a time so that any step can be tried again."""

    def __init__(
        self, book: Spreadsheet, fetch: Callable[[], Table], edit: Callable[[Table], Edits]
    ) -> None:
        self.book, self.fetch, self.edit = book, fetch, edit
        self.new_headers: set[str] = set()
        self._table: Table | None = None  # the tab as we believe it was just before `_sent`
        self._sent: Edits = {}
        self._is_repair = False  # whether `_sent` undid an earlier write
        self._batches: list[Edits] | None = None  # None when they must be worked out again
        self._formulas: dict[tuple[str, ...], str] | None = None  # in `output`, by `_formula_key`
        self._first_new = 0  # the row after the last that holds anything
        self._fewest = float("inf")  # rows left to write; a plan with no fewer is a conflict
        self._conflicts = 0
        self._backup: Backup | None = None  # of the rows in `_sent`
        self._used_backups: list[Backup] = []
        self._copies_whole_tab = False

    def step(self, tab: GoogleTab) -> bool:
        """Check the last write, and make at most one more. Returns whether to go on."""
        if self._copies_whole_tab:
            self.delete_backups()  # they are large
        self.book.wait_for_quota("write")
        table, batches, self._batches = self._table, self._batches, None
        saved = self._backup.read(self.book) if self._backup else {}
        if (
            table
            and batches is not None
            and is_undisturbed(table, self._sent, saved)
            and self._is_as_expected(tab, table, batches)
        ):
            self._retire_backup()
            for row, cells in self._sent.items():
                table.grid[row] = _edited(table.grid[row], cells)
        else:
            fresh = self.fetch()
            if table and (repairs := undo_edits(table, self._sent, saved, fresh, self._is_repair)):
                self._repair(tab, fresh, repairs)
                return True
            self._retire_backup()
            if batches == []:
                return False
            table, batches = self._plan(fresh)
            self._table, self._sent = table, {}
            # After any other request, the read is too old to write by.
            is_old = self._add_columns(tab, table, fresh) | self._find_formulas(tab, table, batches)
            if is_old and batches:
                self._batches = batches
                return True
        if not batches:
            return False
        self._sent = self._keeping_formulas(table, batches.pop(0))
        self._is_repair = False
        self._send(tab, self._sent, table.width)
        self._batches = batches
        return True

    def delete_backups(self) -> None:
        """One that was never checked stays, as it may hold the only copy of a person's text."""
        used, self._used_backups = self._used_backups, []
        with suppress(UserError):  # a hidden tab that is left over does no harm
            if changes := [backup.tab.delete() for backup in used if backup.exists(self.book)]:
                retrying(lambda: self.book.change(changes), most_tries=2)

    def _retire_backup(self) -> None:
        if self._backup:
            self._used_backups.append(self._backup)
            self._backup = None

    def _repair(self, tab: GoogleTab, fresh: Table, repairs: Edits) -> None:
        """If it fails, the last write's backup is still in place for the next step."""
        self._count_conflict()
        backup = self._new_backup(tab, repairs, fresh.width)
        try:
            self._write(tab, backup, repairs)
        except UserError:
            self._used_backups.append(backup)
            raise
        self._retire_backup()
        self._table, self._sent, self._backup, self._is_repair = fresh, repairs, backup, True

    def _new_backup(self, tab: GoogleTab, edits: Edits, width: int) -> Backup:
        rows = range(min(edits), max(edits) + 1)
        return Backup(tab, rows, width, self._copies_whole_tab)

    def _write(self, tab: GoogleTab, backup: Backup, edits: Edits) -> None:
        backup.send_with(self.book, [tab.fill(*rectangle) for rectangle in _rectangles(edits)])
        self._copies_whole_tab = backup.is_whole

    def _send(self, tab: GoogleTab, batch: Edits, width: int) -> None:
        rows = range(min(batch), max(batch) + 1)
        if rows.start >= self._first_new:
            # New rows are inserted and filled as one change, so they can cover nobody's.
            values = [_edited([], batch.get(row, {})) for row in rows]
            insert = tab.insert("ROWS", rows.start, len(rows))
            self.book.change([insert, tab.fill(rows.start, 0, values)])
            tab.rows += len(rows)
        else:
            self._backup = self._new_backup(tab, batch, width)
            self._write(tab, self._backup, batch)

    def _plan(self, fresh: Table) -> tuple[Table, list[Edits]]:
        """Our own copy of the tab with its new headers and rows, and the cells to write."""
        edits = {row: cells for row, cells in self.edit(fresh).items() if cells}
        if len(edits) < self._fewest:
            self._fewest, self._conflicts = len(edits), 0
        else:
            self._count_conflict()
        top = fresh.header_row
        grid = fresh.grid + [[]] * (max(edits, default=0) + 1 - len(fresh.grid))
        grid[top] = _edited(grid[top], edits.pop(top, {}))
        self._first_new = 1 + max(row for row, cells in enumerate(fresh.grid) if any(cells))
        new = {row: edits.pop(row) for row in list(edits) if row >= self._first_new}
        batches = _in_batches(edits) + _in_batches(new)
        return Table(grid, fresh.name, fresh.tab, top), batches

    def _is_as_expected(self, tab: GoogleTab, table: Table, batches: list[Edits]) -> bool:
        """Reads only the rows of the last write and the next, so large writes stay linear."""
        rows = [
            *self._sent,
            *(row for batch in batches[:1] for row in batch if row < self._first_new),
        ]
        top = table.header_row
        first, last = min(rows, default=top), max(rows, default=top)
        header, found = self.book.read([tab.rows_a1(top, top), tab.rows_a1(first, last)])
        now = dict(enumerate(found, first))
        return header == [table.header] and all(
            now.get(row, []) == _edited(table.grid[row], self._sent.get(row, {})) for row in rows
        )

    def _add_columns(self, tab: GoogleTab, table: Table, fresh: Table) -> bool:
        """Add new columns and their headers first, as those show if the columns move later."""
        top, added = table.header_row, 0 if tab.is_fully_protected else table.width - fresh.width
        # Inserted, even where empty ones are free: a person may be about to shift theirs there.
        changes = (
            [tab.add_metadata(WIDENED), tab.insert("COLUMNS", fresh.width, added)] if added else []
        )
        for column, text in enumerate(table.header):
            if text != fresh.at(top, column):
                self.new_headers.add(text)
                changes.append(tab.fill(top, column, [[text]]))
        if changes:
            self.book.change(changes)
            tab.columns += added
            tab.metadata += [WIDENED] * bool(added)
        return bool(changes)

    def _find_formulas(self, tab: GoogleTab, table: Table, batches: list[Edits]) -> bool:
        kept = table.columns.get("pasted_output")
        is_moving = any(kept in cells for batch in batches for cells in batch.values())
        if self._formulas is not None or not is_moving:
            return False
        letter = column_letters(table.columns["output"])
        [typed] = self.book.read([tab.a1(f"{letter}:{letter}")], "FORMULA")
        found = ((row, str(cells[0])) for row, cells in enumerate(typed) if cells)
        self._formulas = {
            _formula_key(table, row): text
            for row, text in found
            if is_formula(text) and text != table.cell(row, "output")
        }
        return True

    def _keeping_formulas(self, table: Table, batch: Edits) -> Edits:
        """When a formula's value moves to `pasted_output`, the formula goes with it."""
        kept = table.columns.get("pasted_output", -1)
        for row, cells in batch.items():
            if kept in cells and (formula := (self._formulas or {}).get(_formula_key(table, row))):
                cells[kept] += f"\n\n---\n{formula}"
        return batch

    def _count_conflict(self) -> None:
        self._conflicts += 1
        if self._conflicts > MOST_CONFLICTS:
            what = tr("its rows keep moving as results are written.")
            raise UserError(what, tr("Run again when they are still."), str(self.book.link))


def _rectangles(edits: Edits) -> list[tuple[int, int, Grid]]:
    """The edits as blocks, each with its top row and left column. None spans another cell."""
    rows_by_span: dict[range, list[int]] = {}
    for row, cells in edits.items():
        for columns in consecutive(cells):
            rows_by_span.setdefault(columns, []).append(row)
    return [
        (rows.start, columns.start, [[edits[row][column] for column in columns] for row in rows])
        for columns, numbers in rows_by_span.items()
        for rows in consecutive(numbers)
    ]


def _formula_key(table: Table, row: int) -> tuple[str, ...]:
    """It finds a row's formula again after a sort, though several give the same text."""
    return tuple(table.cell(row, name) for name in ("output", "case_id", "input"))


def _in_batches(edits: Edits) -> list[Edits]:
    """As many whole rows in each as one request may carry."""
    batches: list[Edits] = []
    room = 0
    for row in sorted(edits):
        size = len(msgspec.json.encode(edits[row])) + ROW_BYTES + CELL_BYTES * len(edits[row])
        if size > room:
            batches.append({})
            room = BATCH_BYTES
        batches[-1][row] = edits[row]
        room -= size
    return batches


def _edited(row: list[str], cells: dict[int, str]) -> list[str]:
    """As Google will give it back: with no empty cells at the end."""
    texts = dict(enumerate(row)) | cells
    width = max((column + 1 for column, text in texts.items() if text), default=0)
    return [texts.get(column, "") for column in range(width)]
