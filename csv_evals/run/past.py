"""Past runs: finding them again, as they now stand."""

import dataclasses
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from csv_evals.display import listed
from csv_evals.errors import UserError, did_you_mean
from csv_evals.history.calibration import calibration_note
from csv_evals.language import set_language, tr
from csv_evals.records import CaseResult, Prompt, Run
from csv_evals.reports import Report
from csv_evals.results.paths import names_a_sheet, place_and_tab
from csv_evals.results.read import (
    filled_rows,
    language_of_results,
    read_last_run,
    read_rivals,
    read_run,
)
from csv_evals.results.suite import Suite, find_tab, open_results
from csv_evals.run.reconcile import reconcile
from csv_evals.run.versions import reconcile_rivals
from csv_evals.settings import load_keys, local_name
from csv_evals.sheets import Sheet, is_link, open_file, open_sheet
from csv_evals.store import STORE, Store, find_store, latest_store, runs, view_store
from csv_evals.store.runs import PastRun


def new_run_id(now: datetime) -> str:
    """Ids sort by time, even within a second."""
    return f"{now:%Y%m%d-%H%M%S}-{now.microsecond * 4096 // 10**6:03x}{secrets.token_hex(2)}"


def store_of(reference: str | None) -> Path:
    """The store that knows a file, a suite or a run's id; by default, the latest run's."""
    if reference and names_a_sheet(reference):
        return STORE if is_link(reference) else find_store(Path(place_and_tab(reference)[0]))
    if (latest := latest_store()) == STORE or not reference or reference == "latest":
        return latest
    with view_store() as store:
        return STORE if runs.find_run_id(store, reference) else latest


def store_of_run(run: Run) -> Path:
    """The store that holds a run. `run.suite` is not used, as it may have come from a cell."""
    return store_of(run.source or run.results_at)


def sheet_of(run: Run) -> tuple[str, str | None]:
    """The place and the tab of a stored run's cases. A name from a cell is never opened."""
    place, tab = place_and_tab(run.suite)
    if run.merged and not run.source:
        return run.results_at, tab
    if "#gid=" in place:  # a tab keeps that under any title
        return place, None
    return place, find_tab(place, run.suite, store_of_run(run)) or run.tab or tab


def find_run(store: Store, reference: str | None) -> Run:
    """A stored run by either end of its id, or else the latest, as it was saved."""
    latest = _latest(store, None)
    if not reference or reference == "latest":
        reference = latest.id
    if run := runs.load_run(store, runs.find_run_id(store, reference) or ""):
        return run
    fix = tr("Give a results file, or one of the ids that `csv-evals history` lists.")
    raise UserError(tr('there is no run or file "{reference}".', reference=reference), fix)


def suite_of(run: Run, store: Store) -> Suite | None:
    """A stored run's sheet and results file, without settings. None if both are gone."""
    load_keys(Path.cwd())
    place, tab = sheet_of(run)
    found = [each for each in (place, run.results_at) if "://" in each or Path(each).is_file()]
    if not found:
        return None
    source = None if "://" in place else Path(place)

    def results() -> Sheet:
        if "://" in found[-1]:
            return open_sheet(found[-1], tab)
        return open_file(Path(found[-1]), run.tab or tab, filled=True)

    sheet = open_sheet(place, tab) if found[0] == place else results()
    suite = Suite(run.suite, sheet, store_path=store.path, source=source)
    if found[-1] != found[0] and "://" not in found[-1]:
        try:
            suite.sheet.read()  # only then is its tab known
            suite.copy = suite.open_beside(Path(found[-1]))
        except UserError:
            suite.sheet = results()
    return suite


def load_run(store: Store, reference: str | None, as_baseline: bool = False) -> Report:
    """A stored run or a results file, as it now stands.

    A file gives its last run, with no PASS for a row that was edited since. As a baseline it gives
    every row as it was run: what passed then did pass. Unless it is a baseline, the run also sets
    the language.
    """
    suite, notices, rivals = None, list[str](), list[Run]()
    if reference and names_a_sheet(reference):
        suite = open_results(reference)
        rows = suite.rows()
        if not as_baseline:
            set_language(language_of_results(rows))
        filled = filled_rows(rows, suite.sheet)
        run, notices = (read_run(filled, store), []) if as_baseline else read_last_run(rows, store)
        suite.name = run.suite or suite.name
        run = replace(run, suite=suite.name, results_at=suite.sheet.location)
        if run.rivals and not as_baseline:
            rivals = read_rivals(run, rows.by_id, store)
    else:
        run = find_run(store, reference)
        if not as_baseline:
            set_language(run.lang)
        suite = suite_of(run, store)
    if not (rivals or as_baseline):
        rivals = _stored_rivals(run, store)
    rivals = reconcile_rivals(rivals, suite, store, save=False)
    run = reconcile(run, suite, store, save=False)
    return Report(run, tuple(rivals), notices, run.results_at)


