"""Runs, with every attempt at every case."""

from collections.abc import Callable, Iterator

import msgspec
from msgspec.structs import replace

from csv_evals.display import listed
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import Baseline, CaseResult, Record, Run
from csv_evals.store import Store, as_list, decoded, transaction
from csv_evals.store.records import load_results, save_results

SUITE_TABLES = (
    *("runs", "pins", "marks", "histories"),
    *("review_log", "review_cells", "files", "sorted_notes", "jira_issues"),
)


class Summary(Record, frozen=True):
    """A run's figures, stored so that listing runs reads none of their results."""

    counts: dict[str, int] = {}
    metrics: dict[str, float | None] = {}
    cost_usd: float | None = 0.0
    passed: bool = False
    served: tuple[str, ...] = ()  # the model's versions, as the provider reported them
    answers: str = ""  # a fingerprint of the cases, their answers and their results


class PastRun(Record, frozen=True):
    run: Run  # without its results
    summary: Summary


class _Format1Comparison(Record, frozen=True):
    baseline: Run
    basis: str = "run"
    removed: tuple[str, ...] = ()


_encode = msgspec.json.encode
_run = msgspec.json.Decoder(Run)
_summary = msgspec.json.Decoder(Summary)
_numbers = msgspec.json.Decoder(list[int])
_comparison = msgspec.json.Decoder(_Format1Comparison)


def save_run(store: Store, run: Run, summary: Summary) -> None:
    header = _renamed(replace(run, results=()), store.key)
    with transaction(store):
        numbers = as_list(save_results(store, run.results))
        row = (run.id, header.suite, header.results_at, _encode(summary), _encode(header), numbers)
        # `earlier` and `comparison` are format 1's. The results now hold both.
        store.execute("INSERT OR REPLACE INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, '[]', '')", row)


def _renamed(run: Run, rename: Callable[[str], str]) -> Run:
    """The run with its paths as seen from another folder."""
    prompt, baseline = run.prompt, run.baseline
    return replace(
        run,
        suite=rename(run.suite),
        source=rename(run.source),
        results_at=rename(run.results_at),
        prompt=replace(
            prompt, source=rename(prompt.source), system_source=rename(prompt.system_source)
        ),
        baseline=baseline and replace(baseline, run=_renamed(baseline.run, rename)),
    )


def _header(store: Store, suite: str, body: bytes) -> Run | None:
    """A run without its results. Renaming a sheet changes only the `suite` column."""
    run = decoded(_run, body)
    return run and _renamed(replace(run, suite=suite), store.place)


def load_run(store: Store, run_id: str) -> Run | None:
    query = (
        "SELECT suite, run, CAST(results AS BLOB), CAST(earlier AS BLOB), comparison"
        " FROM runs WHERE id = ?"
    )
    if not (row := store.execute(query, (run_id,)).fetchone()):
        return None
    suite, body, results, earlier, comparison = row
    run, numbers = _header(store, suite, body), decoded(_numbers, results)
    if run is None or numbers is None:
        return None
    run = replace(run, results=load_results(store, numbers))
    if comparison not in ("", b"null") and (old := decoded(_comparison, comparison)):
        before = {r.case.id: r for r in load_results(store, decoded(_numbers, earlier) or [])}
        fields = {"basis": old.basis, "run": old.baseline, "removed": old.removed}
        return replace(
            run,
            baseline=msgspec.convert(fields, Baseline, from_attributes=True),
            results=tuple(replace(r, earlier=before.get(r.case.id)) for r in run.results),
        )
    return run


def find_run_id(store: Store, reference: str) -> str | None:
    """The run whose id is, starts with or ends with `reference`."""
    query = (
        "SELECT id FROM runs WHERE ?1 IN (substr(id, 1, length(?1)), substr(id, -length(?1)))"
        " ORDER BY id DESC LIMIT 4"
    )
    ids = [run_id for (run_id,) in store.execute(query, (reference,))]
    if len(ids) > 1:
        fix = tr("Give more of its id, such as {names}.", names=listed(ids))
        raise UserError(tr('more than one run matches "{reference}".', reference=reference), fix)
    return ids[0] if ids else None


def _past_runs(store: Store, where: str, *values: object) -> Iterator[PastRun]:
    """The newest first. They are read only as far as they are used."""
    query = f"SELECT suite, run, summary FROM runs WHERE {where} ORDER BY number DESC"
    for suite, body, summary in store.execute(query, values):
        if run := _header(store, suite, body):
            yield PastRun(run, decoded(_summary, summary) or Summary())


def past_run(store: Store, run_id: str) -> PastRun | None:
    return next(_past_runs(store, "id = ?", run_id), None)


def past_runs(store: Store, suite: str | None = None) -> Iterator[PastRun]:
    """The newest first."""
    return _past_runs(store, "?1 IS NULL OR suite = ?1", suite and store.key(suite))


def last_run_written_to(store: Store, results_at: str) -> Run | None:
    """Without its results."""
    past = next(_past_runs(store, "results_at = ?", store.key(results_at)), None)
    return past.run if past else None


def case_over_time(
    store: Store, case_id: str, suite: str | None
) -> Iterator[tuple[Run, CaseResult]]:
    """The newest first; the runs are without their results."""
    rows = store.execute("SELECT number FROM records WHERE case_id = ?", (case_id,))
    if not (its_records := {number for (number,) in rows}):
        return
    query = (
        "SELECT suite, run, CAST(results AS BLOB) FROM runs"
        " WHERE ?1 IS NULL OR suite = ?1 ORDER BY number DESC"
    )
    for name, body, results in store.execute(query, (suite and store.key(suite),)):
        found = its_records.intersection(decoded(_numbers, results) or ())
        if found and (run := _header(store, name, body)):
            yield run, load_results(store, list(found))[0]


def load_pins(store: Store) -> dict[str, str]:
    """The id of each suite's pinned run."""
    return {store.place(suite): run_id for suite, run_id in store.execute("SELECT * FROM pins")}


def save_pin(store: Store, suite: str, run_id: str | None) -> None:
    if run_id:
        store.execute("INSERT OR REPLACE INTO pins VALUES (?, ?)", (store.key(suite), run_id))
    else:
        store.execute("DELETE FROM pins WHERE suite = ?", (store.key(suite),))


def suites_by_place(store: Store) -> dict[str, str]:
    """Every suite, under its own name and under those of the files that hold its results."""
    rows = store.execute("SELECT results_at, suite FROM runs ORDER BY number")
    places = {store.place(results_at): store.place(suite) for results_at, suite in rows}
    return places | {suite: suite for suite in places.values()}


def rename_suite(store: Store, old: str, new: str) -> None:
    with transaction(store):
        for table in SUITE_TABLES:
            query = f"UPDATE OR IGNORE {table} SET suite = ? WHERE suite = ?"
            store.execute(query, (store.key(new), store.key(old)))
