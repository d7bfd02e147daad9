"""Writing results to a suite's sheet, or to its copy."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from csv_evals.display import listed
from csv_evals.language import tr
from csv_evals.records import PASTED, Run
from csv_evals.results.cell_hashes import would_be_lost
from csv_evals.results.fill import Filler
from csv_evals.results.paths import dated
from csv_evals.results.review_cells import may_hold_verdicts, read_reviews
from csv_evals.results.rows import Row, Rows
from csv_evals.results.suite import Suite
from csv_evals.settings import local_name
from csv_evals.sheets import Edits, FileSheet, Sheet, Table
from csv_evals.store import Store, transaction
from csv_evals.store.reviews import load_cells, load_reviews, save_cells, save_file
from csv_evals.store.runs import past_runs


def write_results(
    suite: Suite,
    store: Store,
    run: Run | None = None,
    rivals: Sequence[Run] = (),
    shard_rows: Mapping[str, Row] | None = None,
) -> list[str]:
    """Returns notices. With no run, only people's reviews are brought up to date.

    If a file is saved meanwhile, `edit` is called again, and so merges again.
    """
    into, notices = suite.results, list[str]()
    fillers: list[Filler] = []

    def edit(table: Table) -> Edits:
        reviews = read_reviews(suite, store, table).reviews
        rows, previous = suite.rows(suite.sheet, table), None
        if suite.copy and not (run and _replaces_all(suite, store, run, rows)):
            previous = suite.previous()
            notices.extend(_keep_if_needed(suite, store, suite.copy, rows, previous, run))
        ours = previous if previous and suite.owns(previous) else None
        fillers[:] = [Filler(rows, ours, into, run, rivals, shard_rows)]
        typed = load_cells(store, suite.name, suite.sheet.location) if suite.copy else []
        in_source = [each for each in typed if not (each.stamp or shard_rows)]
        surroundings = _surroundings(suite.copy, suite.sheet, table) if suite.copy else None
        return fillers[0].edits(reviews, in_source, surroundings)

    if isinstance(into, FileSheet) and into.path.exists():
        if into.is_open_elsewhere():  # find out before a dated copy is kept of it
            raise into.locked_error()
        if not os.access(into.path, os.W_OK):
            raise PermissionError(tr("it is read-only"))
    if suite.copy:
        suite.copy.update_from(suite.sheet, edit)
    else:
        suite.sheet.update(edit)
    _record_write(suite, store, fillers[0])
    return notices + fillers[0].notices(suite.sheet)


def _replaces_all(suite: Suite, store: Store, run: Run, rows: Rows) -> bool:
    """Whether the run replaces everything in the copy, which then need not be read."""
    answered = {
        (result.case.id, result.case.fingerprint)
        for result in run.results
        if (answer := result.shown.answer) and not answer.error
    }
    if any((row.case.id, row.case.fingerprint) not in answered for row in rows.all):
        return False
    if run.model == PASTED:
        before = (past.run for past in past_runs(store, suite.name) if past.run.id != run.id)
        last = next((each for each in before if each.results_at == run.results_at), run)
        if last.model != PASTED:
            return False
    return suite.copy_is_untouched(store)


def rescue(suite: Suite, store: Store, run: Run, rivals: Sequence[Run], rows: Rows) -> Path:
    """Save to a new local file when writing failed. `rows` is the sheet as it was last read."""
    path = dated(suite.results.path or Path("sheet.xlsx"))
    spare = suite.open_beside(path, rows.table)
    filler = Filler(rows, suite.previous(), spare, run, rivals)
    edits = filler.edits(load_reviews(store, suite.name), (), "")
    spare.create_from(suite.sheet, rows.table, edits)
    _record_write(suite, store, filler)
    return path


def _record_write(suite: Suite, store: Store, filler: Filler) -> None:
    location = filler.into.location
    with transaction(store):
        before = load_cells(store, suite.name, location)
        if (cells := [each for each in before if each.stamp] + filler.shown_reviews) != before:
            save_cells(store, suite.name, location, cells)
        if filler.into.path:
            is_plain = filler.into is suite.copy and not filler.holds_peoples_text
            written = suite.copy.written if suite.copy and is_plain else None
            save_file(store, suite.name, location, checksum=written)


def _keep_if_needed(
    suite: Suite, store: Store, copy: FileSheet, rows: Rows, previous: Rows | None, run: Run | None
) -> list[str]:
    """Keep the file that is about to be replaced under a dated name, if something would be lost."""
    if not copy.path.exists() or not copy.path.stat().st_size:
        return []
    if previous is None and may_hold_verdicts(suite, store, copy):
        unread = dated(copy.path, is_unread=True)
        shutil.copy2(copy.path, unread)
        save_file(store, suite.name, local_name(unread))
        notice = tr(
            "{name} could not be read, so it was kept as {kept}. No run passes until you repair"
            " that file, or delete it if it holds no verdicts that you need.",
            name=copy.name,
            kept=unread,
        )
        return [notice]
    edits: list[str] = []
    if previous is None:
        why = tr("could not be read as this sheet's results")
    elif "run_info" not in previous.table.columns:
        why = tr("had no run_info column")
    elif edits := would_be_lost(previous, _surroundings(copy, copy, previous.table), rows):
        why = tr("was edited")
    elif run and run.model == PASTED and (models := _models_replaced(run, rows, previous)):
        why = tr(
            "held the answers of {names}, and no --model was named this time", names=listed(models)
        )
    else:
        return []
    kept = dated(copy.path)
    shutil.copy2(copy.path, kept)
    notice = tr("{name} {why}, so it was kept as {kept}.", name=copy.name, why=why, kept=kept)
    return [" ".join([notice, *edits])]


def _models_replaced(run: Run, rows: Rows, previous: Rows) -> list[str]:
    """The models whose answers would give way to pasted ones."""
    if not any(row.info and row.info.output and row.info.output.asked for row in previous.all):
        return []
    old = rows.counterparts(previous)
    replaced = (old.get(result.case.id) for result in run.results if result.shown.answer)
    return sorted({row.run.model for row in replaced if row and row.run and row.written})


def _surroundings(copy: FileSheet, source: Sheet, table: Table) -> str:
    """What a copy of `source` holds apart from its cases: a title, headings, totals, other tabs."""
    cases = {table.header_row, *table.rows()}
    others = (row for n, row in enumerate(table.grid) if copy.keeps_title and n not in cases)
    text = " ".join(cell.strip() for row in others for cell in row if cell.strip())
    return text + (source.surroundings() if copy.is_same_kind(source) else "")
