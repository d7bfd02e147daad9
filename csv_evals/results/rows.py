"""A sheet's rows as cases, with what earlier runs left in them."""

import sys
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property

from msgspec.structs import replace

from csv_evals.records import Case, Record, Run, text_fingerprint
from csv_evals.results.format import (
    Output,
    RunInfo,
    as_saved,
    cell_hash,
    format_of,
    read_info,
    unpack_result,
    unpack_run,
)
from csv_evals.results.respelling import is_respelling, unseal_value
from csv_evals.sheets import Table
from csv_evals.sheets.columns import REVIEW_COLUMNS, version_column
from csv_evals.sheets.table import CUT_MARK
from csv_evals.suite.cases import EVERY_CASE, INPUTS, Context, read_cases
from csv_evals.suite.criteria import criteria_columns
from csv_evals.suite.identity import NO_ANSWER, Identity, match


class Row(Record, frozen=True):
    table: Table  # with respelt values put back
    number: int
    case: Case
    info: RunInfo | None

    def __getitem__(self, column: str) -> str:
        at = self.table.columns.get(column)
        cells = self.table.grid[self.number]
        return "" if at is None or at >= len(cells) else cells[at]

    def sealing_key(self, answer: str, stored: Callable[[str], str] = str) -> str:
        """The key that encrypts an answer's findings, which may quote the question too.

        `stored` gives a text as the sheet that is being written will hold it.
        """
        question, history = as_saved(stored(self["input"])), self["history"]
        return f"{question}\0{history and as_saved(stored(history))}\0{as_saved(stored(answer))}"

    @property
    def run(self) -> Run | None:
        """The run that gave the row its result, without any results."""
        return unpack_run(self.info.run) if self.info and self.info.run else None

    @property
    def run_id(self) -> str:
        return self.run.id if self.run else ""

    @property
    def recorded_output(self) -> Output | None:
        """The record of what is in `output`, unless a person has changed the cell since."""
        if self.info is None or (output := self.info.output) is None:
            return None
        return output if text_fingerprint(self["output"]) in (output.cell, output.answer) else None

    @property
    def written(self) -> Output | None:
        """`recorded_output`, if it is a model's answer."""
        output = self.recorded_output
        return output if output and output.asked else None

    @property
    def pasted(self) -> str:
        """The answer in `output`, if a person put it there."""
        text = self["output"]
        return "" if not text or text.isspace() or (self.info and self.written) else text

    @property
    def identity(self) -> Identity:
        """The case and the answer that the row shows now."""
        if output := self.recorded_output:
            return Identity(self.case.id, self.case.fingerprint, output.answer)
        answer = text_fingerprint(self["output"]) if self["output"].strip() else NO_ANSWER
        return Identity(self.case.id, self.case.fingerprint, answer)

    @property
    def recorded(self) -> Identity:
        """`identity` as it was when the row's result was written, if it has one."""
        if not (self.info and self.info.run):
            return self.identity
        output = self.info.output
        return Identity(self.case.id, self.info.case, output.answer if output else NO_ANSWER)


