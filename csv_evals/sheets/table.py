"""A grid of text with its header found, and the interface of every kind of sheet."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from functools import cached_property
from itertools import chain
from pathlib import Path

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.sheets.columns import (
    CRITERIA,
    LIKE_ID,
    RUNNER_COLUMNS,
    VERSION_COLUMN,
    holds_criteria,
    is_expected,
    match_header,
    normalise,
)
from csv_evals.sheets.values import READERS, could_be, is_nothing

Grid = list[list[str]]
Edits = dict[int, dict[int, str]]  # row, then column, both from 0; may reach past the grid
CUT_MARK = "[cut here: the whole text has"
HEADER_SEARCH_ROWS = 50
LONGEST_ID = 120  # characters, in a column that may hold something else
MOST_ROWS, MOST_CELLS = 250_000, 20_000_000
# In promptfoo's layout every ordinary word is the name of a variable.
PROMPTFOO_VARIABLES = ("feedback", "history", "attachment", "draft")
METADATA_COLUMNS = (*READERS, "tags", "draft", "run_info")
UNTICKED = {"FALSE", "ЛОЖЬ"}
TOTALS = ("total", "totals", "итого", "всего")


def header_score(row: list[str]) -> int:
    """How surely a row is the header. From 2 up, it is not a row of data."""
    matches = set(filter(None, map(match_header, row)))
    sure = (name in ("case_id", "input", *CRITERIA[:2]) and rank == 0 for name, rank in matches)
    return len({name for name, _ in matches}) + any(sure) + 2 * any(map(is_expected, row))


def find_header(grid: Grid) -> int | None:
    """The row that names the most columns that we know; a title may stand above it."""
    scores = list(map(header_score, grid[:HEADER_SEARCH_ROWS]))
    if max(scores, default=0) > 1:
        return scores.index(max(scores))
    # A title or a case may hold one known word too, but a header is wider than the rows above.
    widths = [0, *map(_count_filled, grid[:HEADER_SEARCH_ROWS])]
    wider = (row for row in range(len(scores)) if widths[row + 1] > max(widths[: row + 1]))
    return max((row for row in wider if scores[row]), default=None)


def _count_filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def check_size(rows: int, columns: int, where: str) -> None:
    if rows > MOST_ROWS or rows * columns > MOST_CELLS:
        what = tr(
            "is too large: the limit is {rows:,} rows and {cells:,} cells.",
            rows=MOST_ROWS,
            cells=MOST_CELLS,
        )
        raise UserError(what, tr("Split it, or delete stray cells far from the table."), where)


def no_header_error(where: str) -> UserError:
    fix = tr("Name the columns in a row: case_id, input, must_have.")
    return UserError(tr("no header row was found."), fix, where)


def cell_error(text: str) -> UserError:
    fix = tr("Mend its formula, or type the text after an apostrophe. A picture cannot be read.")
    return UserError(tr("holds the spreadsheet error {text}.", text=text), fix)


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def _with_most_prefixes(name: str, headers: Iterable[str]) -> str:
    """Of `result`, `eval_result`, `eval_eval_result`…, the last that is among the headers.

    The runner's column takes one more prefix than any that the person has.
    """
    alike = (h for h in headers if h.endswith(name) and re.fullmatch(f"(eval_)*{name}", h))
    return max(alike, key=len, default="")


def has_results(header: list[str]) -> bool:
    """Whether a run has added its columns. Otherwise a `result` or a `reason` is a person's own."""
    names = {re.sub("^(eval_)+", "", normalise(cell)) for cell in header}
    return "run_info" in names or names >= {"checks", "judge_result", "vs_baseline"}


