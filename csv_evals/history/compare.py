"""Which cases changed since their baseline, criterion by criterion, and what else did."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from csv_evals.history.snapshots import (
    WHOLE,
    State,
    answers_of,
    assumed_baseline,
    blank_snapshot,
    snapshot_of,
    states_of,
)
from csv_evals.language import tr
from csv_evals.records import (
    CaseResult,
    Change,
    Doubt,
    Prompt,
    Record,
    Result,
    Run,
    Snapshot,
)
from csv_evals.stats import mcnemar
from csv_evals.suite.identity import same_criteria, same_input

JUDGE_KEY = "j"  # see `criterion_key`
DECIDED_STATES = (State.MET, State.OVERRULED, State.BROKEN)
Timeline = list[tuple[State, Snapshot]]  # one criterion's earlier states, the newest first
Side = Literal["old", "new", "both"]  # of a line, which of two prompts has it
FindResult = Callable[[Snapshot], CaseResult | None]


class Difference(Record, frozen=True):
    what: Literal["prompt", "model", "params", "judge"]
    old: str
    new: str

    @property
    def title(self) -> str:
        return {
            "prompt": tr("prompt"),
            "model": tr("model"),
            "params": tr("params"),
            "judge": tr("judge"),
        }[self.what]


class Comparison(Record, frozen=True):
    """The tuples hold case ids, in the sheet's order. Drafts are in none."""

    baseline: Run  # without its results; see `Baseline`, also for `basis`
    basis: str = "run"
    regressed: tuple[str, ...] = ()  # a criterion that was met is broken
    fixed: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()  # one that was met is REVIEW or ERROR; also the overruled
    overruled: tuple[str, ...] = ()  # one is broken, but a person overruled that finding before
    unknown: tuple[str, ...] = ()  # one that was REVIEW or ERROR is broken
    not_judged: tuple[str, ...] = ()  # regressed on judge criteria, which this run skipped
    compared: int = 0  # how many cases share a criterion with their baseline
    differences: tuple[Difference, ...] = ()
    earlier: dict[str, CaseResult] = {}  # of each regressed or fixed case

    @property
    def changed(self) -> list[str]:
        return [difference.what for difference in self.differences]

    @property
    def p_value(self) -> float:
        return mcnemar(len(self.regressed), len(self.fixed))

    @property
    def against(self) -> str:
        """Finishes "Compared with…"."""
        return {
            "history": tr("each case's own history"),
            "cells": tr("the baseline that each row was run against"),
            "pinned": tr("the pinned run {id}", id=self.baseline.id),
        }.get(self.basis, tr("run {id}", id=self.baseline.id))

    @property
    def sentence(self) -> str:
        if not (self.compared or self.regressed):
            return tr(
                "Nothing was compared: no case was there before with this input and criteria."
            )
        regressed, fixed = len(self.regressed), len(self.fixed)
        if not regressed and (self.undecided or self.unknown):
            said = tr("No case is known to have regressed, but some could not be compared.")
            return f"{said} {tr('Fixed: {n:,}.', n=fixed)}" if fixed else said
        if regressed or fixed:
            return tr(
                "{regressed:,} regressed and {fixed:,} fixed.", regressed=regressed, fixed=fixed
            )
        return tr("No case regressed, and none was fixed.")

    @property
    def warning(self) -> str:
        if len(self.differences) < 2:
            return ""
        *most, last = (each.title for each in self.differences)
        return tr(
            "More than one thing changed ({most} and {last}), so the cause of a difference"
            " is unknown.",
            most=", ".join(most),
            last=last,
        )

    def to_json(self) -> dict[str, Any]:
        changes = ("regressed", "fixed", "new", "edited", "removed")
        lists = (*changes, "undecided", "unknown", "changed")
        return {name: list(getattr(self, name)) for name in lists} | {
            "p_value": self.p_value,
            "baseline": self.baseline.id or None,
        }


class CaseChange(NamedTuple):
    """How one case differs from its baseline."""

    change: Change = ""
    doubt: Doubt = ""
    keys: tuple[str, ...] = ()  # of the criteria that it is about
    source: Snapshot | None = None  # that the case regressed or was fixed from
    passed_before: bool | None = None  # None if nothing could be compared


def compare_results(run: Run, find_result: FindResult) -> tuple[Run, list[Snapshot]]:
    """Compare each result with its baseline.

    Also returns the snapshots that cases regressed from or, if none did, were fixed from.
    """
    if run.baseline is None:
        return run, []
    blank, results = blank_snapshot(run), []
    sources: dict[Change, list[Snapshot]] = {"REGRESSED": [], "FIXED": []}
    for result in run.results:
        if result.case.draft:
            results.append(result)
            continue
        now, past = snapshot_of(result, blank), result.baseline
        found = _compare(now, past, result)
        earlier = None
        if found.source:
            sources[found.change].append(found.source)
            earlier = result.earlier
            if not earlier or earlier.shown.answer_fingerprint not in answers_of(found.source):
                earlier = find_result(found.source)
        results.append(
            replace(
                result,
                vs_baseline=found.change,
                passed_before=found.passed_before,
                earlier=earlier and replace(earlier, baseline=(), earlier=None),
                changed=found.keys,
                doubt=found.doubt,
            )
        )
    return replace(run, results=tuple(results)), sources["REGRESSED"] or sources["FIXED"]


