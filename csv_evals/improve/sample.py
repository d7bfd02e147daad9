"""Production logs to a sheet that `run` and `review` take as it is."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from csv_evals.display import shorten
from csv_evals.errors import UserError, did_you_mean
from csv_evals.improve.logs.draw import draw
from csv_evals.improve.logs.fields import Fields
from csv_evals.improve.logs.rows import FOR_PEOPLE, make_rows
from csv_evals.improve.logs.tally import Reason, Sample
from csv_evals.improve.logs.values import read_window
from csv_evals.improve.masks import Masks
from csv_evals.improve.sheet_edits import Cells, add_rows, check_fits, create_sheet
from csv_evals.results.paths import results_of
from csv_evals.sheets import LINKS, FileSheet, Sheet, open_sheet
from csv_evals.sheets.columns import CRITERIA
from csv_evals.store import Store, open_store
from csv_evals.store.authoring import load_sample_digest, save_sample_digest
from csv_evals.store.reviews import load_reviews


def sample(
    logs: Sequence[str],
    out: str,
    size: int = 100,
    seed: int = 0,
    since: str | None = None,
    until: str | None = None,
    fields: Mapping[str, str] | None = None,
    mask: bool = True,
    tab: str | None = None,
) -> Sample:
    """`fields` maps a column to its place in a record, such as `{"input": "request.text"}`.

    A file is written anew. A Google Sheet gets the rows that it does not have yet.
    """
    if size < 1:
        raise UserError("--size must be at least 1.", "Try --size 100.")
    sheet, finder = open_sheet(out), Fields(fields or {})
    _check_replaceable(sheet)
    if any(_is_same_sheet(log, tab, sheet) for log in logs):
        raise UserError("is also the log.", "Name another file or tab with --out.", sheet.name)
    exchanges, tally = draw(logs, finder, size, seed, read_window(since, until), tab)
    if not exchanges:
        raise _nothing_found(tally).at(", ".join(logs))
    for name, path in finder.named.items():
        is_missing = not any(e.layout.has(name) or e.get(name) is not None for e in exchanges)
        if is_missing and name not in ("role", "text"):
            what = f'no sampled record has the field "{path}".'
            raise UserError(what, did_you_mean(path, tally.fields), ", ".join(logs))
    masks = Masks()
    rows, cut_off = make_rows(exchanges, finder.extra_columns, masks if mask else None)
    rows = _write(sheet, rows)
    tally.out, tally.rows, tally.masked = sheet.name, len(rows), masks.counts
    tally.unanswered = sum(not row["output"].strip() for row in rows)
    tally.cut_off = sum(row["case_id"] in cut_off for row in rows)
    return tally


def _nothing_found(tally: Sample) -> UserError:
    keys = shorten(", ".join(tally.fields), 300)
    if tally.outside_window:
        what = f"none of its {tally.outside_window:,} dated conversations is in the time window."
        return UserError(what, "Widen --since and --until.")
    if tally.undated:
        fix = f"Its fields are: {keys}. Name it: --field time=NAME"
        return UserError("no time was found in it.", fix)
    if tally.skipped.keys() - {Reason.BROKEN, Reason.NO_QUESTION}:
        lines = (skipped.explain(reason) for reason, skipped in tally.skipped.items())
        return UserError("none of its records was understood.", "\n".join(lines))
    if tally.fields:
        fix = (
            f"Its fields are: {keys}. Name them: --field input=NAME --field output=NAME\n"
            "For one message a row: --field conversation=NAME --field role=NAME --field text=NAME"
        )
        return UserError("no question or messages were found in it.", fix)
    fix = "It must be JSON or JSON Lines in UTF-8, or a .csv or .xlsx file with a header."
    return UserError("has no records.", fix)


def _is_same_sheet(log: str, tab: str | None, sheet: Sheet) -> bool:
    if isinstance(sheet, FileSheet):
        return Path(log).resolve() == sheet.path.resolve()
    return log.lower().startswith(LINKS) and open_sheet(log, tab).location == sheet.location


def _digest(sheet: FileSheet) -> str:
    return sha256(sheet.path.read_bytes()).hexdigest()


def _was_reviewed(store: Store, sheet: FileSheet) -> bool:
    """Notes in its results file, or still on their way from the page, would be left orphans."""
    if any(each.verdict or each.note for each in load_reviews(store, sheet.location)):
        return True
    results = results_of(sheet.path)
    if not results.is_file():
        return False
    table = open_sheet(results).read()
    return any(table.cell(row, name).strip() for row in table.rows() for name in FOR_PEOPLE)


def _check_replaceable(sheet: Sheet) -> None:
    if not isinstance(sheet, FileSheet):
        if sheet.is_blank():
            return
        if sheet.read().columns.keys() & CRITERIA:
            fix = "Add an empty tab, and give that tab's address."
            raise UserError("this tab holds a suite, which logs would swamp.", fix, sheet.name)
        sheet.check_writable()
    elif sheet.path.is_dir():
        raise UserError("is a folder.", "Name a file with --out.", sheet.name)
    elif sheet.path.exists() and sheet.path.stat().st_size:
        with open_store() as store:
            untouched = load_sample_digest(store, sheet.location) == _digest(sheet)
            if not untouched or sheet.is_open_elsewhere() or _was_reviewed(store, sheet):
                what = "already exists, and may hold someone's notes, so it was left as it is."
                raise UserError(what, "Name a new file with --out.", sheet.name)


def _write(sheet: Sheet, rows: list[Cells]) -> list[Cells]:
    for row in rows:
        check_fits(sheet, row)
    if not isinstance(sheet, FileSheet):
        if sheet.is_blank():
            sheet.write_header(list(rows[0]))
        return add_rows(sheet, rows, columns=rows[0])
    _check_replaceable(sheet)  # again: reading the logs took a while
    create_sheet(sheet, rows)
    with open_store() as store:
        save_sample_digest(store, sheet.location, _digest(sheet))
    return rows
