"""Which cells of a table hold criteria, and what is refused in them."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from csv_evals.checks import Resources, as_words, read_criteria
from csv_evals.checks.custom import columns_read
from csv_evals.checks.placeholders import names_in
from csv_evals.display import shorten
from csv_evals.encoding import garbled_error
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import Case, Column
from csv_evals.sheets import Table
from csv_evals.sheets.columns import (
    CRITERIA,
    is_context,
    keyword_column,
    known_name,
    reference_rank,
)
from csv_evals.sheets.table import cell_error, header_score
from csv_evals.sheets.values import is_nothing
from csv_evals.suite.references import reference_column

# What a spreadsheet leaves where it took a cell, such as "- buy now", for a formula.
FORMULA_ERROR = re.compile(r"#[A-ZА-Я/0]{3,}[!?]|#N/A|#Н/Д|(Err|Ошибка):5\d\d")
DASHES = ("-", "–", "—")


def criteria_columns(table: Table, used: Collection[str] = ()) -> list[tuple[Column, int]]:
    """`used` names the columns that reach the model: a `keywords` among them is the prompt's."""
    ours: list[Any] = [(name, table.columns[name]) for name in CRITERIA if name in table.columns]
    if table.expected_columns:  # in promptfoo's layout, every ordinary header is a variable
        return ours + [("promptfoo", column) for column in table.expected_columns]
    for name, column in table.own_columns.items():
        if name not in used and (kind := keyword_column(table.header[column])):
            ours.append((kind, column))
    if (reference := reference_column(table, used)) is not None:
        ours.append(("expected", reference))
    return ours


def named_columns(cells: Iterable[tuple[Column, str]]) -> set[str]:
    """The names that these cells have as `{{column}}`."""
    return {name for _, cell in cells for name in names_in(cell)}


def python_columns(cells: Iterable[tuple[Column, str]], resources: Resources | None) -> set[str]:
    """The names that the Python checks in these cells read."""
    names: set[str] = set()
    if resources and resources.functions:
        for cell in set(cells):
            with suppress(UserError):  # it is reported at its own cell
                for criterion in read_criteria(*cell):
                    if function := resources.functions.get(criterion.function):
                        names |= columns_read(function)
    return names


def criteria_cell(table: Table, row: int, column: int) -> str:
    """The text that is read as criteria. Each line of a keyword column gains `words:`."""
    cell = table.at(row, column).strip()
    if cell in DASHES and reference_rank(table.header[column]) is not None:
        return ""  # but "none" or "n/a" may be a label
    if not keyword_column(table.header[column]) or FORMULA_ERROR.fullmatch(cell):
        return cell
    return "" if is_nothing(cell) and not cell.isalpha() else as_words(cell)


def check_grounding_input(
    table: Table, cases: Iterable[Case], used: Collection[str]
) -> list[UserError]:
    """Is a check such as `invented price` left with no input, while a column goes unused?"""
    if table.columns.keys() & {"input", "history", "attachment"} or table.own_columns.keys() & used:
        return []
    if any(map(is_context, table.own_columns)) and "output" in table.columns:
        return []
    read = {column for _, column in criteria_columns(table, used)}
    sizes = {
        column: sum(len(table.at(row, column)) for row in table.rows())
        for column in table.own_columns.values()
        if column not in read
    }
    if not any(sizes.values()):
        return []
    for cell in dict.fromkeys(cell for case in cases for cell in case.criteria):
        with suppress(UserError):  # it is reported at its own cell
            for criterion in read_criteria(*cell):
                if criterion.reads_input:
                    column = max(sizes, key=sizes.__getitem__)
                    header = shorten(table.header[column].strip())
                    what = tr(
                        '"{text}" needs the input, and no column is named so.',
                        text=shorten(criterion.text),
                    )
                    fix = tr(
                        'Which column is the input? If it is "{header}", rename it: input',
                        header=header,
                    )
                    return [UserError(what, fix, table.address(table.header_row, column))]
    return []


def validate_cell(table: Table, row: int, column: Column, cell: str, resources: Resources) -> None:
    if FORMULA_ERROR.fullmatch(cell):
        fix = tr(
            'Type the criterion again, after an apostrophe. To look for it, write "{cell}".',
            cell=cell,
        )
        raise UserError(cell_error(cell).what, fix)
    if problem := garbled_error(cell, is_criterion=True):
        raise problem
    if column != "expected" and known_name(cell) and header_score(table.grid[row]) > 2:
        fix = tr("Keep one table to a tab, under one header.")
        raise UserError(tr("this row is a second header, with other columns."), fix)
    for criterion in read_criteria(column, cell):
        if criterion.validate:
            criterion.validate(resources)


def validate_filled(case: Case, cell: tuple[Column, str], resources: Resources) -> None:
    """A cell with `{{column}}`, as this case's row completes it."""
    for criterion in read_criteria(*cell):
        if criterion.for_case and (validate := criterion.filled(case).validate):
            validate(resources)