class Table:
    """One tab, as a person sees it. Rows may be ragged."""

    def __init__(self, grid: Grid, name: str, tab: str = "", header_row: int | None = None) -> None:
        self.grid, self.name, self.tab = grid, name, tab
        self.header_row = self._find_header() if header_row is None else header_row
        self.header = grid[self.header_row]
        self.width = max(map(len, grid))
        self.columns: dict[str, int] = {}  # ours, by their proper names
        self.own_columns: dict[str, int] = {}  # the person's, by normalised header
        self.expected_columns = [i for i, header in enumerate(self.header) if is_expected(header)]
        self.problems: list[UserError] = []  # what stops a run, but not reading
        self.notices: list[str] = []  # what was left out, and might have been meant to count
        self.dates: dict[tuple[int, int], date] = {}  # of the cells that are formatted as dates
        self.headings: set[int] = set()  # rows that name a section, or sum one up
        self.errors: list[tuple[int, int]] = []  # cells that show #REF! or the like for a value
        self._name_columns()

    def _find_header(self) -> int:
        if (row := find_header(self.grid)) is not None:
            return row
        # With no name that we know, all columns are variables. A title is narrower than they are.
        widths = list(map(_count_filled, self.grid[:HEADER_SEARCH_ROWS]))
        if not any(widths):
            error = no_header_error(self.name)
            if any(map(_count_filled, self.grid)):
                raise error
            raise UserError(tr("is empty."), error.fix, self.name)
        row = next(row for row, width in enumerate(widths) if width >= min(2, max(widths)))
        if widths[row] == 1 and header_score(re.split("[,;\t]", self.grid[row][0])) > 1:
            fix = tr("Split it in your spreadsheet program: Data, Text to columns.")
            raise UserError(tr("all the columns are in one cell."), fix, self.address(row, 0))
        return row

    def _name_columns(self) -> None:
        names = [normalise(header) for header in self.header]
        if has_results(self.header):
            for name in RUNNER_COLUMNS:
                if header := _with_most_prefixes(name, names):
                    self.columns[name] = names.index(header)
        self.columns |= {h: i for i, h in enumerate(self.header) if VERSION_COLUMN.fullmatch(h)}
        taken = {*self.columns.values(), *self.expected_columns}
        matches = {i: self._match(i) for i, name in enumerate(names) if name and i not in taken}
        for index in sorted(matches, key=lambda i: matches[i][1]):
            known, rank = matches[index]
            if known and known not in self.columns:
                self.columns[known] = index
            elif known in CRITERIA or (known and rank == 0):
                first = self.cell_name(self.header_row, self.columns[known])
                what = tr(
                    "there are two {known} columns: this one and {first}.", known=known, first=first
                )
                where = self.address(self.header_row, index)
                fix = tr("Join them into one, or rename one.")
                self.problems.append(UserError(what, fix, where))
        ours = set(self.columns.values())
        for index in (index for index in matches if index not in ours):
            twin = f"_{column_letters(index).lower()}" if names[index] in self.own_columns else ""
            self.own_columns[names[index] + twin] = index
        if self.columns.keys() & {"input", *CRITERIA} and "case_id" not in self.columns:
            alike = (self.own_columns[name] for name in LIKE_ID if name in self.own_columns)
            if (index := next(filter(self._could_be_ids, alike), -1)) >= 0:
                self.columns["case_id"] = index  # and still the person's, for `{{name}}`

    def _could_be_ids(self, column: int) -> bool:
        cells = (self.at(row, column).strip() for row in range(self.header_row + 1, len(self.grid)))
        ids = [cell for cell in cells if cell]
        is_short = all(len(each) <= LONGEST_ID and "\n" not in each for each in ids)
        return "*" in ids or (is_short and len(set(ids)) == len(ids))

    def _match(self, column: int) -> tuple[str, int]:
        header = self.header[column].strip()
        if header.lower() == "__description":
            return "__description", 0
        name, rank = match_header(header) or ("", 0)
        if self.expected_columns and name != "input" and not header.startswith("__"):
            if name in PROMPTFOO_VARIABLES or (rank and header.isascii()):
                return "", 0
        elif rank and name in READERS:
            # A `rating` of AA+, or a `срок` of 12 months, is the person's own data.
            cells = (self.at(row, column) for row in range(self.header_row + 1, len(self.grid)))
            filled = [cell for cell in cells if cell.strip() and not is_nothing(cell)]
            if filled and not any(could_be(name, cell) for cell in filled):
                return "", 0
        return name, rank

    def rows(self) -> Iterator[int]:
        """The rows below the header, but for empty ones, headings and totals."""
        return iter(self._rows)

    @cached_property
    def _rows(self) -> list[int]:
        below = range(self.header_row + 1, len(self.grid))
        return [row for row in below if row not in self.headings and self._is_data(row)]

    def is_bare(self, row: int) -> bool:
        """Whether a row has only a stray remark, or a layer that was filled down too far."""
        ours = (column for name, column in self.columns.items() if name not in METADATA_COLUMNS)
        columns = chain(ours, self.expected_columns, self.own_columns.values())
        return not any(self.at(row, column).strip() for column in columns)

    def _is_data(self, row: int) -> bool:
        cells, column = self.grid[row], 0
        while column < len(cells) and not cells[column].strip():
            column += 1
        if column == len(cells):
            return False
        if cells[column] in UNTICKED and UNTICKED.issuperset(filter(None, cells)):
            # A column of tick boxes runs far past the cases.
            return any(self.cell(row, name) for name in ("case_id", "input", "output"))
        first = cells[column].strip(" \t\ufeff").casefold()
        if first == self.at(self.header_row, column).strip().casefold():
            # Joined files, and tables made for printing, have their header again.
            again = zip(cells, self.header, strict=False)
            same = (not c.strip() or normalise(c) == normalise(h) for c, h in again)
            return _count_filled(cells) < 2 or not all(same)
        if column == self.columns.get("case_id") and (first in TOTALS or first[:2] == "# "):
            return any(self.at(row, each).strip() for each in self._case_columns)
        return True

    @cached_property
    def _case_columns(self) -> list[int]:
        """The columns that a case fills, and a row of totals or a comment does not."""
        names = ("input", "history", "attachment", "output", *CRITERIA)
        ours = [self.columns[name] for name in names if name in self.columns]
        own = [at for at in self.own_columns.values() if holds_criteria(self.header[at])]
        return [*ours, *self.expected_columns, *own]

    def has_values(self, column: int) -> bool:
        return any(self.at(row, column).strip() for row in self.rows())

    def unnamed_columns(self) -> list[str]:
        """The letters of the columns that hold something under no header."""
        blank = (c for c in range(self.width) if not normalise(self.at(self.header_row, c)))
        filled = (c for c in blank if any(self.at(row, c).strip() for row in self._rows))
        return list(map(column_letters, filled))

    def at(self, row: int, column: int) -> str:
        cells = self.grid[row] if row < len(self.grid) else ()
        return cells[column] if column < len(cells) else ""

    def cell(self, row: int, name: str) -> str:
        column = self.columns.get(name)
        return "" if column is None else self.at(row, column)

    def address(self, row: int, column: int | str) -> str:
        """`cases.xlsx, Cases!C14`."""
        index = self.columns.get(column, 0) if isinstance(column, str) else column
        tab = f"{self.tab}!" if self.tab else ""
        return f"{self.name}, {tab}{self.cell_name(row, index)}"

    @staticmethod
    def cell_name(row: int, column: int) -> str:
        return f"{column_letters(column)}{row + 1}"

    def edited(self, edits: Edits) -> Grid:
        """A rectangular copy of the grid with the edits made."""
        width = max([self.width, *(max(cells) + 1 for cells in edits.values() if cells)])
        grid = [row + [""] * (width - len(row)) for row in self.grid]
        grid += [[""] * width for _ in range(len(grid), max(edits, default=0) + 1)]
        for row, cells in edits.items():
            for column, text in cells.items():
                grid[row][column] = text
        return grid