class Rows:
    def __init__(self, table: Table, context: Context, answer_column: str | None = None) -> None:
        """`answer_column` is an own column that stands for `output`; by default, the last run's."""
        self.read_from = table
        self.infos, old_rows = _read_infos(table)
        if answer_column is None:
            answer_column = _last_answer_column(self.infos)
        self.answer_column = answer_column
        if answer_column in table.own_columns:
            table = _with_columns(table, {"output": table.own_columns[answer_column]})
        self.table = table  # edits apply to its cells
        self.restored = _restore_values(table, self.infos)
        found = read_cases(self.restored, context)
        cases, self.problems = found.cases, found.problems
        for number in old_rows:
            from csv_evals.results import format1  # few runs need it

            if info := format1.read_info(table, number, cases.get(number)):
                self.infos[number] = info
        self.all = [Row(self.restored, n, case, self.infos.get(n)) for n, case in cases.items()]
        # Where an id is used twice, the first row keeps it.
        self.by_id = {row.case.id: row for row in reversed(self.all)}
        used = table.own_columns.keys() & context.used_columns
        self.used = tuple(sorted(used | found.read_by_checks))  # by the model or by a criterion
        self._shared = [n for n in table.rows() if table.cell(n, "case_id").strip() == EVERY_CASE]
        self._inputs = [name for name in INPUTS if name in table.columns]
        self._criteria: dict[tuple[Sequence[str], bool], Sequence[tuple[str, int]]] = {}

    @cached_property
    def filled(self) -> list[Row]:
        """The rows that a run has reached, in the sheet's order."""
        return [row for row in self.all if row.run and self.by_id[row.case.id] is row]

    @property
    def last_run(self) -> Run | None:
        return max(self.filled, key=lambda row: row.run_id).run if self.filled else None

    def of_versions(self) -> dict[str, "Rows"]:
        """By name, each version before the last, as if its columns were the usual ones."""
        names = {rival.version for row in self.all if row.run for rival in row.run.rivals}
        return {name: self._of_version(name) for name in sorted(names)}

    def _of_version(self, name: str) -> "Rows":
        columns, view = self.table.columns, copy(self)
        own = {role: columns.get(version_column(role, name)) for role in REVIEW_COLUMNS}
        first, later = (
            _with_columns(self.restored, own | {"output": columns.get(output)})
            for output in ("baseline_output", version_column("output", name))
        )
        view.all = []
        for row in self.all:
            versions = [rival.version for rival in row.run.rivals] if row.run else []
            if name in versions:
                place = versions.index(name)
                view.all += _rival_row(replace(row, table=later if place else first), place)
        view.by_id = {row.case.id: row for row in reversed(view.all)}
        return view

    def counterparts(self, other: "Rows | None") -> dict[str, Row]:
        """By the id of each of these rows, the same case's row in another file."""
        if other is None:
            return {}
        pairs = match([row.recorded for row in other.all], [row.identity for row in self.all])
        return {self.all[ours].case.id: other.all[theirs] for ours, theirs in pairs.items()}

    def inputs_hash(
        self,
        row: Row,
        used: Sequence[str],
        stored: Callable[[str], str] = str,
        is_format1: bool = False,
    ) -> str:
        """A hash of the cells that make a case, as a sheet `stored` them.

        Unlike a case's fingerprint, it needs no attachment, prompt or `--criteria` sheet.
        """
        if (used, is_format1) not in self._criteria:
            # Format 1 read no criteria from the person's own columns.
            skipped = self.table.own_columns if is_format1 else used
            self._criteria[used, is_format1] = criteria_columns(self.table, skipped)
        cells = [(name, row[name]) for name in self._inputs]
        for name in used:
            cells.append((name, row.case.variables.get(name, "")))
        for number in (*self._shared, row.number):
            for name, column in self._criteria[used, is_format1]:
                cells.append((name, self.restored.at(number, column)))
        parts = [f"\0{name}\0{stored(text).strip()}" for name, text in cells if text.strip()]
        return cell_hash("", "".join(parts))

    def case_is_as_run(self, row: Row, info: RunInfo | None = None) -> bool:
        """Whether the row's input and criteria are those of `info`, by default its own."""
        info = info or row.info
        if info is None:
            return False
        run = unpack_run(info.run) if info.run else None
        is_format1 = run is not None and run.rules == 1
        return info.inputs == self.inputs_hash(row, info.used, is_format1=is_format1)

    def case_as_shown(self, row: Row) -> Case:
        """The case to send to a model: its cells as they are now, even if respelt."""
        if self.restored.grid[row.number] is self.table.grid[row.number]:
            return row.case
        columns = self.table.own_columns.items()
        variables = {name: self.table.at(row.number, column) for name, column in columns}
        return replace(row.case, input=self.table.cell(row.number, "input"), variables=variables)


def _with_columns(table: Table, changes: Mapping[str, int | None]) -> Table:
    """The same cells, with these names given to other columns, or to none."""
    table = copy(table)
    table.columns = {
        name: at for name, at in {**table.columns, **changes}.items() if at is not None
    }
    return table


def _rival_row(row: Row, place: int) -> list[Row]:
    """The row with the record that it would have if that version had run alone, if it had one."""
    assert row.info
    packed, reviews = row.info.rivals[place:], row.info.rival_reviews[place:]
    if not (packed and (result := unpack_result(packed[0]))):
        return []
    answer, cell = result.shown.answer_fingerprint, row["output"]
    output = Output(answer, text_fingerprint(cell) if CUT_MARK in cell else "") if answer else None
    review = reviews[0] if reviews else None
    return [replace(row, info=replace(row.info, output=output, result=packed[0], review=review))]


def _read_infos(table: Table) -> tuple[dict[int, RunInfo], list[int]]:
    """The records by row, and the rows whose records are of format 1."""
    infos, old_rows = {}, []
    for number in table.rows() if "run_info" in table.columns else ():
        cell = table.cell(number, "run_info")
        if format_of(cell, table.name) == 1:
            old_rows.append(number)
        elif info := read_info(cell):
            infos[number] = replace(info, run=sys.intern(info.run))
    return infos, old_rows


def _last_answer_column(infos: Mapping[int, RunInfo]) -> str:
    by_run = {info.run: info.answer_column for info in infos.values() if info.run}
    if not any(by_run.values()):
        return ""
    return by_run[max(by_run, key=lambda packed: run.id if (run := unpack_run(packed)) else "")]


def _restore_values(table: Table, infos: Mapping[int, RunInfo]) -> Table:
    """The table as we wrote it, if a spreadsheet has since respelt some of its values."""
    columns = {header.strip(): column for column, header in enumerate(table.header)}
    restored = table
    for number, info in infos.items():
        for header, value in (info.sealed_values or info.values).items():
            if (column := columns.get(header)) is None:
                continue
            cell = table.at(number, column)
            written = unseal_value(value, cell) if info.sealed_values else value
            if cell != written and is_respelling(written, cell):
                if restored is table:
                    restored = copy(table)
                    restored.grid = list(table.grid)
                restored.grid[number] = list(restored.grid[number])
                restored.grid[number][column] = written
    return restored
