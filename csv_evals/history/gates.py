"""Metrics, and the gates that a run must clear."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from math import fsum, inf
from typing import Literal

from msgspec.structs import replace

from csv_evals.errors import UserError, did_you_mean
from csv_evals.history.compare import Comparison, comparison_of, counted
from csv_evals.language import tr
from csv_evals.records import CaseResult, Record, Result, Run, total_cost
from csv_evals.sheets.values import LAYERS
from csv_evals.stats import mean, percentile, wilson

OPERATORS: dict[str, Callable[[float, float], bool]] = {
    **dict.fromkeys((">=", "≥"), operator.ge),
    **dict.fromkeys(("<=", "≤"), operator.le),
    **dict.fromkeys(("==", "="), operator.eq),
    ">": operator.gt,
    "<": operator.lt,
}
GATE = re.compile(rf"(\w+)(?:\[(.+)\])?\s*({'|'.join(OPERATORS)})\s*\$?(\d*[.,]?\d+)\s*(%?)s?")
RATES = ("pass_rate", *(f"{layer}_pass_rate" for layer in LAYERS))
SHARES = (*RATES, "complex_case_score")
METRICS = (*SHARES, "regression_count", "user_feedback_score")
GATED = (*METRICS, "cost_usd", "latency_p95")  # a report gives these two apart from its metrics
STATES = ("failed", "open", "holds")  # the worst first
DEFAULT_GATES = ("pass_rate >= 1",)


class Rate(Record, frozen=True):
    """Cases, never attempts. REVIEW and ERROR are in the total, and are not passes."""

    passed: int
    total: int
    undecided: int = 0

    @classmethod
    def of(cls, results: Iterable[Result]) -> "Rate":
        listed = list(results)
        passed = listed.count(Result.PASS)
        return cls(passed, len(listed), len(listed) - passed - listed.count(Result.FAIL))

    @property
    def value(self) -> float | None:
        return self.passed / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return wilson(self.passed, self.total)


class Measure(Record, frozen=True):
    value: float | None
    # The lowest and highest that it could be once REVIEW and ERROR rows are decided.
    bounds: tuple[float, float] | None = None


class Gate(Record, frozen=True):
    metric: str
    tag: str
    operator: str
    limit: float


class GateResult(Record, frozen=True):
    gate: str
    value: float | None
    state: Literal["holds", "failed", "open"]
    version: str = ""  # the one that fared worst, where several had to clear the gate

    def __str__(self) -> str:
        found = tr("no data")
        if self.value is not None and self.state == "open":
            found = tr("{value:g} so far", value=round(self.value, 4))
        elif self.value is not None:
            found = tr("it is {value:g}", value=round(self.value, 4))
        version = f"{self.version}: " if self.version else ""
        return f"{self.gate} ({version}{found})"


def feedback(results: Iterable[CaseResult]) -> list[float]:
    return [each.case.feedback for each in results if each.case.feedback is not None]


def measure(metric: str, results: Sequence[CaseResult], run: Run) -> Measure:
    if metric == "complex_case_score":
        return _judge_score([each for each in results if "complex" in each.case.tags], run)
    if metric == "user_feedback_score":
        return Measure(mean(feedback(results)))
    if metric == "regression_count":
        return _regressions(results, comparison_of(run))
    if metric == "cost_usd":
        return _cost(results)
    if metric == "latency_p95":
        return _latency(results)
    layer = metric.removesuffix("pass_rate").rstrip("_")
    rate = Rate.of([each.result for each in results if not layer or each.case.layer == layer])
    if rate.value is None:
        return Measure(None)
    return Measure(rate.value, (rate.value, (rate.passed + rate.undecided) / rate.total))


def _cost(results: Sequence[CaseResult]) -> Measure:
    """A reused call counts as it was first paid, or a second run would clear any gate."""
    attempts = [attempt for result in results for attempt in result.attempts]
    costs = [call.cost for each in attempts for call in (each.answer, *each.judge_calls) if call]
    known, whole = fsum(filter(None, costs)), total_cost(costs)
    has_gaps = whole is None or any(each.machine_result is Result.ERROR for each in attempts)
    return Measure(whole, (known, inf if has_gaps else known)) if results else Measure(None)


def _latency(results: Sequence[CaseResult]) -> Measure:
    """An answer that never came could have taken any time."""
    answers = [a.answer for result in results for a in result.attempts if a.answer]
    times = [each.latency for each in answers if not (each.error or each.pasted)]
    times, missing = times if any(times) else [], sum(bool(each.error) for each in answers)
    if not (times or missing):
        return Measure(None)
    low, high = (percentile([*times, *[time] * missing], 0.95) for time in (0.0, inf))
    return Measure(percentile(times, 0.95) if times else None, (low, high))


def measure_versions(metric: str, runs: Sequence[Run], tag: str = "") -> list[Measure]:
    """One for each run, but regressions are counted together: a case once, wherever it broke."""
    cases = [[each for each in counted(run) if not tag or tag in each.case.tags] for run in runs]
    if metric != "regression_count" or len(runs) == 1:
        pairs = zip(cases, runs, strict=True)
        return [measure(metric, results, run) for results, run in pairs]
    every = [each for results in cases for each in results]
    known = {each.case.id for each in every if each.vs_baseline == "REGRESSED"}
    possible = known | {each.case.id for each in every if each.doubt not in ("", "not judged")}
    return [Measure(len(known), (len(known), len(possible))) if every else Measure(None)]


def _regressions(results: Sequence[CaseResult], comparison: Comparison | None) -> Measure:
    """Not compared is not "no regression": with no baseline, any failing row may be one."""
    if not results:
        return Measure(None)
    known = [each.vs_baseline for each in results].count("REGRESSED")
    if comparison and comparison.compared:
        doubts = sum(each.doubt not in ("", "not judged") for each in results)
        return Measure(known, (known, known + doubts))
    if comparison and comparison.basis == "run" and not comparison.edited:
        return Measure(None)  # the baseline that was named is of some other sheet
    words = [each.result for each in results]
    failing = words.count(Result.FAIL) + words.count(Result.ERROR)
    return Measure(known if comparison else None, (0, failing))


def _judge_score(results: Sequence[CaseResult], run: Run) -> Measure:
    scores, unknown = [], 0
    for result in results:
        shown = result.shown
        if shown.judge_score is not None:
            scores.append(shown.judge_score)
        elif shown.judge_result or shown.result in (Result.REVIEW, Result.ERROR):
            unknown += 1
        elif run.judge and shown.machine_result is Result.FAIL and not shown.outcomes:
            scores.append(0.0)  # leaving an empty answer out would raise the mean
    if not (scores or unknown):
        return Measure(None)
    total, cases = sum(scores), len(scores) + unknown
    return Measure(mean(scores), (total / cases, (total + unknown) / cases))


def parse_gate(text: str) -> Gate:
    parts = GATE.fullmatch(text.strip())
    if not parts:
        fix = tr('Write it in quotes, as: "pass_rate >= 0.95"')
        raise UserError(tr('the gate "{text}" cannot be read.', text=text), fix)
    metric, tag, sign, number, percent = parts.groups("")
    if metric not in GATED:
        what = tr('there is no metric "{metric}".', metric=metric)
        raise UserError(what, did_you_mean(metric, GATED))
    limit = float(number.replace(",", ".")) / (100 if percent else 1)
    if metric in SHARES and limit > 1:
        fix = tr("Write a share from 0 to 1, or a percentage: 0.95 or 95%.")
        what = tr('in the gate "{text}", {metric} is never above 1.', text=text, metric=metric)
        raise UserError(what, fix)
    if percent and metric not in SHARES:
        what = tr('in the gate "{text}", {metric} is not a share.', text=text, metric=metric)
        raise UserError(what, tr("Leave the % out."))
    return Gate(metric, tag.strip().casefold(), sign, limit)


def apply_gates(runs: Sequence[Run], compared: Sequence[Run]) -> tuple[GateResult, ...]:
    """Each of `runs` must clear every gate. Regressions are counted over those of `compared`."""

    def apply(text: str) -> GateResult:
        gate = parse_gate(text)
        held = compared if gate.metric == "regression_count" else runs
        measures = measure_versions(gate.metric, held, gate.tag)
        found = [_apply(text, gate, each, runs[-1]) for each in measures]
        if len(found) > 1:
            found = [replace(f, version=run.version) for f, run in zip(found, held, strict=True)]
        return min(reversed(found), key=lambda each: STATES.index(each.state))

    return tuple(map(apply, runs[-1].gates or DEFAULT_GATES))


def _apply(text: str, gate: Gate, found: Measure, run: Run) -> GateResult:
    bounds = found.bounds or (None if found.value is None else (found.value, found.value))
    if bounds is None:
        # Another shard may have the cases.
        return GateResult(text, None, "holds" if run.shard else "failed")
    # A mean of 0.7 must not miss 0.7 by a float's last digit.
    low, high, limit = (round(each, 9) for each in (*bounds, gate.limit))
    # The value nearest the limit is tried too: `==` may hold between the bounds and at neither.
    holds = [OPERATORS[gate.operator](x, limit) for x in (low, high, min(max(limit, low), high))]
    if all(holds) and (found.value is not None or gate.metric == "regression_count"):
        return GateResult(text, found.value, "holds")
    return GateResult(text, found.value, "open" if any(holds) else "failed")
