"""From a table's rows to cases, with every problem tied to its cell."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from csv_evals.checks import Resources
from csv_evals.checks.labels import find_labels
from csv_evals.checks.sensitive import find_sensitive
from csv_evals.display import shorten
from csv_evals.encoding import garbled_error
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import Case, Column, File, Record, fingerprint, text_fingerprint
from csv_evals.sheets import Table
from csv_evals.sheets.columns import CRITERIA, RUNNER_COLUMNS, is_context, known_name, nearly_known
from csv_evals.sheets.table import cell_error, no_header_error
from csv_evals.sheets.values import READERS, is_nothing, read_tags, read_yes_no
from csv_evals.suite.attachments import read_attachment
from csv_evals.suite.criteria import (
    criteria_cell,
    criteria_columns,
    named_columns,
    python_columns,
    validate_cell,
    validate_filled,
)
from csv_evals.suite.identity import case_fingerprint
from csv_evals.suite.messages import read_history, read_tool_history

Cells = tuple[tuple[Column, str], ...]
EVERY_CASE = "*"
SYNTHETIC = "synthetic"  # the tag of a case that holds a made-up secret on purpose
INPUTS = ("input", "history", "attachment")


class Context(Record, frozen=True):
    """What, apart from its own cells, makes a case what it is."""

    folder: Path | None = None  # holds `attachments/`
    used_columns: Collection[str] = ()  # those that reach the model
    shared_criteria: Cells = ()  # from a criteria sheet
    resources: Resources | None = Resources()  # None leaves the criteria unchecked


class Cases(Record, frozen=True):
    cases: dict[int, Case]  # by row, in the sheet's order
    problems: list[UserError]  # any of them stops a run
    read_by_checks: frozenset[str] = frozenset()  # those of the person's columns that criteria read


def read_cases(table: Table, context: Context) -> Cases:
    """Never raises: a row with a problem still has an id, so that it can be found again."""
    reader = _Reader(table, context)
    rows, shared = [], context.shared_criteria
    for row in table.rows():
        if table.cell(row, "case_id").strip() == EVERY_CASE:
            shared += reader.criteria(row)
        elif not table.is_bare(row):
            rows.append(row)
    criteria = {row: shared + reader.criteria(row, shared) for row in rows}
    references = (cell for cells in criteria.values() for name, cell in cells if name == "expected")
    labels = find_labels(references)
    cases = {row: reader.case(row, cells, labels) for row, cells in criteria.items()}
    _name_unnamed(table, cases, reader.secret_rows)
    first_rows: dict[str, int] = {}
    for row, case in cases.items():
        if (first := first_rows.setdefault(case.id, row)) != row:
            what = tr(
                'the case_id "{id}" is already used in row {first}.',
                id=shorten(case.id),
                first=first + 1,
            )
            reader.report(UserError(what, tr("Give each case its own id.")), row, "case_id")
    read = reader.read_by_checks | set(filter(is_context, table.own_columns))
    return Cases(cases, reader.problems, frozenset(read & table.own_columns.keys()))


def read_shared_criteria(
    table: Table, resources: Resources | None
) -> tuple[Cells, list[UserError]]:
    """A criteria sheet's `*` rows or, if it has none, all its rows."""
    reader = _Reader(table, Context(resources=resources))
    rows = [row for row in table.rows() if table.cell(row, "case_id").strip() == EVERY_CASE]
    cells = tuple(cell for row in rows or table.rows() for cell in reader.criteria(row))
    if not cells:
        fix = tr("Fill in its must_have, must_not_have or judge column.")
        reader.problems.append(UserError(tr("has no criteria."), fix, table.name))
    return cells, reader.problems


def check_inputs(table: Table, used_columns: Collection[str]) -> list[UserError]:
    """For a run that asks a model: would every case send it the same empty message?"""
    wanted = any(known_name(name) == "input" for name in {*used_columns} - table.own_columns.keys())
    others = table.columns.keys() & INPUTS or table.own_columns.keys() & used_columns
    if "input" in table.columns or (others and not wanted):
        return []
    fix = tr("Name the column that holds the questions: input.")
    if own := next(iter(table.own_columns), None):
        fix = tr(
            "Name the column that holds the questions: input."
            " Or use the sheet's columns in the prompt, as in {example}.",
            example=f"{{{{{own}}}}}",
        )
    return [UserError(tr("has no input column, so there is nothing to ask."), fix, table.name)]