def with_assumed_baselines(run: Run) -> Run:
    """Give a baseline to each result that was compared and no longer has one."""
    if run.baseline is None or all(result.baseline for result in run.results):
        return run
    blank = blank_snapshot(run)
    results = (
        replace(result, baseline=assumed_baseline(result, snapshot_of(result, blank)))
        if not result.baseline and (result.passed_before is not None or result.vs_baseline)
        else result
        for result in run.results
    )
    return replace(run, results=tuple(results))


def _compare(now: Snapshot, past: Sequence[Snapshot], result: CaseResult) -> CaseChange:
    if not past:
        return CaseChange("NEW")
    if not same_input(past[-1].case, now.case):
        return CaseChange("EDITED")
    if len(past) == 1 and past[0].grades == now.grades and past[0].case == now.case:
        return CaseChange(passed_before=result.result is Result.PASS)

    present = states_of(now, _keys_before(now, past, result))
    timelines = _timelines(now, past, present)
    passed = any(state is State.MET for state, _ in timelines[WHOLE])
    broke, doubts = _broken_and_in_doubt(now, present, timelines)
    if broke:
        return CaseChange("REGRESSED", "", tuple(broke), next(iter(broke.values())), passed)

    is_edited = not same_criteria(past[-1].case, now.case)
    shared = [key for key in present if key != WHOLE and key in timelines]
    change = CaseChange("EDITED" if is_edited else "")
    if shared or not is_edited:
        change = change._replace(passed_before=passed)
    if passed and not is_edited and present[WHOLE] is State.UNSURE:
        doubts["undecided"].append(WHOLE)
    for doubt, keys in doubts.items():
        if keys:
            return change._replace(doubt=doubt, keys=tuple(keys))
    if present[WHOLE] is State.MET and (source := _fixed_from(shared, timelines)):
        return CaseChange("FIXED", source=source, passed_before=passed)
    skipped = (key for key in timelines.keys() - present.keys() if key.startswith(JUDGE_KEY))
    if not is_edited and any(_is_still_regressed(timelines[key]) for key in skipped):
        return change._replace(doubt="not judged")
    return change


def _timelines(
    now: Snapshot, past: Sequence[Snapshot], present: Collection[str]
) -> dict[str, Timeline]:
    """By criterion. What a pinned snapshot has decided is its whole timeline."""
    timelines: dict[str, Timeline] = {}
    pinned: set[str] = set()
    for snapshot in reversed(past):
        also = present if same_criteria(snapshot.case, now.case) else ()
        for key, state in states_of(snapshot, also).items():
            if snapshot.pinned and state is not State.UNSURE:
                timelines[key] = [(state, snapshot)]
                pinned.add(key)
            elif key not in pinned:
                timelines.setdefault(key, []).append((state, snapshot))
    return timelines


def _broken_and_in_doubt(
    now: Snapshot, present: Mapping[str, State], timelines: Mapping[str, Timeline]
) -> tuple[dict[str, Snapshot], dict[Doubt, list[str]]]:
    """The criteria that broke, each with where it was last met; and those that are in doubt."""
    # The whole answer counts only if a person failed it, or it has no criteria to break.
    whole_counts = _failed_by_person(now) or present == {WHOLE: State.BROKEN}
    broke: dict[str, Snapshot] = {}
    doubts: dict[Doubt, list[str]] = {"overruled": [], "unknown": [], "undecided": []}
    for key, state in present.items():
        if (key == WHOLE and not whole_counts) or state <= State.OVERRULED:
            continue
        timeline = timelines.get(key, [])
        was, source = _last(timeline, (State.MET, State.OVERRULED))
        if source and state is State.UNSURE:
            doubts["undecided"].append(key)
        elif source and was is State.MET:
            broke[key] = source
        elif source:
            doubts["overruled"].append(key)
        elif state is State.BROKEN and _was_only_unsure(timeline, now):
            doubts["unknown"].append(key)
    return broke, doubts


def _keys_before(now: Snapshot, past: Sequence[Snapshot], result: CaseResult) -> list[str]:
    """The criteria that an empty answer breaks, and that an outage leaves unsure."""
    if all(attempt.outcomes for attempt in result.attempts):
        return []
    is_edited = not same_criteria(past[-1].case, now.case)
    if is_edited and result.shown.answer and result.shown.machine_result is Result.REVIEW:
        return []  # its criteria were deleted
    every = (list(states_of(snapshot).keys() - {WHOLE}) for snapshot in reversed(past))
    return sorted(next(filter(None, every), []))


