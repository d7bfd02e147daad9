"""CSV, TSV and Excel's "Unicode text"."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count, islice, pairwise
from pathlib import Path

from csv_evals.encoding import decode, detect_encoding, is_unicode
from csv_evals.errors import UserError
from csv_evals.language import tr, translatable
from csv_evals.sheets.files import Content, FileSheet, write_atomically
from csv_evals.sheets.formula_guard import MARKED_GUARD, PLAIN_GUARD, Guard
from csv_evals.sheets.table import (
    HEADER_SEARCH_ROWS,
    MOST_CELLS,
    Edits,
    Grid,
    Table,
    check_size,
    find_header,
    has_results,
    header_score,
)

LARGEST_CELL = 10_000_000
SPREADSHEET_ROWS = 1_048_576  # an export may pad its table with this many empty rows
SEPARATORS = ",;\t|"
SAMPLE_COLUMNS = {"history", "feedback", "human_verdict", "human_note"}  # as `sample` writes
CHUNK = 1_000_000  # characters
OTHER_KINDS: dict[bytes | tuple[bytes, ...], str] = {
    b"PK\x03\x04": translatable("is a workbook, not a CSV."),
    b"\xd0\xcf\x11\xe0": translatable("is an old Excel workbook, not a CSV."),
    b"%PDF": translatable("is a PDF, not a CSV."),
    b"{\\rtf": translatable("is rich text, not a CSV."),
    (b"<!DOCTYPE", b"<html"): translatable("is a web page, not a CSV."),
}


class DelimitedSheet(FileSheet):
    cell_limit = LARGEST_CELL

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.separator = "," if path.suffix.lower() == ".csv" else "\t"
        self._original = b""  # the bytes of a file that is not Unicode
        self._as_typed: Grid = []  # the cells as the file has them, guards and all

    def parse(self, data: bytes) -> Table:
        for start, what in OTHER_KINDS.items():
            if data.startswith(start):
                raise UserError(tr(what), tr("Save it as .xlsx or .csv."), self.name)
        encoding = detect_encoding(data)
        text = decode(data, self.name, encoding).removesuffix("\x1a")  # `copy a+b` adds it
        if fenced := re.fullmatch(r"```\w*\r?\n(.*)```\s*", text, re.DOTALL):
            text = fenced[1]  # copied from a chat
        if declared := re.match(r'(?i)"?sep=([^\w"\r\n])"?[,;\t]*(?:\r\n?|\n)', text):
            text, self.separator = text[declared.end() :], declared[1]
            spaced = False
        else:
            self.separator, spaced = find_separator(text, self.separator)
        _check_cell_count(text, self.separator, self.name)
        grid = self._as_typed = self._split(text, spaced)
        lengths = list(map(len, grid))
        _trim(grid)
        check_size(len(grid), max(map(len, grid), default=0), self.name)
        if "'" in text and (guard := _guard_for(grid)).mark in text:
            grid = [list(map(guard.remove, row)) for row in grid]
        table = Table(grid, self.name)
        self._original = b"" if is_unicode(encoding) else data
        if self._original:
            table.notices.append(
                tr(
                    "{file} is not UTF-8, and was read as {encoding}. Writing into it makes"
                    " it UTF-8, and keeps the original as {original}.",
                    file=self.name,
                    encoding=encoding,
                    original=self._original_path(data).name,
                )
            )
        for row in table.rows():
            if lengths[row] > lengths[table.header_row] and _overflows(grid[row], table.header):
                fix = tr(
                    'Put quotes around a cell that holds "{separator}".', separator=self.separator
                )
                what = tr("has more cells than the header.")
                table.problems.append(UserError(what, fix, _row_address(self.name, row + 1)))
        return table

    def _split(self, text: str, spaced: bool) -> Grid:
        grid = None
        # The csv module would cut `a, "b, c"` in three.
        if not re.search(rf'{re.escape(self.separator)} +"(?!")', text):
            csv.field_size_limit(LARGEST_CELL)
            # A StringIO would hold four bytes for each character.
            lines = (line[0] for line in re.finditer(r".+\n?|\n", text))
            rows = csv.reader(lines, delimiter=self.separator, skipinitialspace=spaced, strict=True)
            with suppress(csv.Error):  # loose quotes, or rows that end in a lone CR
                grid = list(islice(rows, SPREADSHEET_ROWS + 1))
        if grid is None:
            typed = _rows_with_loose_quotes(text, self.separator, spaced, self.name)
            grid = list(islice(typed, SPREADSHEET_ROWS + 1))
        if len(grid) > SPREADSHEET_ROWS:
            check_size(len(grid), 1, self.name)
        return grid

    def render(self, table: Table, edits: Edits) -> Content:
        return self._lines(table.edited(edits), self._as_typed)

    def render_new(self, grid: Grid) -> Content:
        return self._lines(grid, [])

    def _lines(self, grid: Grid, as_typed: Grid) -> Iterator[bytes]:
        yield codecs.BOM_UTF8
        guard, separator = _guard_for(grid), self.separator
        # In a person's own file, what they typed is written back as it was.
        typed = (cell for row in as_typed for cell in row if MARKED_GUARD not in cell)
        kept = set(typed if guard.mark == MARKED_GUARD else ())
        for start in range(0, len(grid), 100):
            rows = grid[start : start + 100]
            distinct = set(chain.from_iterable(rows))  # most cells repeat the row above
            written = {
                cell: _quoted(cell if cell in kept else guard.add(cell), separator)
                for cell in distinct
            }
            # A row with no text is written as an empty cell, or it would be no row at all.
            lines = (separator.join(map(written.__getitem__, row)) or '""' for row in rows)
            yield "\r\n".join([*lines, ""]).encode()

    def keep_original(self) -> None:
        """Its encoding was a guess, and writing the file as UTF-8 makes that guess final."""
        if self._original:
            write_atomically(self._original_path(self._original), self._original)

    def _original_path(self, data: bytes) -> Path:
        """A free name beside the file, or the one that already holds these bytes."""
        endings = chain([""], (f"-{number}" for number in count(2)))
        paths = (self.path.with_stem(f"{self.path.stem}.original{each}") for each in endings)
        return next(p for p in paths if not p.is_file() or p.read_bytes() == data)


def _quoted(cell: str, separator: str) -> str:
    """As `csv.writer` does, which takes five times as long over a long cell."""
    if '"' in cell or separator in cell or "\n" in cell or "\r" in cell:
        return '"' + cell.replace('"', '""') + '"'
    return cell


def _row_address(name: str, number: int) -> str:
    return tr("{file}, row {number}", file=name, number=number)


def _guard_for(grid: Grid) -> Guard:
    header = [] if (row := find_header(grid)) is None else grid[row]
    is_ours = has_results(header) or SAMPLE_COLUMNS.issubset(header)
    return Guard(PLAIN_GUARD if is_ours else MARKED_GUARD)


def _check_cell_count(text: str, separator: str, name: str) -> None:
    """Refuse far too many cells before they are split, which takes thirty times their size."""
    if text.count(separator) <= MOST_CELLS:
        return
    cells, quotes = 0, 0
    for start in range(0, len(text), CHUNK):
        pieces = text[start : start + CHUNK].split('"')
        outside_quotes = "x".join(pieces[quotes % 2 :: 2])
        quotes += len(pieces) - 1
        cells += sum(
            line.rstrip(separator).count(separator) for line in outside_quotes.splitlines()
        )
        check_size(1, cells, name)


def find_separator(text: str, usual: str = ",") -> tuple[str, bool]:
    """The separator that divides the header, and whether a space always follows it there."""
    top = text[:100_000]

    def header(separator: str) -> tuple[tuple[int, ...], list[str]]:
        lines = io.StringIO(top, newline="")
        rows = list(islice(csv.reader(lines, delimiter=separator), HEADER_SEARCH_ROWS))
        if (row := find_header(rows)) is not None:
            # A sure header beats any later one: an input may hold a table of its own.
            score = header_score(rows[row])
            return (min(score, 3), -row, score, len(rows[row])), rows[row]
        # With no name that we know, the first line that has any separator decides.
        cells = next((r for r in rows if any(map(separator.join(r).count, SEPARATORS))), [""])
        return (0, len(cells)), cells

    headers = {separator: header(separator) for separator in usual + SEPARATORS}
    separator = max(headers, key=lambda each: headers[each][0])
    cells = headers[separator][1]
    if len(cells) == 1:
        # In a single column, Excel quotes only the cells that hold its own separator.
        bare = re.sub(r'"[^"]*"', "", text)
        return next((each for each in usual + SEPARATORS if each not in bare), usual), False
    return separator, cells[1][:1] == " " and all(c[0] == " " for c in cells[1:] if c)


def _rows_with_loose_quotes(
    text: str, separator: str, spaced: bool, name: str
) -> Iterator[list[str]]:
    """Read a file whose quotes were typed by hand, and break the rules of CSV."""
    stop = re.escape(separator) + r"\r\n"
    cell = re.compile(
        r'(?: *"(?P<quoted>(?:[^"]++|"")*+)" *'
        # "buy now"; risk
        rf'|(?P<phrases> *"[^"\r\n]*[^"\s]"(?![\w"])(?:[^"{stop}]++|"[^"\r\n]*")*+)'
        # "He said "no", twice", or the same with backslashes
        r'| *"(?P<nested>(?:[^"\r\n]++|"[^"\r\n]*")*?)" *'
        rf'|(?! *")(?P<bare>[^{stop}]*+))(?P<end>\r\n|[{stop}]|\Z)'
    )
    row: list[str] = []
    position, number = 0, 1
    while position < len(text) or row:
        if not (match := cell.match(text, position)):
            fix = tr('Close the quote. A quote inside a quoted cell is written twice: "".')
            raise UserError(tr("a quote is not closed."), fix, _row_address(name, number))
        if match["quoted"] is not None:
            row.append(match["quoted"].replace('""', '"'))
        elif match["nested"] is not None:
            row.append(match["nested"].replace('\\"', '"'))
        else:
            typed = match["phrases"] or match["bare"]
            row.append(typed.lstrip(" ") if spaced else typed)
        if len(row[-1]) > LARGEST_CELL:
            what = tr("has a cell of more than {most:,} characters.", most=LARGEST_CELL)
            fix = tr("Move the text into an attachment.")
            raise UserError(what, fix, _row_address(name, number))
        position = match.end()
        if match["end"] != separator:
            yield row
            number, row = number + 1, []


def _trim(grid: Grid) -> None:
    """Drop the empty cells and rows that pad a table, so that results go right beside it."""
    for row in grid:
        while row and not row[-1]:
            row.pop()
    while grid and not grid[-1]:
        grid.pop()


def _overflows(cells: list[str], header: list[str]) -> bool:
    """Whether a row is too long because a cell was split, and not from a stray last separator."""
    if any(map(str.strip, cells[len(header) :])):
        return True
    # Where the last cells are empty, only the text around the cut gives away `67,250`.
    seams = (f"{left[-1:]},{right[:4]}" for left, right in pairwise(cells))
    return any(re.match(r"\S, \S|\d,\d{3}(?!\d)", seam) for seam in seams)