def typed_cells(table: Table, row: int) -> list[str]:
    """A row without what the runner put there: a model's own leak must not stop the next run."""
    if "run_info" not in table.columns:
        return table.grid[row]
    info = table.cell(row, "run_info")  # both formats name a model's answer so
    written = '"asked"' in info and text_fingerprint(table.cell(row, "output")) in info
    names = (*RUNNER_COLUMNS, "earlier_reviews", *(["output"] if written else []))
    ours = {at for name, at in table.columns.items() if name in names or name.startswith("eval_")}
    return ["" if column in ours else cell for column, cell in enumerate(table.grid[row])]


def _name_unnamed(table: Table, cases: dict[int, Case], secret_rows: Collection[int]) -> None:
    """Derive ids from the rows' text, and number twins by their criteria, so sorting keeps both."""
    unnamed = [row for row, case in cases.items() if not case.id]
    described = {row: " ".join(table.cell(row, "__description").split()) for row in unnamed}
    descriptions = Counter(described.values())
    taken: Counter[str] = Counter()
    for row in sorted(unnamed, key=lambda row: cases[row].criteria):
        case, name = cases[row], described[row]
        if not name or descriptions[name] > 1 or row in secret_rows:
            filled = {column: text for column, text in case.variables.items() if text}
            text = "" if row in secret_rows else name or case.input or " ".join(filled.values())
            words = re.findall(r"[^\W_]+", text.lstrip()[:24].lower())[:3] or ["case"]
            question = (
                text_fingerprint(case.input),
                case.history,
                table.cell(row, "attachment").strip(),
            )
            values = {column: text_fingerprint(text) for column, text in filled.items()}
            name = "-".join([*words, fingerprint(question, values, length=6)])
        taken[name] += 1
        cases[row] = replace(case, id=name if taken[name] == 1 else f"{name}-{taken[name]}")


