"""The rules of human verdicts.

A fail belongs to the answer, whatever happens to the criteria. A pass covers the criteria that
the person saw. The latest verdict wins, and no note is lost.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import TypeVar

from msgspec.structs import replace

from csv_evals.checks import read_criteria
from csv_evals.display import shorten
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import (
    SEVERITY,
    Attempt,
    Case,
    CaseResult,
    Grades,
    Result,
    Review,
    Snapshot,
    criterion_key,
)
from csv_evals.sheets.values import read_yes_no
from csv_evals.suite.identity import Identity, owners, same_criteria, same_input

R = TypeVar("R", bound=Review)
Reviews = Sequence[Review]  # the oldest first


def subject_of(review: Review) -> Identity:
    return Identity(review.case_id, review.case, review.answer)


def by_case(reviews: Sequence[R], cases: Iterable[Identity]) -> dict[str, list[R]]:
    """Each case's reviews, under the id that it has now."""
    found: dict[str, list[R]] = {}
    if reviews:
        ids = owners(list(map(subject_of, reviews)), list(cases))
        for case_id, review in zip(ids, reviews, strict=True):
            if case_id is not None:
                found.setdefault(case_id, []).append(review)
    return found


def latest(reviews: Reviews, case: str, answer: str) -> Review | None:
    """The latest review of an answer. It may be a withdrawal."""
    about = (r for r in reversed(reviews) if r.answer == answer and same_input(r.case, case))
    return next(about, None) if answer else None


def criteria_of(case: Case) -> tuple[str, ...]:
    keys = []
    for cell in case.criteria:
        with suppress(UserError):
            filled = (each.filled(case) for each in read_criteria(*cell))
            keys += [criterion_key(each.column, each.text) for each in filled]
    return tuple(keys)


def revise(
    current: Review | None,
    subject: Identity,
    seen: Iterable[str],
    verdict: str | None,
    note: str | None,
    answer: str,
) -> Review:
    """The review that follows `current`. None leaves the verdict or the note as it is.

    `seen` are the keys of the criteria that the person had before them.
    """
    review = current or Review(subject.case, subject.answer)
    if verdict is not None:
        # A second pass adds to the criteria that the first one covers.
        both_pass = read_yes_no(review.verdict) and read_yes_no(verdict)
        criteria = tuple(dict.fromkeys((*(review.criteria if both_pass else ()), *seen)))
        review = replace(review, verdict=verdict.strip(), case=subject.case, criteria=criteria)
    return replace(
        review,
        note=review.note if note is None else note.strip(),
        case_id=subject.id,
        excerpt=shorten(answer),
        date=date.today().isoformat(),
        time=max(round(time.time(), 6), review.time + 0.001),  # clocks differ between machines
    )


def _decide(
    review: Review, case: str, machine: Result, unmet: Sequence[str]
) -> tuple[Result | None, tuple[str, ...]]:
    """The person's result, or None if they do not decide; and the criteria that they overrule."""
    passed = read_yes_no(review.verdict)
    if passed is None:
        return Result.REVIEW if review.verdict and machine is Result.PASS else None, ()
    if not passed:
        return Result.FAIL, ()
    saw_all = same_criteria(review.case, case)
    overruled = tuple(key for key in unmet if saw_all or key in review.criteria)
    return Result.PASS if len(overruled) == len(unmet) else None, overruled


def apply_reviews(result: CaseResult, reviews: Reviews) -> CaseResult:
    """Apply people's verdicts to the answers that they saw, the baseline's included."""
    if not reviews:
        return result
    case, earlier = result.case.fingerprint, result.earlier
    return replace(
        result,
        attempts=tuple(_reviewed(attempt, case, reviews) for attempt in result.attempts),
        baseline=review_snapshots(result.baseline, reviews),
        earlier=earlier and apply_reviews(earlier, reviews),
    )


def review_snapshots(snapshots: Iterable[Snapshot], reviews: Reviews) -> tuple[Snapshot, ...]:
    def reviewed(grades: Grades, case: str) -> Grades:
        if (review := latest(reviews, case, grades.answer)) is None:
            return grades
        unmet = grades.broken + grades.unsure
        result, overruled = _decide(review, case, grades.machine_result, unmet)
        return replace(grades, human_result=result, overruled=overruled)

    if not reviews:
        return tuple(snapshots)
    return tuple(replace(s, grades=tuple(reviewed(g, s.case) for g in s.grades)) for s in snapshots)


def _reviewed(attempt: Attempt, case: str, reviews: Reviews) -> Attempt:
    if (review := latest(reviews, case, attempt.answer_fingerprint)) is None:
        return attempt
    unmet = [each.key for each in attempt.outcomes if each.result is not Result.PASS]
    result, overruled = _decide(review, case, attempt.machine_result, unmet)
    outcomes = tuple(replace(each, overruled=each.key in overruled) for each in attempt.outcomes)
    is_unclear = bool(review.verdict) and read_yes_no(review.verdict) is None
    attempt = replace(attempt, outcomes=outcomes, human_result=result, unclear_verdict=is_unclear)
    return replace(attempt, human_reason=_reason(attempt, review))


def _reason(attempt: Attempt, review: Review) -> str:
    passed, machine = read_yes_no(review.verdict), attempt.machine_result
    if not review.verdict:
        return ""
    if passed is None:
        unclear = tr(
            'human_verdict "{verdict}" is neither pass nor fail', verdict=shorten(review.verdict)
        )
        return unclear if machine is Result.PASS else f"{attempt.machine_reason}; {unclear}"
    if attempt.human_result is None:
        left = (each for each in attempt.outcomes if not each.overruled)
        finding = max(left, key=lambda each: SEVERITY[each.result]).finding
        return tr(
            "{finding}; a person passed this answer before that criterion was added",
            finding=finding,
        )
    reason = tr("a person passed it") if passed else tr("a person failed it")
    if review.note:
        reason += f" ({shorten(review.note, 200)})"
    if attempt.human_result is not machine:
        return tr(
            "{reason}; this overrules {machine}: {found}",
            reason=reason,
            machine=machine,
            found=attempt.machine_reason,
        )
    if passed:
        return reason
    return tr("{first}; also {second}", first=reason, second=attempt.machine_reason)


def shown_review(reviews: Reviews, subject: Identity, result: CaseResult | None) -> Review | None:
    """The review to show in a row. A pass that misses a new criterion is not shown."""
    review = latest(reviews, subject.case, subject.answer)
    if review and result and read_yes_no(review.verdict):
        shown = _reviewed(result.shown, subject.case, [review])
        if shown.answer_fingerprint == subject.answer and shown.human_result is None:
            return None
    return review


def earlier_lines(reviews: Reviews, shown: Reviews, cells: Iterable[str]) -> str:
    """The `earlier_reviews` cell: what it held, reviews that no cell shows, and replaced notes."""
    lines = [line for cell in cells for line in cell.splitlines() if line.strip()]
    for place, review in enumerate(reviews):
        later = [each for each in reviews[place + 1 :] if each.answer == review.answer]
        if later and review.answer:
            is_kept = not any(review.note in each.note for each in later)
        else:
            is_kept = review not in shown and bool(review.verdict or review.note)
        if is_kept:
            lines.append(_line(review))
    in_cells = set(map(_line, shown))
    return "\n".join(line for line in dict.fromkeys(lines) if line not in in_cells)


def _line(review: Review) -> str:
    said = ": ".join(filter(None, (review.verdict, " ".join(review.note.splitlines()))))
    about = " " + tr('(on "{answer}")', answer=review.excerpt) if review.excerpt else ""
    return f"{review.date} {said}{about}".strip()