def _stored_rivals(run: Run, store: Store) -> list[Run]:
    if not (run.baseline and run.baseline.basis == "rival"):
        return []
    named = run.rivals or (run.baseline.run,)
    return list(filter(None, (runs.load_run(store, each.id) for each in named)))


def load_report(reference: str | None = None) -> Report:
    """By a run's id or a results file; by default, of the latest run."""
    with view_store(store_of(reference)) as store:
        report = load_run(store, reference)
        return dataclasses.replace(report, calibration=calibration_note(store, report.run))


def trend(suite: str, store_path: Path | None = None) -> list[PastRun]:
    """A suite's runs with their figures, the oldest first. `suite` is `Run.suite`."""
    with view_store(store_path or store_of(suite)) as store:
        return list(runs.past_runs(store, suite))[::-1]


def recent_runs(sheet: str | None, limit: int) -> tuple[list[PastRun], set[str]]:
    """The newest first, then any older pinned ones; and the ids of those that are pinned."""
    if not store_of(sheet).exists():
        return [], set()
    with view_store(store_of(sheet)) as store:
        suite = _suite(store, sheet)
        found = {past.run.id: past for past in islice(runs.past_runs(store, suite), limit)}
        if found:
            set_language(next(iter(found.values())).run.lang)
        pins = {id for name, id in runs.load_pins(store).items() if suite in (None, name)}
        older = (runs.past_run(store, run_id) for run_id in sorted(pins - found.keys()))
        return [*found.values(), *filter(None, older)], pins


def case_history(case_id: str, sheet: str | None, limit: int) -> list[tuple[Run, CaseResult]]:
    """The newest first."""
    with _store_with_runs(sheet) as store:
        set_language(_latest(store, _suite(store, sheet)).lang)
        if found := list(islice(runs.case_over_time(store, case_id, _suite(store, sheet)), limit)):
            return found
        known = (result.case.id for result in find_run(store, None).results)
        what = tr('no run has a case "{case_id}".', case_id=case_id)
        raise UserError(what, did_you_mean(case_id, known))


def past_prompt(reference: str) -> Prompt:
    """By its version, or by a run that used it."""
    with _store_with_runs(reference) as store:
        whole = (past.run.prompt for past in runs.past_runs(store) if not past.run.prompt.recorded)
        prompts = {prompt.version: prompt for prompt in whole}
        version = reference
        if version not in prompts:
            version = load_run(store, reference).run.prompt.version
    if version == "none":
        fix = tr("`csv-evals history` lists each run's prompt.")
        raise UserError(tr("that run had no prompt."), fix)
    if version not in prompts:
        fix = tr("Ask in the folder where it was run.")
        what = tr("the text of prompt {version} is not in this folder's store.", version=version)
        raise UserError(what, fix)
    return prompts[version]


def pin(reference: str, sheet: str | None = None) -> Run:
    """Make a run the baseline of its sheet. `sheet` says whose run `latest` is."""
    with _store_with_runs(sheet or reference) as store:
        if reference == "latest":
            reference = _latest(store, _suite(store, sheet)).id
        is_file = names_a_sheet(reference)
        run = load_run(store, reference).run if is_file else find_run(store, reference)
        if runs.past_run(store, run.id) is None:
            fix = tr(
                "Compare with it by giving `run` the option --baseline {reference}",
                reference=reference,
            )
            raise UserError(tr("its run is not in this folder's store."), fix, reference)
        set_language(run.lang)
        runs.save_pin(store, run.suite, run.id)
        return run


def unpin(sheet: str | None) -> list[str]:
    """Go back to each case's own history. Returns the suites that had a pinned run."""
    with _store_with_runs(sheet) as store:
        wanted = _suite(store, sheet)
        suites = [suite for suite in runs.load_pins(store) if wanted in (None, suite)]
        if suites[1:]:
            fix = tr("Name one of them: {names}.", names=listed(suites))
            raise UserError(tr("more than one sheet has a pinned run."), fix)
        for suite in suites:
            runs.save_pin(store, suite, None)
        return suites


@contextmanager
def _store_with_runs(sheet: str | None) -> Iterator[Store]:
    with view_store(store_of(sheet)) as store:
        set_language(_latest(store, None).lang)
        yield store


def _latest(store: Store, suite: str | None) -> Run:
    if past := next(runs.past_runs(store, suite), None):
        return past.run
    fix = tr("Name a results file, or start with: csv-evals run SHEET")
    raise UserError(tr("there are no runs in this folder yet."), fix)


def _suite(store: Store, sheet: str | None) -> str | None:
    """The suite that a sheet, or its results file, belongs to."""
    if sheet is None:
        return None
    names = runs.suites_by_place(store)
    name = open_sheet(sheet).location if is_link(sheet) else local_name(Path(sheet))
    if suite := names.get(sheet) or names.get(name):
        return suite
    fix = did_you_mean(name, set(names.values()))
    raise UserError(tr("has no runs in this folder."), fix, sheet)
