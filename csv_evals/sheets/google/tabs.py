"""A tab as Google describes it, and the shapes of the requests that change one."""

import secrets
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import Any

from csv_evals.sheets.tab_choice import service_tab
from csv_evals.sheets.table import HEADER_SEARCH_ROWS, column_letters

Json = dict[str, Any]
TAB_FIELDS = "properties,protectedRanges,merges,developerMetadata,charts.chartId"
METADATA_KEY = "csv-evals"  # of the hidden labels that say what we have done to a tab
OWN_TAB = "own "  # starts the label of a tab that we wrote whole
SUMMARY = "summary"
_PROBE = {"metadataKey": METADATA_KEY, "metadataValue": "probe"}
_PLACE = {"visibility": "DOCUMENT", "location": {"spreadsheet": True}}
WRITE_PROBE: list[Json] = [
    {"createDeveloperMetadata": {"developerMetadata": _PROBE | _PLACE}},
    {"deleteDeveloperMetadata": {"dataFilter": {"developerMetadataLookup": _PROBE}}},
]


class GoogleTab:
    """Google leaves out every field that is zero, false or empty."""

    def __init__(self, sheet: Json) -> None:
        properties = sheet["properties"]
        grid = properties.get("gridProperties", {})
        self.id: int = properties.get("sheetId", 0)
        self.title: str = properties["title"]
        self.has_cells: bool = properties.get("sheetType", "GRID") == "GRID"
        self.hidden: bool = properties.get("hidden", False)
        self.rows: int = grid.get("rowCount", 0)
        self.columns: int = grid.get("columnCount", 0)
        self.frozen_rows: int = grid.get("frozenRowCount", 0)
        self.frozen_columns: int = grid.get("frozenColumnCount", 0)
        self.metadata: list[str] = [
            each.get("metadataValue", "")
            for each in sheet.get("developerMetadata", ())
            if each["metadataKey"] == METADATA_KEY
        ]
        self.charts: list[int] = [each.get("chartId", 0) for each in sheet.get("charts", ())]
        self.merged = [spans(area) for area in sheet.get("merges", ())]
        self.protections: list[Json] = [
            each
            for each in sheet.get("protectedRanges", ())
            if not (each.get("requestingUserCanEdit") or each.get("warningOnly"))
        ]

    @classmethod
    def new(cls, title: str, rows: int, columns: int) -> "GoogleTab":
        """We choose the id, so that one batch can both add the tab and fill it."""
        properties = {"sheetId": secrets.randbelow(2**31 - 1) + 1, "title": title}
        size = {"rowCount": rows, "columnCount": columns}
        return cls({"properties": properties | {"gridProperties": size}})

    @property
    def service(self) -> str | None:
        """`prompt`, `settings`, `help` or `summary`, if this is that tab."""
        return SUMMARY if SUMMARY in self.metadata else service_tab(self.title)

    @property
    def is_own(self) -> bool:
        return any(label.startswith(OWN_TAB) for label in self.metadata)

    def is_named(self, name: str) -> bool:
        return self.title.strip().casefold() == name.strip().casefold()

    def is_protected(self, row: int, column: int) -> bool:
        return any(
            covers(lock.get("range", {}), row, column)
            and not any(covers(free, row, column) for free in lock.get("unprotectedRanges", ()))
            for lock in self.protections
        )

    @property
    def is_fully_protected(self) -> bool:
        """Protected as a whole: cells may be left open, but no column can be inserted."""
        return any(spans(lock.get("range", {})) == spans({}) for lock in self.protections)

    def is_blocked(self, row: int, column: int) -> bool:
        """Google refuses a write to a protected cell, and hides one to a merged cell."""
        return (row, column) in self._merged_cells or self.is_protected(row, column)

    @cached_property
    def _merged_cells(self) -> set[tuple[int, int]]:
        inside = ((rows[: self.rows], columns[: self.columns]) for rows, columns in self.merged)
        return {cell for area in inside for cell in product(*area)}

    def a1(self, cells: str = "") -> str:
        return "'" + self.title.replace("'", "''") + "'" + (f"!{cells}" if cells else "")

    def rows_a1(self, first: int, last: int) -> str:
        return self.a1(f"{first + 1}:{last + 1}")

    def top_a1(self) -> str:
        """Where the header may be, and the row below it."""
        return self.rows_a1(0, min(self.rows - 1, HEADER_SEARCH_ROWS))

    def block(self, row: int, column: int, values: Sequence[Sequence[object]]) -> Json:
        """Values to write from this corner."""
        end = f"{column_letters(column + max(map(len, values)) - 1)}{row + len(values)}"
        return {"range": self.a1(f"{column_letters(column)}{row + 1}:{end}"), "values": values}

    def area(self, top: int, left: int, height: int | None = 1, width: int = 1) -> Json:
        """With no height, it reaches the last row."""
        area = {"sheetId": self.id, "startRowIndex": top}
        area |= {"startColumnIndex": left, "endColumnIndex": left + width}
        return area if height is None else area | {"endRowIndex": top + height}

    def add(self, hidden: bool = False) -> Json:
        size = {"rowCount": self.rows, "columnCount": self.columns}
        properties = {"sheetId": self.id, "title": self.title, "gridProperties": size}
        return {"addSheet": {"properties": properties | {"hidden": hidden}}}

    def duplicate_hidden(self, copy: "GoogleTab") -> list[Json]:
        """Copy this whole tab, under the other's id and title."""
        names = {"sourceSheetId": self.id, "newSheetId": copy.id, "newSheetName": copy.title}
        hiding = {"properties": {"sheetId": copy.id, "hidden": True}, "fields": "hidden"}
        return [{"duplicateSheet": names}, {"updateSheetProperties": hiding}]

    def delete(self) -> Json:
        return {"deleteSheet": {"sheetId": self.id}}

    def clear(self) -> Json:
        """Empty every cell, and keep formats and charts."""
        return {"updateCells": {"range": {"sheetId": self.id}, "fields": "userEnteredValue"}}

    def grow(self, rows: int, columns: int) -> list[Json]:
        lacking = {"ROWS": rows - self.rows, "COLUMNS": columns - self.columns}
        return [
            {"appendDimension": {"sheetId": self.id, "dimension": dimension, "length": length}}
            for dimension, length in lacking.items()
            if length > 0
        ]

    def insert(self, dimension: str, index: int, count: int) -> Json:
        span = self.span(dimension, index, count)
        # They take the look of what follows them, which Google refuses if nothing does.
        is_last = index >= (self.rows if dimension == "ROWS" else self.columns)
        return {"insertDimension": {"range": span, "inheritFromBefore": is_last}}

    def fill(self, row: int, column: int, values: Sequence[Sequence[str | int]]) -> Json:
        """Text stays text, whatever it starts with."""

        def cell(value: str | int) -> Json:
            kind = {bool: "boolValue", int: "numberValue"}.get(type(value), "stringValue")
            return {} if value == "" else {"userEnteredValue": {kind: value}}

        rows = [{"values": [cell(value) for value in line]} for line in values]
        start = {"sheetId": self.id, "rowIndex": row, "columnIndex": column}
        return {"updateCells": {"start": start, "rows": rows, "fields": "userEnteredValue"}}

    def add_metadata(self, value: str) -> Json:
        """Two commands that see the same labels choose the same id, and Google refuses the second.

        So a batch that adds a label is made once, however many shards are filling the tab.
        """
        number = zlib.crc32(f"{self.id} {value} {self.metadata.count(value)}".encode()) // 2 or 1
        mark = {"metadataId": number, "metadataKey": METADATA_KEY, "metadataValue": value}
        mark |= {"visibility": "DOCUMENT", "location": {"sheetId": self.id}}
        return {"createDeveloperMetadata": {"developerMetadata": mark}}

    def remove_metadata(self, value: str) -> Json:
        lookup = {"metadataKey": METADATA_KEY, "metadataValue": value}
        return {"deleteDeveloperMetadata": {"dataFilter": {"developerMetadataLookup": lookup}}}

    def freeze(self, count: int, field: str = "frozenRowCount") -> Json:
        properties = {"sheetId": self.id, "gridProperties": {field: count}}
        change = {"properties": properties, "fields": f"gridProperties.{field}"}
        return {"updateSheetProperties": change}

    def set_width(self, column: int, pixels: int) -> Json:
        return self._set_column(column, "pixelSize", pixels)

    def set_hidden(self, column: int, hidden: bool) -> Json:
        return self._set_column(column, "hiddenByUser", hidden)

    def fold(self, columns: range) -> list[Json]:
        """Group columns, and collapse the group."""
        span = self.span("COLUMNS", columns.start, len(columns))
        group = {"range": span, "depth": 1, "collapsed": True}
        collapse = {"dimensionGroup": group, "fields": "collapsed"}
        return [{"addDimensionGroup": {"range": span}}, {"updateDimensionGroup": collapse}]

    def move(self, column: int, to: int) -> Json:
        source = self.span("COLUMNS", column, 1)
        return {"moveDimension": {"source": source, "destinationIndex": to}}

    def _set_column(self, column: int, field: str, value: object) -> Json:
        span = self.span("COLUMNS", column, 1)
        change = {"range": span, "properties": {field: value}, "fields": field}
        return {"updateDimensionProperties": change}

    def span(self, dimension: str, index: int, count: int) -> Json:
        ends = {"startIndex": index, "endIndex": index + count}
        return {"sheetId": self.id, "dimension": dimension} | ends


def is_formula(value: object) -> bool:
    """For a cell that was read with the option FORMULA, which may also give a number."""
    return str(value).startswith("=")


def spans(area: Json) -> tuple[range, range]:
    """An area's rows and columns. A side that it leaves open has no end."""
    return (
        range(area.get("startRowIndex", 0), area.get("endRowIndex", 2**31)),
        range(area.get("startColumnIndex", 0), area.get("endColumnIndex", 2**31)),
    )


def covers(area: Json, row: int, column: int) -> bool:
    rows, columns = spans(area)
    return row in rows and column in columns


def consecutive(numbers: Iterable[int]) -> list[range]:
    """The unbroken runs among rows' or columns' numbers."""
    runs: list[range] = []
    for number in sorted(numbers):
        start = runs.pop().start if runs and runs[-1].stop == number else number
        runs.append(range(start, number + 1))
    return runs
