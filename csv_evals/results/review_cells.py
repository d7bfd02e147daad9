"""Taking in the verdicts and notes that people typed, in whichever of a suite's files.

A cell counts as a person's new review only if it differs from what it held when we last wrote or
read it. So a file that is merely old, or an older copy saved over a newer one, changes nothing.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import Review, Typed
from csv_evals.results.format import LOST, cell_hash, unpack_result
from csv_evals.results.paths import UNREADABLE_KINDS, results_of, saved_as, source_of
from csv_evals.results.reviews import by_case, criteria_of, latest, revise, subject_of
from csv_evals.results.rows import Row, Rows
from csv_evals.results.suite import Suite
from csv_evals.settings import local_name
from csv_evals.sheets import FileLocked, FileMissing, Sheet, Table
from csv_evals.sheets.columns import REVIEW_COLUMNS, role_of
from csv_evals.sheets.values import read_yes_no
from csv_evals.store import Store, transaction
from csv_evals.store import reviews as stored
from csv_evals.suite.identity import NO_ANSWER, Identity, parts_of, same_input

OLDER_COPIES = 3  # how many earlier writes of a row have their review cells remembered


class ReviewLog(NamedTuple):
    reviews: list[Review]  # all that were ever given, the oldest first
    unread: tuple[str, ...]  # for each file that may hold more and cannot be read, why


class CellEdit(NamedTuple):
    """What a person did to a row's review cells. None is a cell that they left alone."""

    rows: Rows
    row: Row  # that shows the answer: the results file's, if the edited row has none
    verdict: str | None
    note: str | None
    shown: Review | None  # what we had written there


def hashed(review: Review) -> Review:
    """For `run_info`, which holds only a hash of the note, as that may be long."""
    return replace(review, note=review.note and cell_hash("", review.note), excerpt="")


def read_reviews(
    suite: Suite,
    store: Store,
    table: Table | None = None,
    others: Sequence[Sheet] = (),
    save: bool = True,
) -> ReviewLog:
    """Read every file of the suite and, with `save`, bring the store up to date.

    `table` is the suite's sheet, if it has just been read.
    """
    tables, unread = dict[Sheet, Table](), _in_other_formats(suite)
    other_files = _changed_other_files(suite, store)
    for sheet in (*other_files, *others, suite.sheet, *filter(None, [suite.copy])):
        is_needed = any(map(_has_reviews, tables.values())) if sheet is suite.copy else True
        if not is_needed and suite.copy_is_untouched(store):
            continue
        try:
            tables[sheet] = table if table and sheet is suite.sheet else sheet.read()
        except FileMissing:
            continue
        except UserError as error:
            if may_hold_verdicts(suite, store, sheet):
                unread.append(_why_unread(suite, sheet, error))
    files = {}
    for sheet, each in tables.items():
        has_reviews = _has_reviews(each) or "baseline_result" in each.columns
        # A review that was typed, and is now cleared, is an edit too.
        if has_reviews or stored.load_cells(store, suite.name, sheet.location):
            rows = suite.rows(sheet, each)
            if sheet not in other_files or _holds_our_results(suite, sheet, rows):
                files[sheet] = rows
    with transaction(store) if save and (files or other_files) else nullcontext():
        reader = _ReviewReader(suite, store, tables)
        reader.read(files)
        if save:
            reader.save()
            known = stored.load_files(store, suite.name)
            for sheet in tables.keys() & other_files.keys():
                if sheet in files or sheet.location in known:
                    stored.save_file(store, suite.name, sheet.location, other_files[sheet])
    return ReviewLog(sorted(reader.log, key=lambda review: review.time), tuple(unread))


def _results_paths(suite: Suite) -> list[Path]:
    """The results files that people may have saved under another name or format."""
    path = suite.results.path
    names = [path] if path and source_of(path) != path else []
    # With several tabs, the usual results file may be another tab's.
    if suite.source and "#" not in suite.name:
        names.append(results_of(suite.source))
    return list(dict.fromkeys(names))


