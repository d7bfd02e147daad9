"""Combining what the sheet, its results files and the store know into one run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from csv_evals.errors import UserError
from csv_evals.history.baselines import convert_format1, header_of, identities, remember
from csv_evals.history.compare import (
    FindResult,
    compare_results,
    served_versions,
    with_assumed_baselines,
)
from csv_evals.history.snapshots import answers_of, blank_snapshot, snapshot_of
from csv_evals.records import CaseResult, Prompt, Run, Snapshot, fingerprint
from csv_evals.reports import Report
from csv_evals.reports.figures import cost_of
from csv_evals.results.paths import place_and_tab
from csv_evals.results.read import Reader, read_run
from csv_evals.results.review_cells import ReviewLog, read_reviews
from csv_evals.results.reviews import Reviews, apply_reviews, by_case
from csv_evals.results.rows import Row
from csv_evals.results.suite import Suite
from csv_evals.sheets import Sheet
from csv_evals.store import Store, runs, transaction
from csv_evals.store.histories import load_histories
from csv_evals.store.records import results_of_case
from csv_evals.store.reviews import load_reviews
from csv_evals.suite.identity import Identity, match, parts_of


def reconcile(
    run: Run, suite: Suite | None, store: Store, save: bool = True, others: Sequence[Sheet] = ()
) -> Run:
    """The run as it now stands: with every verdict given so far, and compared with its baseline.

    `suite` is None if its files are gone. `others` are more files that may hold verdicts. Without
    `save`, verdicts that are new to the store count, but are not stored.
    """
    found = ReviewLog(load_reviews(store, run.suite), ())
    if suite:
        found = read_reviews(suite, store, others=others, save=save)
    run = with_assumed_baselines(replace(run, unread=found.unread))
    if reviews := reviews_by_case(found.reviews, run, suite):
        results = (apply_reviews(each, reviews.get(each.case.id, ())) for each in run.results)
        run = replace(run, results=tuple(results))
    return compared(run, store)


def compared(run: Run, store: Store) -> Run:
    """Compare each case. Of their histories, the run that most changed from is named baseline."""
    run, sources = compare_results(run, finder(store))
    if not (run.baseline and run.baseline.basis == "history" and sources):
        return run
    run_id = Counter(each.run_id for each in sources).most_common(1)[0][0]
    if run_id in ("", run.baseline.run.id):
        return run
    if past := runs.past_run(store, run_id):
        baseline = replace(run.baseline, run=header_of(past.run), served=past.summary.served)
        return replace(run, baseline=baseline)
    source = next(each for each in sources if each.run_id == run_id)
    old = replace(run.baseline.run, id=run_id, model=source.model)
    old = replace(old, prompt=Prompt(recorded=source.prompt))
    return replace(run, baseline=replace(run.baseline, run=old, served=()))


def finder(store: Store) -> FindResult:
    def find(snapshot: Snapshot) -> CaseResult | None:
        for result in results_of_case(store, snapshot.case_id):
            for each in filter(None, (result, result.earlier)):
                answers = {attempt.answer_fingerprint for attempt in each.attempts}
                if each.case.fingerprint == snapshot.case and answers == answers_of(snapshot):
                    return each
        return None

    return find


def reviews_by_case(reviews: Reviews, run: Run, suite: Suite | None) -> dict[str, Reviews]:
    if not reviews:
        return {}
    cases, shown = identities(run), list[Identity]()
    with suppress(UserError):  # `read_reviews` has reported it
        rows = suite.last_results() if suite else None
        shown = [row.recorded for row in rows.filled] if rows else []
    # A case that the run left out keeps its reviews, even if it is a twin of one that was run.
    in_run = set(match(shown, cases).values())
    others = [each for place, each in enumerate(shown) if place not in in_run]
    return dict(by_case(reviews, identities(run, others)))


def save(
    store: Store,
    run: Run,
    suite: Suite | None = None,
    others: Sequence[Identity] = (),
    with_baselines: bool = False,
    rivals: Sequence[Run] = (),
) -> None:
    """Store a reconciled run, and add it to its cases' histories."""
    report = Report(run, tuple(rivals))
    summary = runs.Summary(
        report.counts,
        report.metrics,
        cost_of(run.results).total,
        report.passed,
        served_versions(run),
        fingerprint(identities(run), [result.result for result in run.results]),
    )
    reviews = reviews_by_case(load_reviews(store, run.suite), run, suite)
    with transaction(store):
        remember(store, run, reviews, others, with_baselines)
        runs.save_run(store, run, summary)


def spare_histories(suite: Suite) -> Callable[[str], tuple[Snapshot, ...]]:
    """What the results file knows of a case, in case the store's record of it is damaged."""

    @cache
    def rows() -> dict[str, Row]:
        with suppress(UserError):
            return suite.rows().counterparts(suite.last_results())
        return {}

    def history(case_id: str) -> tuple[Snapshot, ...]:
        if not ((row := rows().get(case_id)) and row.run):
            return ()
        result = Reader().result(row)
        return (*result.baseline, snapshot_of(result, blank_snapshot(row.run)))

    return history


def catch_up(suite: Suite, store: Store) -> None:
    """Before a run: give the store whatever only the sheet and its results files know."""
    last = next(runs.past_runs(store, suite.name), None)
    if last is None and (former := _former_name(suite, store)):
        runs.rename_suite(store, former, suite.name)
        last = next(runs.past_runs(store, suite.name), None)
    convert_format1(store, suite.name)
    read_reviews(suite, store)
    if last and suite.copy_is_untouched(store):
        return
    rows, by_run = suite.last_results(), defaultdict[str, list[Row]](list)
    for row in rows.filled if rows else ():
        if last is None or row.run_id > last.run.id:
            by_run[row.run_id].append(row)
    for run_id, its_rows in sorted(by_run.items()):
        run = replace(read_run(its_rows, None), suite=suite.name, results_at=suite.results.location)
        if runs.past_run(store, run_id):  # under another suite, of which this is a copy
            run = replace(run, id=f"{run_id}-{fingerprint(suite.name, length=4)}")
        others = [row.recorded for row in rows.filled] if rows else []
        save(store, reconcile(run, None, store), suite, others, with_baselines=True)


def _former_name(suite: Suite, store: Store) -> str | None:
    """The suite whose sheet is gone, and that this one's results file or inputs are from."""
    gone = [name for name in set(runs.suites_by_place(store).values()) if _is_gone(name)]
    if not gone or suite.sheet.path is None:
        return None
    results = suite.last_results()
    for run_id in {row.run_id for row in results.filled} if results else ():
        if (past := runs.past_run(store, run_id)) and past.run.suite in gone:
            return past.run.suite
    inputs = {_input_of(row.case.fingerprint) for row in suite.rows().all if _has_input(row)}

    def shared(name: str) -> int:
        convert_format1(store, name)
        known = load_histories(store, name, (each[0] for each in inputs)).values()
        return len(inputs & {_input_of(history.case) for history in known})

    counts = {name: shared(name) for name in sorted(gone)}
    best = max(counts, key=counts.__getitem__)
    return best if 2 * counts[best] > len(inputs) else None


def _input_of(case: str) -> tuple[str, str]:
    parts = parts_of(case)
    return parts.input, parts.values


def _has_input(row: Row) -> bool:
    case, values = row.case, parts_of(row.case.fingerprint).values
    return any((case.input, case.history, case.attachment, case.files, values))


def _is_gone(name: str) -> bool:
    place, _ = place_and_tab(name)
    return "://" not in place and "." in place and not Path(place).is_file()
