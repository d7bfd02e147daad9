"""What is under review: the answers of a run or a sheet, and the sheet that takes the verdicts."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from csv_evals.display import listed
from csv_evals.errors import UserError
from csv_evals.improve.reviewed import (
    ReviewedAnswer,
    answers_in_rows,
    answers_of_result,
    results_file,
)
from csv_evals.language import set_language, tr
from csv_evals.records import Prompt, Run
from csv_evals.results.paths import names_a_sheet
from csv_evals.results.read import Reader
from csv_evals.results.rows import Row, Rows
from csv_evals.results.suite import Suite, open_suite
from csv_evals.run.past import find_run, sheet_of, store_of
from csv_evals.run.reconcile import reconcile
from csv_evals.sheets import Sheet
from csv_evals.store import Store, open_store, view_store
from csv_evals.store.runs import past_run, past_runs
from csv_evals.suite.identity import same_input


class View(NamedTuple):
    """What is under review at one moment."""

    suite: Suite  # its `results` is the sheet that takes the verdicts
    items: list[ReviewedAnswer]
    notices: list[str]


def open_view(place: str | None, tab: str | None, criteria: str | None) -> Callable[[], View]:
    """A function that gives the view as it now stands. With no `place`, of the latest run."""
    run = None
    if not (place and names_a_sheet(place)):
        with view_store(store_of(place)) as store:
            run = find_run(store, place)
    sheet, tab = _sheet_of(run) if run else (place, tab)
    suite = open_suite(
        sheet, {"tab": tab, "criteria": criteria, "pasted": True, "lang": run and run.lang}
    )
    suite.name = run.suite if run else suite.name

    def load() -> View:
        with open_store(suite.store_path) as store:
            last = next((past.run for past in past_runs(store, suite.name)), None)
            if last:
                set_language((run or last).lang)
            if run is None:
                view = _view_of_sheet(suite, store, last)
            elif last and last.id != run.id and place in (None, "latest"):
                view = _view_of_run(suite, store, find_run(store, last.id))
            else:
                view = _view_of_run(suite, store, run)
        if not view.items:
            fix = tr("Run it first, or paste answers in its `output` column.")
            raise UserError(tr("has no answers to review."), fix, view.suite.results.name)
        return view

    return load


def _view_of_run(suite: Suite, store: Store, run: Run) -> View:
    holder = verdict_holder(suite, run) or suite
    rows = _unique(holder.previous() or holder.rows())
    run = reconcile(run, holder, store)
    items = [item for result in run.results for item in answers_of_result(result, run.prompt)]
    notices = [*run.unread, *_left_out(len(run.results), items)]
    items = _with_other_versions(items, [row for row in rows.all if row.run_id == run.id], store)
    return View(holder, _with_edited_criteria(items, suite.rows(), rows), notices)


def _view_of_sheet(suite: Suite, store: Store, last_run: Run | None) -> View:
    source, holder = suite.rows(), verdict_holder(suite, last_run) or _in_place(suite, suite.sheet)
    newer = _newer_answers(source, holder.previous() or holder.rows())
    if newer and len(newer) == sum(bool(row.pasted) for row in source.all):
        # A new sample took the name of an old one, whose results still lie beside it.
        holder, newer = _in_place(suite, suite.sheet), []
    rows = _unique(holder.previous() or holder.rows())
    run, answers = answers_in_rows({row.case.id: row for row in rows.all}, holder, store)
    items = [each for of_case in answers.values() for each in of_case]
    notices = [*run.unread, *_left_out(len(rows.all), items)]
    items = _with_other_versions(items, rows.all, store)
    if newer:
        notices.append(
            tr("Changed since the run, so run it to see them: {ids}.", ids=listed(newer))
        )
    return View(holder, _with_edited_criteria(items, source, rows), notices)


def _with_other_versions(
    items: list[ReviewedAnswer], rows: Sequence[Row], store: Store
) -> list[ReviewedAnswer]:
    """Each case's answers, followed by the different ones of the versions that ran beside it."""
    compared = {row.case.id: (row, row.run) for row in rows if row.run and row.run.rivals}
    if not compared:
        return items
    reader, found = Reader(store), dict[str, ReviewedAnswer]()

    @cache
    def stored_prompt(run_id: str) -> Prompt | None:
        return past.run.prompt if (past := past_run(store, run_id)) else None

    for item in items:
        if item.case.id not in compared:
            found[item.key] = item
            continue
        row, run = compared[item.case.id]
        found[item.key] = replace(item, version=run.version)
        for other, result in zip(run.rivals, reader.rival_results(row), strict=True):
            for each in answers_of_result(result, stored_prompt(other.id) or other.prompt):
                found.setdefault(each.key, replace(each, shown=False, version=other.version))
    return list(found.values())


def _left_out(cases: int, items: list[ReviewedAnswer]) -> list[str]:
    count = cases - len({item.case.id for item in items})
    notice = tr("Rows left out, with no answer or one that was edited after its run: {n}.", n=count)
    return [notice] if count else []


def _with_edited_criteria(
    items: list[ReviewedAnswer], source: Rows, results: Rows
) -> list[ReviewedAnswer]:
    """A pass covers the criteria that the person saw, so they are shown today's."""
    edited = {}
    for case_id, old in source.counterparts(results).items():
        row, case = source.by_id[case_id], old.recorded.case
        is_other = case != row.case.fingerprint and same_input(case, row.case.fingerprint)
        if old.run and is_other and not source.case_is_as_run(row, old.info):
            edited[case] = row.case
    return [
        replace(item, case=replace(today, id=item.case.id), checked=False)
        if (today := edited.get(item.case.fingerprint))
        else item
        for item in items
    ]


def _newer_answers(source: Rows, results: Rows) -> list[str]:
    """The cases whose pasted answers the results do not hold."""
    known = source.counterparts(results)
    return [
        row.case.id
        for row in source.all
        if row.pasted
        if not (old := known.get(row.case.id))
        or (
            old.identity.answer != row.identity.answer
            and row.pasted.strip() not in old["pasted_output"]
        )
    ]


def _unique(rows: Rows) -> Rows:
    for row in rows.all:
        if rows.by_id[row.case.id] is not row:
            what = tr('the case_id "{id}" is used twice.', id=row.case.id)
            fix = tr("Give each case its own id.")
            raise UserError(what, fix, rows.table.address(row.number, "case_id"))
    return rows


def _sheet_of(run: Run) -> tuple[str, str | None]:
    """The place and the tab."""
    place, tab = sheet_of(run)
    for found in (place, run.results_at):
        if "://" in found or Path(found).is_file():
            return found, tab
    what = f"the sheet of run {run.id}, {run.suite}, is not here to take verdicts."
    raise UserError(what, "Put it back, or name a sheet to review.")


def verdict_holder(suite: Suite, run: Run | None) -> Suite | None:
    """Verdicts go beside the answers: into the results file, if there is one."""
    if suite.copy is None:
        return suite
    file = results_file(suite, run)
    return _in_place(suite, file) if file else None


def _in_place(suite: Suite, sheet: Sheet) -> Suite:
    """So that only review cells are touched. A sheet that can only be read still gets a copy."""
    return dataclasses.replace(suite, sheet=sheet, copy=suite.copy if sheet.default_out else None)
