"""A regression is a change in the answer, never a change in how answers are graded.

Where a criterion is broken now, and an earlier answer met it under older rules or with the judge
on or off, that earlier answer is graded again by today's rules. The same is done for a reworded
criterion, so that rewording cannot hide a regression.
"""

from contextlib import suppress

from msgspec.structs import replace

from csv_evals.checks import CheckError, Resources, case_criteria
from csv_evals.errors import UserError
from csv_evals.history.compare import FindResult
from csv_evals.history.snapshots import (
    WHOLE,
    State,
    answers_of,
    blank_snapshot,
    snapshot_of,
    states_of,
)
from csv_evals.records import (
    CaseResult,
    Grades,
    Outcome,
    Result,
    Run,
    Snapshot,
    criterion_key,
    worst,
)
from csv_evals.suite.identity import same_case, same_criteria, same_input
from csv_evals.suite.prompts import build_subject, used_columns


def regrade_baselines(run: Run, find_result: FindResult) -> Run:
    def regraded(result: CaseResult) -> CaseResult:
        if not result.baseline:
            return result
        if result.result is Result.PASS and all(s.rules == run.rules for s in result.baseline):
            return result
        snapshots = (_regraded(each, result, run, find_result) for each in result.baseline)
        return _with_reworded(replace(result, baseline=tuple(snapshots)), run, find_result)

    return replace(run, results=tuple(map(regraded, run.results)))


def _with_reworded(result: CaseResult, run: Run, find_result: FindResult) -> CaseResult:
    """Try each broken criterion that replaced a met one on the last answer from before that."""
    case, baseline = result.case.fingerprint, list(result.baseline)
    if all(same_criteria(each.case, case) for each in baseline):
        return result
    present = {outcome.key for attempt in result.attempts for outcome in attempt.outcomes}
    answers = {attempt.answer_fingerprint for attempt in result.attempts}
    for key, outcome in _failing(result).items():
        without = [place for place, each in enumerate(baseline) if key not in states_of(each)]
        if not without:
            continue
        old = baseline[without[-1]]
        # A key starts with the first letter of its column.
        replaced = any(
            each[0] == key[0] and each not in present and state is State.MET
            for each, state in states_of(old).items()
            if each != WHOLE
        )
        is_edited = same_input(old.case, case) and not same_criteria(old.case, case)
        if not (replaced and is_edited) or answers_of(old) == answers:
            continue
        texts, grades = _answer_texts(old, result, find_result), []
        for each in old.grades:
            found = _grade(outcome, each, texts, result, run, otherwise=Result.REVIEW)
            graded = _with_results(each, {key: found})
            grades.append(replace(graded, machine_result=each.machine_result))
        if not any(key in each.broken for each in grades):
            baseline[without[-1]] = replace(old, grades=tuple(grades))
    return replace(result, baseline=tuple(baseline))


def _failing(result: CaseResult) -> dict[str, Outcome]:
    outcomes = (outcome for attempt in result.attempts for outcome in attempt.outcomes)
    return {outcome.key: outcome for outcome in outcomes if outcome.result is Result.FAIL}


def _answer_texts(old: Snapshot, result: CaseResult, find_result: FindResult) -> dict[str, str]:
    """By fingerprint, those of a snapshot's answers that are still known in full."""
    known = (*result.attempts, *(each.attempts if (each := result.earlier) else ()))
    if not answers_of(old) <= {attempt.answer_fingerprint for attempt in known}:
        known += found.attempts if (found := find_result(old)) else ()
    return {a.answer_fingerprint: a.output for a in known if a.answer and not a.answer.whole}


def _regraded(old: Snapshot, result: CaseResult, run: Run, find_result: FindResult) -> Snapshot:
    case, other_rules = result.case.fingerprint, old.rules != run.rules
    if not same_input(old.case, case):
        return old
    if other_rules and same_case(old.case, case):
        now = snapshot_of(result, blank_snapshot(run))
        if answers_of(old) == answers_of(now) and all(each.outcomes for each in result.attempts):
            return replace(old, rules=run.rules, grades=_keeping_judged(old, now))
    failing = _failing(result)

    def doubtful(grades: Grades) -> list[Outcome]:
        return [
            outcome
            for key, outcome in failing.items()
            if outcome.column != "judge" and key not in grades.broken + grades.unsure
            # Newer rules may split a cell into other criteria.
            if key in grades.met or (other_rules and grades.met and same_case(old.case, case))
            if other_rules or outcome.judged != (key in grades.judged)
        ]

    if not any(map(doubtful, old.grades)):
        return old
    texts = _answer_texts(old, result, find_result)
    grades = (
        _with_results(each, {o.key: _grade(o, each, texts, result, run) for o in doubtful(each)})
        for each in old.grades
    )
    return replace(old, grades=tuple(grades))


def _keeping_judged(old: Snapshot, now: Snapshot) -> tuple[Grades, ...]:
    """Today's grades of the same answers, and what the judge said where it is not asked today.

    The judge sees the prompt, so what it said under another prompt stands too.
    """
    before = {grades.answer: grades for grades in old.grades}

    def merged(new: Grades) -> Grades:
        was = before[new.answer]
        decided = new.met + new.broken
        if old.prompt != now.prompt:
            decided = tuple(key for key in decided if key not in new.judged)
        judged = [key for key in was.judged if key not in decided and key not in was.unsure]
        results = {key: Result.PASS if key in was.met else Result.FAIL for key in judged}
        return _with_results(
            replace(new, judged=tuple(dict.fromkeys((*new.judged, *judged)))), results
        )

    return tuple(map(merged, now.grades))


def _grade(
    outcome: Outcome,
    old: Grades,
    texts: dict[str, str],
    result: CaseResult,
    run: Run,
    otherwise: Result = Result.PASS,
) -> Result:
    """Grade an earlier answer on a criterion that is broken now; `otherwise` if no rule can."""
    was_judged = outcome.key in old.judged
    if old.answer not in texts or outcome.column == "judge" or (was_judged and run.judge):
        return otherwise
    used = used_columns(run.prompt).union(run.columns)
    subject = build_subject(texts[old.answer], run.prompt, result.case, used, Resources())
    with suppress(UserError, CheckError):
        for criterion in case_criteria(result.case):
            if criterion_key(criterion.column, criterion.text) != outcome.key:
                continue
            if criterion.validate:  # it needs a database or the user's own code
                break
            finding = criterion.check(subject)
            if finding.found is None or (finding.is_open and outcome.judged):
                return Result.PASS if was_judged else Result.REVIEW
            return Result.FAIL if finding.found == criterion.banned else Result.PASS
    return otherwise


def _with_results(grades: Grades, results: dict[str, Result]) -> Grades:
    if not results:
        return grades
    every = dict.fromkeys(grades.met, Result.PASS) | dict.fromkeys(grades.broken, Result.FAIL)
    every |= dict.fromkeys(grades.unsure, Result.REVIEW) | results
    met, broken, unsure = (
        tuple(key for key, result in every.items() if result is wanted)
        for wanted in (Result.PASS, Result.FAIL, Result.REVIEW)
    )
    result = worst(every.values())
    return replace(grades, machine_result=result, met=met, broken=broken, unsure=unsure)
