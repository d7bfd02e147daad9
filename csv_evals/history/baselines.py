"""What each result is compared with: a named run, the pinned one, or the case's own history."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Literal

from msgspec.structs import replace

from csv_evals.history.compare import counted, served_versions, with_assumed_baselines
from csv_evals.history.snapshots import (
    blank_snapshot,
    deciding_answer,
    is_repeat,
    pruned,
    result_of,
    snapshot_of,
)
from csv_evals.records import DECIDED, PASTED, Baseline, CaseResult, Run, Snapshot
from csv_evals.results.reviews import Reviews, review_snapshots
from csv_evals.store import Store, runs, transaction
from csv_evals.store.histories import (
    History,
    has_histories,
    known_ids,
    load_histories,
    save_histories,
    take_format1_marks,
)
from csv_evals.store.records import load_results
from csv_evals.suite.identity import Identity, match, parts_of, same_input

Snapshots = tuple[Snapshot, ...]
FEW_CASES = 1000  # for more, loading every history is quicker than looking each one up


def identities(run: Run, others: Iterable[Identity] = ()) -> list[Identity]:
    """The run's cases in order, then the sheet's other ones, whose past they must not take."""
    found = [
        Identity(result.case.id, result.case.fingerprint, result.shown.answer_fingerprint)
        for result in run.results
    ]
    ids = {each.id for each in found}
    return found + [each for each in others if each.id not in ids]


def against_run(
    run: Run, old: Run, basis: Literal["run", "rival"] = "run", others: Iterable[Identity] = ()
) -> Run:
    """Set a run against one that was named, or against the first of several versions."""
    old = with_assumed_baselines(old)
    before, blank = counted(old), blank_snapshot(old)
    pairs = match(identities(replace(old, results=tuple(before))), identities(run, others))

    def baseline(earlier: CaseResult) -> Snapshots:
        snapshot = snapshot_of(earlier, blank)
        if basis == "rival" or earlier.result in DECIDED:
            return (snapshot,)
        # An outage in the baseline must not wipe out what was known before it.
        known = [each for each in earlier.baseline if same_input(each.case, snapshot.case)]
        return pruned([*_unpinned(known), snapshot])

    results = [
        replace(result, baseline=baseline(before[pairs[place]]), earlier=before[pairs[place]])
        if place in pairs
        else replace(result, baseline=(), earlier=None)
        for place, result in enumerate(run.results)
    ]
    taken = set(pairs.values())
    removed = tuple(each.case.id for place, each in enumerate(before) if place not in taken)
    whole = Baseline(basis, header_of(old), served_versions(old), removed)
    return replace(run, results=_without_comparison(results), baseline=whole)


def against_history(
    store: Store,
    run: Run,
    others: Sequence[Identity] = (),
    from_results_file: Callable[[str], Snapshots] = lambda case_id: (),
) -> Run:
    """Set a run that is not stored yet against the pinned run and each case's own history.

    `from_results_file` gives, by case id, the history of a case that the store does not know.
    """
    histories = _histories(store, run, others)
    pinned = runs.load_run(store, runs.load_pins(store).get(run.suite, ""))
    pins = against_run(run, pinned, others=others).results if pinned else None
    ids = known_ids(store, run.suite) if len(histories) < len(run.results) else set()
    results, blank = [], blank_snapshot(run)
    for place, result in enumerate(run.results):
        model, case = result.model or run.model, result.case
        if place in histories:
            past = _history_of_model(histories[place][1].by_model, model)
        elif case.id not in ids:
            past = ()
        else:
            in_file = from_results_file(case.id)
            known = (each for each in in_file if same_input(each.case, case.fingerprint))
            # A blank snapshot says that this id had another input, so the case is EDITED.
            past = _of_same_kind(known, model) or (replace(blank, case_id=case.id),)
        pin = pins[place].baseline[-1:] if pins else ()
        if pin and same_input(pin[0].case, case.fingerprint):
            past = (*(each for each in past if each.case), replace(pin[0], pinned=True))
        results.append(replace(result, baseline=past))

    baseline = None
    if pinned:
        baseline = Baseline("pinned", header_of(pinned), served_versions(pinned))
    # For a shard, the run before may be only another shard, which is no baseline.
    elif (last := _run_before(store, run)) and (not run.shard or any(r.baseline for r in results)):
        baseline = Baseline("history", header_of(last.run), last.summary.served)
    elif any(result.baseline and result.baseline[-1].case for result in results):
        baseline = Baseline("history", header_of(replace(run, id="")))
    return replace(
        run, results=_without_comparison(results if baseline else run.results), baseline=baseline
    )


def remember(
    store: Store,
    run: Run,
    reviews: Mapping[str, Reviews],
    others: Sequence[Identity] = (),
    with_baselines: bool = False,
) -> None:
    """Add a run to its cases' histories. `with_baselines` also adds what it was compared with."""
    with transaction(store):
        histories, blank = _histories(store, run, others), blank_snapshot(run)
        is_by_history = run.baseline is not None and run.baseline.basis == "history"
        changed: list[tuple[int | None, str, History]] = []
        for place, result in enumerate(run.results):
            if result.case.draft:
                continue
            now = snapshot_of(result, blank)
            number, old = histories.get(place, (None, None))
            if old and not with_baselines and _is_repeat(old, now):
                continue
            by_model = dict(old.by_model) if old else {}
            past = _history_of_model(by_model, now.model) if old else ()
            if result.baseline and (with_baselines or (not old and is_by_history)):
                alike = (s for s in result.baseline if same_input(s.case, now.case))
                known = _unpinned(_of_same_kind(alike, now.model))
                # Another model's snapshots, which this one inherited, are also that one's own.
                by_model = _by_model(known) | by_model
                past = tuple(sorted({*past, *known}, key=lambda each: each.run_id))
            by_model.pop(now.model, None)
            past = past and review_snapshots(past, reviews.get(now.case_id, ()))
            by_model[now.model] = pruned([*past, now]) if past else (now,)
            new = History(now.case_id, now.case, deciding_answer(now), by_model)
            changed.append((number, parts_of(now.case).input, new))
        save_histories(store, run.suite, changed)


