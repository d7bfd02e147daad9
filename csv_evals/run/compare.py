"""Two runs, set side by side."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from csv_evals.display import listed
from csv_evals.errors import UserError
from csv_evals.history.baselines import against_run
from csv_evals.history.compare import differences, served_versions
from csv_evals.history.regrade import regrade_baselines
from csv_evals.language import tr
from csv_evals.records import PASTED, Run
from csv_evals.reports import Report
from csv_evals.run.past import load_run, store_of
from csv_evals.run.reconcile import compared, finder
from csv_evals.store import Store, runs, view_store
from csv_evals.store.runs import PastRun

NO_REGRESSION = "regression_count <= 0"


def compare(old: str | None = None, new: str | None = None) -> tuple[Report, Report]:
    """Each is a run id or a results file. The second report holds the comparison.

    `new` is by default the latest run, and `old` the last one before it that differs.
    """
    with view_store(store_of(new)) as store:
        if old and not new and next(runs.past_runs(store), None) is None:
            what = tr("there is no run in this folder to compare it with.")
            raise UserError(what, tr("Name both results files: csv-evals compare OLD NEW"), old)
        latest = load_run(store, new)
        if not old and latest.rivals[1:]:  # of three or more versions, all are compared
            return Report(latest.rivals[0]), latest
        before = load_run(store, old or _last_different(store, latest.run), as_baseline=True).run
        after = regrade_baselines(against_run(latest.run, before), finder(store))
        after = replace(compared(after, store), gates=(NO_REGRESSION,))
    report = Report(after, (before,), latest.notices, latest.saved_to)
    damaged = [each.case.id for each in after.results if not each.case.fingerprint]
    if damaged and not report.regressed_ids:
        what = tr("the stored results of {names} are damaged.", names=listed(damaged))
        raise UserError(what, tr("Name both results files: csv-evals compare OLD NEW"), after.id)
    named = {each.case.id for each in report.regressed}
    if others := [each.case.id for each in latest.regressed if each.case.id not in named]:
        report.notices.append(
            tr("Still REGRESSED against the new run's own baseline: {names}.", names=listed(others))
        )
    if bool(before.judge) != bool(after.judge):
        report.notices.append(
            tr("Only one of the runs had a judge, so judge criteria were not compared.")
        )
    return Report(before), report


def exit_code(report: Report) -> int:
    """For a comparison: 1 if a case regressed, 3 if that is not known, whatever the gates."""
    if report.regressed_ids:
        return 1
    run = replace(report.run, gates=(NO_REGRESSION,))
    return 0 if Report(run, report.rivals).passed else 3


def _last_different(store: Store, latest: Run) -> str:
    def others(suite: str | None) -> list[PastRun]:
        return [past for past in runs.past_runs(store, suite) if past.run.id != latest.id]

    def is_alike(past: PastRun) -> bool:
        return (past.run.model == PASTED) == (latest.model == PASTED)

    every = others(latest.suite)
    own = list(filter(is_alike, every))
    if every and not own:
        what = tr("pasted answers are compared with a model's only if you name both runs.")
        raise UserError(what, f"csv-evals compare {every[0].run.id} {latest.id}", latest.suite)
    # A sheet's first run may be that of a copy, made to try a change.
    earlier = _distinct_runs(store, own or list(filter(is_alike, others(None))), latest)
    differing = (run for run in earlier if _differs(run, latest))
    found = next(differing, None)
    if found is None:
        if own:
            return own[0].run.id
        fix = tr("Run it again after a change, or name two runs: csv-evals compare OLD NEW")
        raise UserError(tr("has only one run, so there is nothing to compare."), fix, latest.suite)
    # A try at a few rows must not stand in for the whole run before it.
    while _ids(latest) - _ids(found):
        wider = next(differing, None)
        if wider is None or not _ids(wider) > _ids(found):
            break
        found = wider
    return found.id


def _distinct_runs(store: Store, candidates: Sequence[PastRun], latest: Run) -> Iterator[Run]:
    """Load the candidates, but for those that only repeat a later one."""
    seen = set()
    for past in candidates:
        run = past.run
        kind = (past.summary.answers, run.prompt.version, run.model, str(run.params), run.judge)
        if kind not in seen and run.id != latest.id and (whole := runs.load_run(store, run.id)):
            yield whole
        seen.add(kind)


def _differs(old: Run, new: Run) -> bool:
    """Whether the set-up or the answer to a shared case differs. An outage does not count."""
    pairs = [(each.earlier, each) for each in against_run(new, old).results if each.earlier]
    answered = [(was, now) for was, now in pairs if was.shown.answer_fingerprint]
    for was, now in answered:
        if was.case.fingerprint != now.case.fingerprint:
            return True
        if {a.answer_fingerprint for a in was.attempts} != {
            a.answer_fingerprint for a in now.attempts
        }:
            return True
    return bool(answered and differences(old, served_versions(old), new, served_versions(new)))


def _ids(run: Run) -> set[str]:
    return {result.case.id for result in run.results}
