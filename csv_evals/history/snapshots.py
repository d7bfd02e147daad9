"""What a snapshot says of each criterion, and which snapshots are worth keeping."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

import msgspec
from msgspec.structs import replace

from csv_evals.records import (
    SEVERITY,
    Attempt,
    CaseResult,
    Grades,
    Result,
    Run,
    Snapshot,
    criterion_key,
    fingerprint,
    worst,
)

WHOLE = ""  # the key of the answer as a whole, which is what a person fails


class State(IntEnum):
    """Of one criterion, from best to worst."""

    MET = 0
    OVERRULED = 1  # it was found broken, and a person passed the answer all the same
    UNSURE = 2
    BROKEN = 3


STATES = {
    Result.PASS: State.MET,
    Result.FAIL: State.BROKEN,
    Result.REVIEW: State.UNSURE,
    Result.ERROR: State.UNSURE,
}


def blank_snapshot(run: Run) -> Snapshot:
    """What all of a run's snapshots share."""
    setup = fingerprint(msgspec.json.encode(run.params, order="sorted"), run.judge, length=4)
    return Snapshot(run.id, run.model, run.prompt.version, setup, run.rules, "", "", ())


def snapshot_of(result: CaseResult, blank: Snapshot) -> Snapshot:
    grades = tuple(map(_grades, result.attempts))
    return replace(
        blank,
        model=result.model or blank.model,
        prompt=result.prompt or blank.prompt,
        case_id=result.case.id,
        case=result.case.fingerprint,
        grades=tuple(dict.fromkeys(grades)) if grades[1:] else grades,
    )


def _grades(attempt: Attempt) -> Grades:
    met, broken, unsure, judged, overruled = [], [], [], [], []
    passing = Result.PASS
    for outcome in attempt.outcomes:
        key = criterion_key(outcome.column, outcome.criterion)
        if outcome.judged:
            judged.append(key)
        if outcome.result is passing:
            met.append(key)
            continue
        if outcome.result is Result.FAIL:
            broken.append(key)
        else:
            unsure.append(key)
        # Format 1 says only that a person passed the answer.
        if outcome.overruled or attempt.human_result is passing:
            overruled.append(key)
    return Grades(
        attempt.answer_fingerprint,
        attempt.machine_result,
        tuple(met),
        tuple(broken),
        tuple(unsure),
        tuple(judged),
        attempt.human_result,
        tuple(overruled),
    )


def states_of(snapshot: Snapshot, also: Iterable[str] = ()) -> dict[str, State]:
    """By criterion, its worst state over the attempts.

    An attempt that was not graded by criterion, such as an empty answer or an outage, gives its own
    result to every criterion, and to the keys in `also`.
    """
    states: dict[str, State] = {}
    ungraded = []
    for grades in snapshot.grades:
        own = dict.fromkeys(grades.met, State.MET)
        for key in grades.unsure:
            own[key] = State.MET if key in grades.overruled else State.UNSURE
        for key in grades.broken:
            own[key] = State.OVERRULED if key in grades.overruled else State.BROKEN
        if not own:
            passed = grades.human_result is Result.PASS
            ungraded.append(State.OVERRULED if passed else STATES[grades.machine_result])
        if states:
            own = {key: max(state, states.get(key, state)) for key, state in own.items()}
        states |= own
    if ungraded:
        states = {key: max(*ungraded, states.get(key, State.MET)) for key in (*states, *also)}
    states[WHOLE] = STATES[result_of(snapshot)]
    return states


def result_of(snapshot: Snapshot) -> Result:
    def result(grades: Grades) -> Result:
        if grades.human_result or not grades.overruled:
            return grades.human_result or grades.machine_result
        is_broken = any(key not in grades.overruled for key in grades.broken)
        return Result.FAIL if is_broken else Result.REVIEW

    if len(snapshot.grades) == 1:
        return result(snapshot.grades[0])
    return worst(map(result, snapshot.grades))


def answers_of(snapshot: Snapshot) -> set[str]:
    return {grades.answer for grades in snapshot.grades}


def deciding_answer(snapshot: Snapshot) -> str:
    grades = snapshot.grades
    if len(grades) > 1:
        return max(grades, key=lambda each: SEVERITY[each.machine_result]).answer
    return grades[0].answer if grades else ""


def is_repeat(old: Snapshot, new: Snapshot) -> bool:
    """Whether they differ only in their run. Keeping the older lets runs share stored records."""
    return replace(new, run_id=old.run_id) == old


def pruned(snapshots: Sequence[Snapshot]) -> tuple[Snapshot, ...]:
    """Only what a later run can need: where each criterion was last met, and last decided.

    Each model's latest stays too, so that a results file alone can tell the models apart.
    """
    kept = set({snapshot.model: place for place, snapshot in enumerate(snapshots)}.values())
    passes: dict[frozenset[str], int] = {}
    met: set[str] = set()
    decided: set[str] = set()
    for place in reversed(range(len(snapshots))):
        states = states_of(snapshots[place])
        good = {key for key, state in states.items() if state <= State.OVERRULED}
        known = {key for key, state in states.items() if state is not State.UNSURE}
        if not (good <= met and known <= decided):
            kept.add(place)
        met, decided = met | good, decided | known
        if WHOLE in good:
            passes.setdefault(frozenset(answers_of(snapshots[place])), place)
    # A person may yet fail the answers that passed last.
    passed = list(passes.values())
    return tuple(snapshots[place] for place in sorted({*kept, *passed[:2], *passed[-1:]}))


def assumed_baseline(result: CaseResult, now: Snapshot) -> tuple[Snapshot, ...]:
    """Infer the baseline of a result without one: from format 1, or too large for its cell."""
    now = replace(now, run_id="")
    if result.earlier:
        return (snapshot_of(result.earlier, now),)
    if result.vs_baseline == "NEW":
        return ()
    if result.vs_baseline == "EDITED":
        return (replace(now, case="", grades=()),)
    if result.vs_baseline == "FIXED":
        return (replace(now, grades=(Grades("", Result.FAIL),)),)
    if result.vs_baseline == "REGRESSED" or (result.passed_before and result.result != "PASS"):
        return (replace(now, grades=(Grades("", Result.PASS),)),)
    return (now,)