class _Reader:
    def __init__(self, table: Table, context: Context) -> None:
        self.table, self.context = table, context
        self.problems = list(table.problems)
        self.secret_rows: set[int] = set()
        self._criteria = criteria_columns(table, context.used_columns)
        self._used = sorted(table.own_columns.keys() & context.used_columns)
        self._own_names = {column: name for name, column in table.own_columns.items()}
        self._by_python = python_columns(self._typed_criteria(), context.resources)
        self.read_by_checks = set(self._by_python)
        self._valid: set[tuple[Column, str]] = set()
        self._templates: dict[tuple[Column, str], int] = {}  # the column of each cell with `{{`
        self._unfilled: set[str] = set()  # problems in them, which many rows may share
        readers: dict[str, Callable[[str], Any]] = {
            "history": read_history,
            "attachment": partial(read_attachment, context.folder),
            **{name: READERS[name] for name in ("layer", "repeats", "expires", "feedback")},
            "tags": read_tags,
            "draft": _is_draft,
        }
        self._readers = {name: read for name, read in readers.items() if name in table.columns}
        self._values: dict[tuple[str, str], Any] = {}  # most cells of a column are alike
        self._secrets_in = cache(_secrets_in)  # many cases may share one long attachment
        self._check_header()
        for row in range(len(table.grid)):
            self._check_secrets(row)
        self._check_sent_cells()

    def report(self, problem: UserError, row: int, column: int | str) -> None:
        if row not in self.secret_rows:  # a message may quote the cell
            self.problems.append(problem.at(self.table.address(row, column)))

    def _typed_criteria(self) -> Iterator[tuple[Column, str]]:
        yield from self.context.shared_criteria
        for name, column in self._criteria:
            if column not in self._own_names:
                yield from ((name, self.table.at(row, column).strip()) for row in self.table.rows())

    def _check_header(self) -> None:
        table = self.table
        if not (table.columns or self._criteria or self._used):
            self.problems.append(no_header_error(table.name))
        for name, column in table.own_columns.items():
            header = table.header[column].strip()
            meant = None if name in self._used or known_name(header) else nearly_known(header)
            if meant is None or (meant in table.columns and meant not in CRITERIA):
                continue
            what = tr(
                'the column "{header}" would be ignored. Did you mean {meant}?',
                header=shorten(header),
                meant=meant,
            )
            if meant in table.columns:
                fix = tr(
                    "Move its cells to {meant}. If it is only for people,"
                    ' start its name with "my".',
                    meant=meant,
                )
            else:
                fix = tr(
                    'Rename it {meant}. If it is only for people, start its name with "my".',
                    meant=meant,
                )
            self.report(UserError(what, fix), table.header_row, column)

    def _check_sent_cells(self) -> None:
        """What reaches a model or a check must not be `#REF!`, or garbled."""
        table, rows = self.table, dict.fromkeys(self.table.rows())
        sent = {table.columns.get(name) for name in ("input", "history", "output")}
        sent.update(table.own_columns[name] for name in self._used)
        for row, column in table.errors:
            if column in sent and row in rows:
                self.report(cell_error(table.at(row, column)), row, column)
        for row in rows:
            for column, cell in enumerate(typed_cells(table, row)):
                if column in sent and (problem := garbled_error(cell)):
                    self.report(problem, row, column)

    def _check_secrets(self, row: int) -> None:
        cells = typed_cells(self.table, row)
        if find_sensitive("\n".join(cells), blocking_only=True):
            for column, cell in enumerate(cells):
                self._report_secrets(_secrets_in(cell), row, column)

    def _report_secrets(self, kinds: list[str], row: int, column: int | str) -> None:
        if kinds and SYNTHETIC not in read_tags(self.table.cell(row, "tags")):
            for kind in kinds:
                fix = tr("Remove it. If it is made up, give the case the tag {tag}.", tag=SYNTHETIC)
                where = self.table.address(row, column)
                self.problems.append(
                    UserError(tr("holds what looks like a real {kind}.", kind=tr(kind)), fix, where)
                )
                self.secret_rows.add(row)

    def case(self, row: int, criteria: Cells, labels: tuple[str, ...]) -> Case:
        table = self.table
        text, fields = table.cell(row, "input"), self._optional_fields(row)
        variables = {name: table.at(row, column) for name, column in table.own_columns.items()}
        used = {name: variables[name] for name in self._used}
        hashed_criteria = criteria
        if named := named_columns(criteria):
            self.read_by_checks |= named
            # A cell that is filled into a criterion is part of it.
            for name in sorted(named & variables.keys() - used.keys()):
                hashed_criteria += (("must_have", f"{name}={variables[name].strip()}"),)
        attached = fields["files"][0].digest if "files" in fields else fields.get("attachment", "")
        history = fields.get("history", ())
        case = Case(
            id=table.cell(row, "case_id").strip(),
            input=text,
            variables=variables,
            criteria=criteria,
            manual_note=table.cell(row, "manual_note").strip(),
            fingerprint=case_fingerprint(text, history, attached, hashed_criteria, used),
            labels=labels,
            **fields,
        )
        if named:
            self._check_filled(row, case)
        return case

    def _optional_fields(self, row: int) -> dict[str, Any]:
        """Those fields of the row's case that most sheets have no column for."""
        fields: dict[str, Any] = {}
        for name, read in self._readers.items():
            real_date = name == "expires" and self.table.dates.get((row, self.table.columns[name]))
            if value := real_date or self._value(row, name, read):
                fields[name] = value
        if "history" in fields:
            fields["tool_history"] = read_tool_history(self.table.cell(row, "history").strip())
        if isinstance(fields.get("attachment"), File):
            fields["files"] = (fields.pop("attachment"),)
        elif "attachment" in fields:
            self._report_secrets(self._secrets_in(fields["attachment"]), row, "attachment")
        return fields

    def _check_filled(self, row: int, case: Case) -> None:
        if not (resources := self.context.resources) or row in self.secret_rows:
            return
        for cell in case.criteria:
            is_shared = cell in self.context.shared_criteria
            if "{{" not in cell[1] or not (is_shared or cell in self._valid):
                continue
            try:
                validate_filled(case, cell, resources)
            except UserError as problem:
                if problem.what not in self._unfilled:
                    self._unfilled.add(problem.what)
                    self.report(problem, row, self._templates.get(cell, 0))

    def _value(self, row: int, column: str, read: Callable[[str], Any]) -> Any:
        if not (text := self.table.cell(row, column).strip()):
            return None
        if (column, text) not in self._values:
            try:
                self._values[column, text] = None if is_nothing(text[:20]) else read(text)
            except UserError as problem:
                self.report(problem, row, column)
        return self._values.get((column, text))

    def criteria(self, row: int, shared: Cells = ()) -> Cells:
        """A column of references or words is left out where another criterion reads it."""
        cells: list[tuple[Column, str]] = []
        for name, column in self._criteria:
            own = self._own_names.get(column)
            if own and (own in self._by_python or own in named_columns((*shared, *cells))):
                continue
            if not (cell := criteria_cell(self.table, row, column)):
                continue
            cells.append((name, cell))
            if "{{" in cell:
                self._templates[name, cell] = column
            if self.context.resources and cells[-1] not in self._valid:
                try:
                    validate_cell(self.table, row, name, cell, self.context.resources)
                    self._valid.add(cells[-1])
                except UserError as problem:
                    self.report(problem, row, column)
        return tuple(cells)


def _secrets_in(text: str) -> list[str]:
    return sorted({each.kind for each in find_sensitive(text, blocking_only=True)})


def _is_draft(text: str) -> bool:
    return read_yes_no(text) is not False