def _last(timeline: Timeline, states: Sequence[State]) -> tuple[State | None, Snapshot | None]:
    return next((each for each in timeline if each[0] in states), (None, None))


def _was_only_unsure(timeline: Timeline, now: Snapshot) -> bool:
    """Whether it was always undecided, on other answers: deciding the same one is no change."""
    return bool(timeline) and all(
        state is State.UNSURE and answers_of(snapshot) != answers_of(now)
        for state, snapshot in timeline
    )


def _fixed_from(keys: Sequence[str], timelines: Mapping[str, Timeline]) -> Snapshot | None:
    """The snapshot in which a criterion was last broken, or a person last failed the answer."""
    for key in (*keys, WHOLE):
        state, snapshot = _last(timelines[key], DECIDED_STATES)
        if snapshot and state is State.BROKEN and (key != WHOLE or _failed_by_person(snapshot)):
            return snapshot
    return None


def _failed_by_person(snapshot: Snapshot) -> bool:
    return any(grades.human_result is Result.FAIL for grades in snapshot.grades)


def _is_still_regressed(timeline: Timeline) -> bool:
    is_broken = _last(timeline, DECIDED_STATES)[0] is State.BROKEN
    return is_broken and any(state is State.MET for state, _ in timeline)


def comparison_of(run: Run) -> Comparison | None:
    if run.baseline is None:
        return None
    results, old = counted(run), run.baseline.run

    def changed(change: Change) -> tuple[str, ...]:
        return tuple(each.case.id for each in results if each.vs_baseline == change)

    def in_doubt(*doubts: Doubt) -> tuple[str, ...]:
        return tuple(each.case.id for each in results if each.doubt in doubts)

    return Comparison(
        old,
        run.baseline.basis,
        regressed=changed("REGRESSED"),
        fixed=changed("FIXED"),
        new=changed("NEW"),
        edited=changed("EDITED"),
        removed=run.baseline.removed,
        undecided=in_doubt("undecided", "overruled"),
        overruled=in_doubt("overruled"),
        unknown=in_doubt("unknown"),
        not_judged=in_doubt("not judged"),
        compared=sum(each.passed_before is not None for each in results),
        differences=differences(old, run.baseline.served, run, served_versions(run)),
        earlier={each.case.id: each.earlier for each in results if each.earlier},
    )


def counted(run: Run) -> list[CaseResult]:
    """The results that figures are made of: all but drafts."""
    return [result for result in run.results if not result.case.draft]


def served_versions(run: Run) -> tuple[str, ...]:
    answers = (attempt.answer for result in run.results for attempt in result.attempts)
    return tuple(sorted({answer.model for answer in answers if answer and answer.model}))


def differences(
    old: Run, old_served: Sequence[str], new: Run, new_served: Sequence[str]
) -> tuple[Difference, ...]:
    def params(run: Run) -> str:
        pairs = sorted(run.params.items())
        shown = (f"{key}={msgspec.json.encode(v, order='sorted').decode()}" for key, v in pairs)
        return ", ".join(shown) or "none"

    models = [old.model, new.model]
    # A provider may put a new version behind an old name.
    if old.model == new.model and old_served and new_served and old_served != new_served:
        models = [f"{new.model} ({', '.join(served)})" for served in (old_served, new_served)]
    found = (
        Difference("prompt", old.prompt.version, new.prompt.version),
        Difference("model", *models),
        Difference("params", params(old), params(new)),
        Difference("judge", old.judge or "none", new.judge or "none"),
    )
    return tuple(each for each in found if each.old != each.new)


def prompt_text(prompt: Prompt) -> str:
    return f"[system]\n{prompt.system}\n\n[prompt]\n{prompt.text}" if prompt.system else prompt.text


def changed_passages(old: Prompt, new: Prompt) -> list[list[tuple[Side, str]]]:
    """Each passage's lines, with one line of context around them. Empty if a text is unknown."""
    if not all(prompt_text(prompt) or prompt.version == "none" for prompt in (old, new)):
        return []
    from difflib import SequenceMatcher

    before, after = prompt_text(old).splitlines(), prompt_text(new).splitlines()
    passages = []
    for steps in SequenceMatcher(None, before, after).get_grouped_opcodes(1):
        lines: list[tuple[Side, str]] = []
        for kind, old_start, old_end, new_start, new_end in steps:
            lines += [("both" if kind == "equal" else "old", x) for x in before[old_start:old_end]]
            if kind != "equal":
                lines += [("new", line) for line in after[new_start:new_end]]
        passages.append(lines)
    return passages
