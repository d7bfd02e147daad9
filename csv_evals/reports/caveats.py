"""What a run's results leave unchecked, as sentences."""

from collections.abc import Sequence

from csv_evals.checks import read_criteria
from csv_evals.display import listed, shorten
from csv_evals.errors import UserError
from csv_evals.history.compare import Comparison, counted
from csv_evals.language import tr, tr_n
from csv_evals.records import CaseResult, Result, Run


def warnings(run: Run, rivals: Sequence[Run], comparison: Comparison | None) -> list[str]:
    """Those that bear on this verdict."""
    results = counted(run)
    lines = [
        tr("This cannot pass while verdicts may be unread: {why}", why=why) for why in run.unread
    ]
    for rival in rivals:
        if errors := [each for each in rival.results if each.result is Result.ERROR]:
            lines.append(
                tr_n(
                    "{version} is ERROR in {n:,} case: {reason}",
                    "{version} is ERROR in {n:,} cases: {reason}",
                    len(errors),
                    version=rival.version or rival.model,
                    reason=shorten(errors[0].reason, 200),
                )
            )
    if skipped := sum(map(_skipped_the_judge, results)):
        lines.append(
            tr_n(
                "Judge criteria were skipped in {n:,} case.",
                "Judge criteria were skipped in {n:,} cases.",
                skipped,
            )
        )
    if comparison and comparison.not_judged:
        ids = listed(comparison.not_judged)
        lines.append(tr("Regressed when last judged, and not judged in this run: {ids}.", ids=ids))
    if ids := listed(each.case.id for each in results if each.shown.unclear_verdict):
        lines.append(tr("human_verdict is neither pass nor fail in: {ids}.", ids=ids))
    if drafts := len(run.results) - len(results):
        lines.append(
            tr_n(
                "Left out of every figure until accepted: {n:,} draft.",
                "Left out of every figure until accepted: {n:,} drafts.",
                drafts,
            )
        )
    return lines


def reminders(run: Run) -> list[str]:
    """Those that would be the same after every run, and so stay out of the terminal."""
    passed, lines = [each for each in counted(run) if each.result is Result.PASS], []
    if not run.judge and (bans := _bare_bans(passed)):
        lines.append(
            tr("With no judge, these bans were searched for as words only: {bans}.", bans=bans)
        )
    if waiting := [
        each.case.id for each in passed if each.case.manual_note and not _reviewed(each)
    ]:
        lines.append(
            tr_n(
                "Nobody has answered the manual_note of {n:,} passed row: {ids}.",
                "Nobody has answered the manual_note of {n:,} passed rows: {ids}.",
                len(waiting),
                ids=listed(waiting),
            )
        )
    return lines


def _reviewed(result: CaseResult) -> bool:
    return any(attempt.human_result for attempt in result.attempts)


def _skipped_the_judge(result: CaseResult) -> bool:
    if "judge" not in dict(result.case.criteria):
        return False
    shown = result.shown
    graded = bool(shown.outcomes) or (shown.machine_result is Result.REVIEW and bool(shown.answer))
    return graded and all(outcome.column != "judge" for outcome in shown.outcomes)


def _bare_bans(passed: list[CaseResult]) -> str:
    bans: dict[str, None] = {}
    for column, cell in dict.fromkeys(cell for each in passed for cell in each.case.criteria):
        try:
            criteria = read_criteria(column, cell) if column == "must_not_have" else ()
        except UserError:
            continue  # a results file may have been edited since its run
        bans |= {shorten(each.text): None for each in criteria if each.bare_words}
    return listed(bans)