def _in_other_formats(suite: Suite) -> list[str]:
    """LibreOffice and Numbers offer to save a results file in their own formats."""
    found = (path for name in _results_paths(suite) for path in saved_as(name, UNREADABLE_KINDS))
    return [
        tr(
            "{file} is in a format that cannot be read. Save it as .xlsx, then delete or move it.",
            file=path.name,
        )
        for path in dict.fromkeys(found)
    ]


def _changed_other_files(suite: Suite, store: Store) -> dict[Sheet, int]:
    """The suite's other files, with their times, that changed since we last read them."""
    times = stored.load_files(store, suite.name)
    usual = [suite.source] if suite.source and "#" not in suite.name else []
    usual += [path for name in _results_paths(suite) for path in saved_as(name)]
    changed: dict[Sheet, int] = {}
    taken = {suite.sheet.location, suite.results.location}
    for path in filter(Path.is_file, dict.fromkeys([*usual, *map(Path, times)])):
        with suppress(OSError, UserError):
            location, time = local_name(path), path.stat().st_mtime_ns
            if location not in taken and times.get(location) != time:
                taken.add(location)
                changed[suite.open_beside(path)] = time
    return changed


def _why_unread(suite: Suite, sheet: Sheet, error: UserError) -> str:
    why = f"{sheet.name} {error.what} {error.fix}".strip()
    if sheet is suite.sheet or sheet.path == suite.source or isinstance(error, FileLocked):
        return why
    return f"{why} {tr('If it holds no verdicts that you need, delete it.')}"


def may_hold_verdicts(suite: Suite, store: Store, sheet: Sheet) -> bool:
    """An empty file holds none, nor does a stranger's that `--out` happens to name."""
    if sheet.path is None or sheet is suite.sheet:
        return True
    is_ours = sheet.location in stored.load_files(store, suite.name)
    is_ours |= ".results" in sheet.path.stem.lower() or sheet.path == suite.source
    return is_ours and sheet.path.is_file() and sheet.path.stat().st_size > 0


def _has_reviews(table: Table) -> bool:
    """Most sheets have none, and their cases need not be read."""
    columns = [at for name, at in table.columns.items() if role_of(name) in REVIEW_COLUMNS]
    if any(table.at(row, column).strip() for column in columns for row in table.rows()):
        return True
    infos = (table.cell(row, "run_info") for row in table.rows())
    return "run_info" in table.columns and any("review" in cell for cell in infos)


def _holds_our_results(suite: Suite, sheet: Sheet, rows: Rows) -> bool:
    """A file with a fitting name may hold the results of another sheet or tab."""
    if sheet.path == suite.source or (rows.filled and suite.owns(rows)):
        return True
    # The sheet itself may have been saved in another format, and the first one left beside it.
    run = rows.filled[0].run if rows.filled else None
    if run is None or "#" in run.suite or Path(run.suite).stem != Path(suite.name).stem:
        return False
    ours = {parts_of(row.case.fingerprint).input for row in suite.rows().all}
    shared = sum(parts_of(row.recorded.case).input in ours for row in rows.filled)
    return 2 * shared > len(rows.filled)


