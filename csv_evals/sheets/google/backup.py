"""A hidden copy of the rows that a write replaces.

Google applies a batch of changes atomically. So a batch that first copies its rows to a hidden tab
keeps whatever was typed into them after our last read. Every write over cells does that.
"""

import secrets

from csv_evals.sheets.google.service import RefusedError, Spreadsheet
from csv_evals.sheets.google.tabs import GoogleTab, Json


class Backup:
    def __init__(self, source: GoogleTab, rows: range, width: int, is_whole: bool = False) -> None:
        self._source, self._rows = source, rows
        self.tab = GoogleTab.new(f"csv-evals backup {secrets.token_hex(4)}", len(rows), width)
        self.is_whole = is_whole  # it is a copy of the whole tab
        self.is_made = False  # False is not sure: a write that failed may have gone through
        self._saved: dict[int, list[str]] | None = None

    def send_with(self, book: Spreadsheet, changes: list[Json]) -> None:
        try:
            book.change([*self._copying(), *changes])
        except RefusedError:
            if self.is_whole:
                raise
            self.is_whole = True  # Google will not copy a range in which a filter hides rows
            book.change([*self._copying(), *changes])
        self.is_made = True

    def _copying(self) -> list[Json]:
        if self.is_whole:
            return self._source.duplicate_hidden(self.tab)
        size = len(self._rows), self.tab.columns
        areas = {
            "source": self._source.area(self._rows.start, 0, *size),
            "destination": self.tab.area(0, 0, *size),
        }
        # Values, as formulas would point elsewhere; and formats, so that 15% is not 0.15.
        kinds = ("PASTE_VALUES", "PASTE_FORMAT")
        copies = [{"copyPaste": areas | {"pasteType": kind}} for kind in kinds]
        return [self.tab.add(hidden=True), *copies]

    def exists(self, book: Spreadsheet) -> bool:
        self.is_made = self.is_made or any(tab.id == self.tab.id for tab in book.tabs())
        return self.is_made

    def read(self, book: Spreadsheet) -> dict[int, list[str]]:
        """The rows as they were just before the write, by number. Empty if it was not made."""
        if self._saved is None and self.exists(book):
            rows = self._rows
            [grid] = book.read(
                [self.tab.rows_a1(rows[0], rows[-1]) if self.is_whole else self.tab.a1()]
            )
            self._saved = {row: [] for row in rows} | dict(enumerate(grid, rows.start))
        return self._saved or {}
