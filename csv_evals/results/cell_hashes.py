"""Telling what a person typed from what we wrote, by the hashes in each row's `run_info`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import get_args

from msgspec.structs import replace

from csv_evals.display import listed
from csv_evals.language import tr
from csv_evals.records import Change, Result
from csv_evals.results.cells import SIGNS
from csv_evals.results.format import FORMAT_VERSION, HASH_LENGTH, RunInfo, cell_hash
from csv_evals.results.respelling import can_be_respelt, seal_value
from csv_evals.results.rows import Row, Rows
from csv_evals.sheets import Sheet, Table
from csv_evals.sheets.columns import REVIEW_COLUMNS, RUNNER_COLUMNS, role_of
from csv_evals.sheets.table import Editor

# People are meant to fill these in, and what they type is carried over.
EDITABLE_COLUMNS = (*REVIEW_COLUMNS, "failure_mode")
RUNNER_WORDS = {*Result, *get_args(Change)}
MOST_VALUES = 100  # in one row, so that its record fits in a cell


class _ColumnHasher:
    """Hashes one column's cells, most of which repeat the one above."""

    def __init__(self, name: str, header: str) -> None:
        self.name, self.is_editable = name, role_of(name) in EDITABLE_COLUMNS
        self.header = header if header.strip() else ""  # a workbook's table fills in blank ones
        self.text = self.hash = self.sealed = ""

    def read(self, text: str, stored: Callable[[str], str]) -> None:
        self.text, self.hash, self.sealed = text, "", ""
        if self.name != "run_info" and not text.isspace():
            self.hash = cell_hash(self.header, stored(text))
            self.sealed = seal_value(text) if can_be_respelt(text) else ""


def _hashers(table: Table, editor: Editor) -> list[_ColumnHasher]:
    headers = dict(enumerate(table.header)) | editor.edits.get(table.header_row, {})
    names = {column: name for name, column in editor.columns.items()}
    width = max(table.width, max(headers) + 1)
    return [_ColumnHasher(names.get(at, ""), headers.get(at, "")) for at in range(width)]


def with_hashes(
    rows: Rows, editor: Editor, infos: Mapping[int, RunInfo], into: Sheet, surroundings: str | None
) -> Iterator[tuple[int, RunInfo]]:
    """Each row's record, with its cells as they are about to be written.

    For a copy, give its `surroundings`: then every cell is hashed, after a hash of those.
    """
    table, cases = rows.restored, {row.number for row in rows.all}
    columns = _hashers(table, editor)
    outside = None if surroundings is None else cell_hash("", surroundings)
    for row in table.rows():
        before = rows.infos.get(row)
        info, changed = infos.get(row) or before, editor.edits.get(row, {})
        if not (outside or info):
            continue
        known = before.cell_hashes if before and not outside else ()
        hashes = [outside or (before.hashes[:HASH_LENGTH] if before else "0" * HASH_LENGTH)]
        values: dict[str, str] = {}
        for place, text in (dict(enumerate(table.grid[row])) | changed).items():
            if not text:
                continue
            if (column := columns[place]).text != text:
                column.read(text, into.storable)
            if column.sealed and len(values) < MOST_VALUES:
                values[column.header.strip()] = column.sealed
            if column.is_editable and row in cases:
                continue
            # In place, a person's cells get no hash, so that a later write sees them as edits.
            if (
                outside
                or column.hash in known
                or _is_ours(column.name, row in infos, place in changed)
            ):
                hashes.append(column.hash)
        info = info or RunInfo(FORMAT_VERSION)
        yield row, replace(info, hashes="".join(hashes), sealed_values=values, values={})


def _is_ours(name: str, has_result: bool, is_changed: bool) -> bool:
    return (has_result and name in RUNNER_COLUMNS) or (is_changed and name != "pasted_output")


def typed_over(row: Row, names: Iterable[str]) -> list[str]:
    """What a person typed into these cells of the runner's, which are about to be written."""
    table, lines = row.table, []
    hashes = row.info.cell_hashes if row.info else set()
    for name in names:
        if name not in table.columns or not (text := row[name].strip()):
            continue
        if cell_hash(table.header[table.columns[name]], text) in hashes:
            continue
        if row.info:
            lines.append(tr("typed in {name}: {text}", name=name, text=" ".join(text.splitlines())))
        elif text not in RUNNER_WORDS and text[0] not in SIGNS.values():
            # With no `run_info` there is no telling who wrote it, so it is kept.
            lines.append(tr("was in {name}: {text}", name=name, text=" ".join(text.splitlines())))
    return lines


def would_be_lost(results: Rows, surroundings: str, source: Rows) -> list[str]:
    """What a person did to a results file that writing it anew from `source` would undo.

    Each kind of change is one sentence.
    """
    changes = _describe_edits(results, surroundings)
    gone, other_modes = [], []
    in_source = {old.number: source.by_id[id] for id, old in source.counterparts(results).items()}
    modes_in_source = "failure_mode" in source.table.columns
    reviews = [name for name in results.table.columns if role_of(name) in EDITABLE_COLUMNS]
    for row in results.all:
        source_row = in_source.get(row.number)
        typed = "".join(row[name] for name in (*reviews, "earlier_reviews"))
        if source_row is None and typed.strip():
            gone.append(row.case.id)
        elif (
            source_row
            and modes_in_source
            and row["failure_mode"] not in ("", source_row["failure_mode"])
        ):
            other_modes.append(row.case.id)
    if gone:
        changes.append(tr("Reviewed, but no longer in the sheet: {cases}.", cases=listed(gone)))
    if other_modes:
        changes.append(tr("Changed failure_mode: {cases}.", cases=listed(other_modes)))
    return changes


def _describe_edits(rows: Rows, surroundings: str) -> list[str]:
    table, cases = rows.restored, {row.number for row in rows.all}
    columns = _hashers(table, Editor(table))
    outside, same_surroundings = cell_hash("", surroundings), False
    edited: list[str] = []
    cleared: list[str] = []
    for row in table.rows():
        hashes = rows.infos[row].cell_hashes if row in rows.infos else set()
        same_surroundings |= outside in hashes
        found = {
            place: cell_hash(column.header, text)
            for place, (column, text) in enumerate(zip(columns, table.grid[row], strict=False))
            if text and not text.isspace() and column.name != "run_info"
            if not (column.is_editable and row in cases)
        }
        if changed := [column for column, digest in found.items() if digest not in hashes]:
            edited += (table.cell_name(row, column) for column in changed)
        elif len(hashes.difference(found.values())) > 1:
            cleared.append(str(row + 1))
    changes = []
    if edited:
        changes.append(tr("Changed cells: {cells}.", cells=listed(edited)))
    if cleared:
        changes.append(tr("Rows with a cleared cell: {rows}.", rows=listed(cleared)))
    if not same_surroundings:
        changes.append(tr("Something outside the cases changed, such as another tab or a comment."))
    return changes