class _ReviewReader:
    def __init__(self, suite: Suite, store: Store, tables: Mapping[Sheet, Table]) -> None:
        self.suite, self.store, self.tables = suite, store, tables
        self.log = stored.load_reviews(store, suite.name)
        self._old = set(self.log)
        self._cells: dict[str, list[Typed]] = {}
        self._by_case: dict[Rows, dict[str, list[Review]]] = {}

    def read(self, files: Mapping[Sheet, Rows]) -> None:
        views = [(sheet, sheet.location, rows) for sheet, rows in files.items()]
        for sheet, rows in files.items():
            versions = rows.of_versions().items()
            views += [(sheet, f"{sheet.location} [{name}]", each) for name, each in versions]
        self._recover_from_records([rows for _, _, rows in views])
        edits = [edit for view in views for edit in self._edits(*view)]
        # Their order is unknown. Fails go first, as `_is_concurrent_fail` then lets them win.
        edits.sort(key=lambda edit: read_yes_no(edit.verdict or "") is not False)
        for edit in edits:
            self._apply_edit(edit)

    def save(self) -> None:
        for review in self.log:
            if review not in self._old:
                stored.save_review(self.store, self.suite.name, review)
        for location, cells in self._cells.items():
            stored.save_cells(self.store, self.suite.name, location, cells)

    def _recover_from_records(self, files: Sequence[Rows]) -> None:
        """Reviews that we wrote into a file, and that this store has never seen."""
        known = set(map(_key, self.log))
        for row in (row for rows in files for row in rows.all):
            review = row.info.review if row.info else None
            if review is None or review.verdict == LOST:
                continue
            if (key := _key(review)) not in known:
                known.add(key)
                note = row["human_note"].strip()
                note = note if cell_hash("", note) == review.note else ""
                self.log.append(replace(review, note=note, excerpt=shorten(row["output"])))
        self.log.sort(key=lambda review: review.time)

    def _edits(self, sheet: Sheet, location: str, rows: Rows) -> Iterator[CellEdit]:
        """It also notes what the cells now hold, to be stored under `location`."""
        before = stored.load_cells(self.store, self.suite.name, location)
        seen, now = by_case(before, (row.recorded for row in rows.all)), list[Typed]()
        results = self._results()
        in_results = rows.counterparts(results) if results is not rows else {}
        if sheet.in_memory:  # a DataFrame's verdicts replace those of the last one
            for review in before:
                self._withdraw(review)
            seen = {}
        for row in rows.by_id.values():
            earlier, stamp = seen.get(row.case.id, []), _stamp(row)
            # An editor may yet save an older copy of the row over this one.
            now += [each for each in earlier if each.stamp not in ("", stamp)][-OLDER_COPIES:]
            old = _previous_cells(row, earlier, in_results.get(row.case.id))
            cells = row["human_verdict"].strip(), row["human_note"].strip()
            if not (old or any(cells)):
                continue
            shown = row.info.review if row.info else None
            holder, about = self._row_with_answer(rows, row, in_results.get(row.case.id))
            subject = about.recorded
            verdict, note = _differences(row, old)
            if old and verdict is None and note is None:
                if row.run and old is shown:
                    continue
                subject = subject_of(old)
            elif not old or row.run or _is_about(old, subject):
                yield CellEdit(holder, about, verdict, note, shown)
            elif any(cells):  # they were about an earlier answer, and are now about this one
                yield CellEdit(holder, about, *cells, shown)
            else:
                self._withdraw(old)
            if row.run or any(cells):
                now.append(Typed(*subject[1:], *cells, case_id=row.case.id, stamp=stamp))
        if now != before:
            self._cells[location] = now

    def _withdraw(self, typed: Review) -> None:
        if current := latest(self.log, typed.case, typed.answer):
            self.log.append(revise(current, subject_of(typed), (), "", "", current.excerpt))

    def _results(self) -> Rows | None:
        """The rows that show the answers, for verdicts that are typed in the source."""
        sheet = self.suite.results
        return self.suite.rows(sheet, self.tables[sheet]) if sheet in self.tables else None

    def _row_with_answer(self, rows: Rows, row: Row, in_results: Row | None) -> tuple[Rows, Row]:
        """The row that shows the answer which the person has seen."""
        results = self._results()
        if row.run or not (results and in_results and in_results.run):
            return rows, row
        is_same = in_results.recorded.answer == row.identity.answer
        if not row["output"].strip() or (is_same and rows.case_is_as_run(row, in_results.info)):
            return results, in_results
        return rows, row

    def _apply_edit(self, edit: CellEdit) -> None:
        rows, row = edit.rows, edit.row
        then, now = row.recorded, row.identity
        seen = _criteria_seen(row)
        has_same_input = same_input(then.case, now.case) or rows.case_is_as_run(row)
        if then.answer == now.answer and has_same_input:
            return self._add_review(edit, then, seen)
        # The row was edited too, so the review may be of either answer.
        # A fail is safe on both; a pass is safe on neither, and is only kept.
        if read_yes_no(row["human_verdict"]):
            self._keep_as_note(then, row["human_verdict"], edit.note)
            return self._add_review(edit._replace(verdict="", note=None), then, seen)
        self._add_review(edit, then, seen)
        if edit.verdict or edit.note:
            self._add_review(edit, now, criteria_of(row.case))

    def _add_review(self, edit: CellEdit, subject: Identity, seen: Sequence[str]) -> None:
        rows, verdict, note = edit.rows, edit.verdict, edit.note
        if rows not in self._by_case:
            self._by_case = {rows: by_case(self.log, (row.recorded for row in rows.all))}
        reviews = self._by_case[rows].setdefault(subject.id, [])
        current = latest(reviews, subject.case, subject.answer)
        if current and self._is_concurrent_fail(current, edit):
            verdict = None
            if current.note and note is not None:  # the fail keeps its note, and this one is kept
                self._keep_as_note(subject, edit.verdict, note)
                note = None
        review = revise(current, subject, seen, verdict, note, edit.row["output"])
        if _comparable(review) != (_comparable(current) if current else ("", "", ())):
            reviews.append(review)
            self.log.append(review)

    def _keep_as_note(self, subject: Identity, verdict: str | None, note: str | None) -> None:
        """Log a review that is about no answer: it decides nothing, but is not lost."""
        self.log.append(revise(None, subject._replace(answer=""), (), verdict, note, ""))

    def _is_concurrent_fail(self, review: Review, edit: CellEdit) -> bool:
        """Whether it is a fail that reached the store only now, and from another row."""
        if read_yes_no(review.verdict) is not False or review in self._old:
            return False
        return not (edit.shown and edit.shown.time == review.time)