class Editor:
    """Collects changes to a table by column name, and adds the columns that are missing."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.edits: Edits = {}
        self.columns = dict(table.columns)
        self._width = table.width
        filled = (row for row in reversed(range(len(table.grid))) if _count_filled(table.grid[row]))
        self._height = 1 + max(table.header_row, next(filled, 0))

    def column(self, name: str) -> int:
        """`name` is one of ours, or any other header."""
        if name not in self.columns:
            own = self.table.own_columns.get(normalise(name))
            if own is not None and name not in RUNNER_COLUMNS:
                return own
            taken = name in RUNNER_COLUMNS and _with_most_prefixes(name, self.table.own_columns)
            header = f"eval_{taken}" if taken else name
            self.columns[name] = self._width
            self.edits.setdefault(self.table.header_row, {})[self._width] = header
            self._width += 1
        return self.columns[name]

    def set(self, row: int, name: str, text: str) -> None:
        if text or name in self.columns or normalise(name) in self.table.own_columns:
            column = self.column(name)
            if text != self.table.at(row, column):
                self.edits.setdefault(row, {})[column] = text

    def update(self, row: int, cells: Mapping[str, str], stored: Callable[[str], str]) -> None:
        """Set our columns to these texts as `stored`, unless only outer spaces differ."""
        old, changes = self.table.grid[row], {}
        width, columns = len(old), self.columns
        for name, text in cells.items():
            column = columns.get(name)
            before = "" if column is None or column >= width else old[column]
            if before != text and before.strip() != text.strip():
                changes[self.column(name) if column is None else column] = stored(text)
        if changes:
            self.edits.setdefault(row, {}).update(changes)

    def append(self, cells: dict[str, str]) -> None:
        for name, text in cells.items():
            self.set(self._height, name, text)
        self._height += 1


class Sheet:
    """What the rest of the program may do with a file, a Google Sheet or a DataFrame."""

    name: str  # for messages
    location: str  # opens it again, and names its history
    path: Path | None = None
    tab_suffix = ""  # `#NAME` once read, if the tab is not the default one
    default_out: str | None = None  # where results go if the sheet can only be read
    live_seconds: float | None = None  # how often results are shown while a run goes on
    in_memory = False  # there is nothing to fill in
    cell_limit: int | None = None  # in UTF-16 units
    has_summary = False  # whether `log_run` can be used
    has_tabs = False  # whether `write_tab` and `write_prompt` can be used

    def read(self) -> Table:
        """The cases' tab as it is now. An unchanged sheet may give the same object."""
        raise NotImplementedError

    def read_tab(self, name: str) -> Grid | None:
        """Another tab, such as `prompt`, if there is one."""
        return None

    def case_tabs(self) -> list[str]:
        """The titles of the tabs that may hold cases, the default first.

        Empty where there are no tabs, or each has an address of its own.
        """
        return []

    def other_table(self, title: str) -> Table:
        """One of `case_tabs`."""
        raise NotImplementedError

    def check_writable(self) -> None:
        """Raise, before anything is spent, if `update` would fail or lose something."""

    def update(self, edit: Callable[[Table], Edits]) -> None:
        """Read the sheet afresh and make the edits. `edit` may be called more than once."""
        raise NotImplementedError

    def delete_empty_row(self, row: int) -> None:
        """Close the gap that a row leaves, if it is empty and the rows below it can be moved."""

    def is_blank(self) -> bool:
        """Whether this is a Google tab with nothing in it, which `write_header` can start."""
        return False

    def write_header(self, names: list[str]) -> None:
        raise NotImplementedError

    def write_tab(self, name: str, grid: Grid) -> str:
        """Write a tab of ours, whose first row is its header, and return its title.

        It replaces the one written under this name before. A tab that a person made or typed
        into is left alone, and ours becomes `name 2`.
        """
        raise NotImplementedError

    def write_prompt(self, text: str, replaces: str) -> None:
        """Put `text` in the `prompt` tab, or refuse if the prompt there is no longer `replaces`."""
        raise NotImplementedError

    def surroundings(self) -> str:
        """Whatever else a person can type into: other tabs, comments. Only ever compared."""
        return ""

    def storable(self, text: str) -> str:
        """The text as a cell of this sheet will give it back, marked if it had to be cut."""
        if self.cell_limit is None or len(text) * 2 <= self.cell_limit:
            return text
        units = text.encode("utf-16-le")
        if len(units) <= self.cell_limit * 2:
            return text
        mark = f"\n{CUT_MARK} {len(text):,} characters]"
        # Well under the limit: LibreOffice trims a cell that is exactly full.
        return units[: (self.cell_limit - 200) * 2].decode("utf-16-le", "ignore") + mark

    def log_run(self, summary: dict[str, str]) -> None:
        """Add a run to the `summary` tab."""
        raise NotImplementedError