def _is_repeat(history: History, now: Snapshot) -> bool:
    model, past = next(reversed(history.by_model.items()))
    return model == now.model and is_repeat(past[-1], now)


def convert_format1(store: Store, suite: str) -> None:
    """Replay the results that a store of format 1 kept as a suite's history."""
    with transaction(store):
        if not (marks := take_format1_marks(store, suite)):
            return
        # Its marks were of any model, so each model's own past is in its last run before a switch.
        newest_first = (past.run for past in runs.past_runs(store, suite))
        switches = {old.id for new, old in pairwise(newest_first) if old.model != new.model}
        for run_id in sorted({*marks, *switches}):
            run = runs.load_run(store, run_id)
            if run and run_id not in switches:
                run = replace(run, results=load_results(store, marks[run_id]))
            if run:
                # Its marks were of single cases, so the others' must stay where they are.
                remember(store, replace(run, baseline=None), {}, _known(store, suite))


def _known(store: Store, suite: str) -> list[Identity]:
    return [Identity(h.case_id, h.case, h.answer) for h in load_histories(store, suite).values()]


def _histories(
    store: Store, run: Run, others: Sequence[Identity]
) -> dict[int, tuple[int, History]]:
    """By the place of each result that has one: its history's number, and that history."""
    if not has_histories(store, run.suite):
        return {}
    inputs = (parts_of(result.case.fingerprint).input for result in run.results)
    is_large = len(run.results) > FEW_CASES
    found = list(load_histories(store, run.suite, None if is_large else inputs).items())
    now = [(r.case.id, r.case.fingerprint, r.shown.answer_fingerprint) for r in run.results]
    if now == [(each.case_id, each.case, each.answer) for _, each in reversed(found)]:
        return dict(enumerate(reversed(found)))  # the sheet was simply run again
    known = [Identity(each.case_id, each.case, each.answer) for _, each in found]
    cases = identities(run, others)
    return {
        place: found[old]
        for place, old in match(known, cases).items()
        if place < len(run.results) and same_input(known[old].case, cases[place].case)
    }


def _history_of_model(by_model: Mapping[str, Snapshots], model: str) -> Snapshots:
    """A model's own history. One with none takes over that of the model before it."""
    if model in by_model or model == PASTED:
        return by_model.get(model, ())
    return next((past for name, past in reversed([*by_model.items()]) if name != PASTED), ())


def _of_same_kind(snapshots: Iterable[Snapshot], model: str) -> Snapshots:
    """Pasted answers and a model's are never one history."""
    return tuple(each for each in snapshots if (each.model == PASTED) == (model == PASTED))


def _by_model(snapshots: Iterable[Snapshot]) -> dict[str, Snapshots]:
    found: dict[str, Snapshots] = {}
    for snapshot in snapshots:
        found[snapshot.model] = (*found.pop(snapshot.model, ()), snapshot)
    return found


def _unpinned(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    """Only the store knows what is pinned now. Snapshots from before a pin stay forgotten."""
    pins = [each for each in snapshots if each.pinned and result_of(each) in DECIDED]
    return [replace(each, pinned=False) for each in pins or snapshots]


def _run_before(store: Store, run: Run) -> runs.PastRun | None:
    """The last run of this model, or else of any. Pasted answers and a model's never meet."""
    other = None
    for past in runs.past_runs(store, run.suite):
        if past.run.id != run.id and past.run.model == run.model:
            return past
        if past.run.id != run.id and PASTED not in (past.run.model, run.model):
            other = other or past
    return other


def header_of(run: Run) -> Run:
    return replace(run, results=(), baseline=None, unread=(), rivals=())


def _without_comparison(results: Iterable[CaseResult]) -> tuple[CaseResult, ...]:
    return tuple(
        replace(result, vs_baseline="", passed_before=None, changed=(), doubt="")
        if result.vs_baseline or result.passed_before is not None
        else result
        for result in results
    )