def _key(review: Review) -> tuple[str, str, float]:
    return review.case, review.answer, review.time


def _is_about(review: Review, subject: Identity) -> bool:
    return review.answer == subject.answer and same_input(review.case, subject.case)


def _stamp(row: Row) -> str:
    """Differs with each write of the row's result or review. Format 1 had none."""
    shown = row.info.review if row.info else None
    if row.run is None or (row.run.rules == 1 and not (shown and shown.time)):
        return ""
    return f"{row.run.id} {shown.time if shown else 0}"


def _previous_cells(row: Row, seen: Sequence[Typed], in_results: Row | None) -> Review | None:
    """What the row's cells held when we last read or wrote them."""
    stamp = _stamp(row)
    seen = [each for each in seen if each.stamp == stamp]
    if row.info and row.run:
        return next((each for each in seen if each.answer == row.recorded.answer), row.info.review)
    recorded = in_results.info.source_review if in_results and in_results.info else None
    old = seen[-1] if seen else recorded
    # If the input and the answer are both new, a fail counts as typed for this row.
    if old and read_yes_no(row["human_verdict"]) is False:
        is_same = same_input(old.case, row.case.fingerprint)
        return old if is_same or row.identity.answer in (old.answer, NO_ANSWER) else None
    return old


def _comparable(review: Review) -> tuple[str, str, tuple[str, ...]]:
    criteria = review.criteria if read_yes_no(review.verdict) else ()
    return review.verdict, review.note.replace("\r\n", "\n"), criteria


def _differences(row: Row, old: Review | None) -> tuple[str | None, str | None]:
    """The verdict and the note; None for one that is unchanged. A missing column says nothing."""
    verdict, note = row["human_verdict"].strip(), row["human_note"].strip()
    was_verdict, was_note = (old.verdict, old.note) if old else ("", "")
    note_hash = note and cell_hash("", note)
    if was_verdict == LOST and cell_hash(verdict, note) == was_note:
        return None, None
    # A record has only the hash of its note.
    same_note = was_note == note_hash or (was_note and cell_hash("", was_note)) == note_hash
    columns = row.table.columns
    return (
        None if verdict == was_verdict or "human_verdict" not in columns else verdict,
        None if (same_note and was_verdict != LOST) or "human_note" not in columns else note,
    )


def _criteria_seen(row: Row) -> tuple[str, ...]:
    """Those that the row's result lists and, unless they were edited since, those in its cells."""
    if not (row.info and (result := unpack_result(row.info.result))):
        return criteria_of(row.case)
    listed = tuple(outcome.key for outcome in result.shown.outcomes)
    return listed + (criteria_of(row.case) if row.case.fingerprint == row.info.case else ())
