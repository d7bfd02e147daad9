"""A finished run, with all that is worked out from it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from csv_evals.display import listed
from csv_evals.history.compare import Comparison, comparison_of, counted
from csv_evals.history.gates import (
    METRICS,
    GateResult,
    Rate,
    apply_gates,
    measure,
    measure_versions,
)
from csv_evals.language import tr
from csv_evals.records import INTERRUPTED, CaseResult, Result, Run
from csv_evals.reports import figures
from csv_evals.reports.caveats import reminders, warnings
from csv_evals.reports.figures import Cost, Latency, Variant
from csv_evals.reports.labels import Confusion, confusion
from csv_evals.results.cells import result_cells, version_cells
from csv_evals.results.rows import Row
from csv_evals.sheets.columns import BASELINE_COLUMNS

if TYPE_CHECKING:
    import pandas

VERDICTS = {0: "PASSED", 1: "FAILED", 3: "UNDECIDED", 130: "INTERRUPTED"}


@dataclass(frozen=True, repr=False)
class Report:
    """What `csv_evals.run` returns. Drafts count in no figure but cost and latency."""

    run: Run
    rivals: tuple[Run, ...] = ()  # the versions that ran before this one, the baseline first
    notices: list[str] = field(default_factory=list)  # things to know that change no result
    saved_to: str = ""  # empty if nothing was written
    write_failed: bool = False
    calibration: str = ""  # whether this judge has been measured against people, as a sentence
    rows: Mapping[str, Row] = field(default_factory=dict)  # the sheet's, by case id

    def __repr__(self) -> str:
        return f"<Report {self.run.id}: {self.counts}>"

    @cached_property
    def comparison(self) -> Comparison | None:
        """None if there is no baseline, as on a suite's first run."""
        return comparison_of(self.run)

    @property
    def versions(self) -> tuple[Run, ...]:
        """The runs that stand side by side, the baseline first. Empty if this one is alone."""
        return (*self.rivals, self.run) if self.rivals else ()

    @property
    def rival(self) -> Run | None:
        """The first of several versions."""
        return self.rivals[0] if self.rivals else None

    @cached_property
    def by_version(self) -> dict[str, "Report"]:
        """Each version's own figures, by its name. The first is compared only on request."""
        runs = list(self.versions or [self.run])
        if not any(runs[0] is run for run in self._compared):
            results = tuple(replace(each, vs_baseline="") for each in runs[0].results)
            runs[0] = replace(runs[0], baseline=None, results=results)
        names = [run.version for run in runs]
        if self.rivals and not (self._ran_together and all(names)):
            names = [tr("old"), tr("new")]
        return dict(zip(names, map(Report, runs), strict=True))

    @property
    def _ran_together(self) -> bool:
        """Whether the versions ran together. `compare` joins two that did not."""
        return bool(self.run.baseline and self.run.baseline.basis == "rival")

    @property
    def _compared(self) -> tuple[Run, ...]:
        """Those whose regressions count: the first only if `--baseline` named a run for it."""
        named = self.rival and self.rival.baseline and self.rival.baseline.basis == "run"
        return self.versions if named and self._ran_together else (*self.rivals[1:], self.run)

    @cached_property
    def regressions(self) -> dict[str, list[CaseResult]]:
        """By the name of each version that has any. `regressed` has only the last version's."""
        return {name: each.regressed for name, each in self.by_version.items() if each.regressed}

    @cached_property
    def regressed_ids(self) -> list[str]:
        """The cases that regressed in any version."""
        return list(dict.fromkeys(r.case.id for each in self.regressions.values() for r in each))

    @cached_property
    def results(self) -> list[CaseResult]:
        """Without drafts."""
        return counted(self.run)

    @cached_property
    def not_passed(self) -> list[CaseResult]:
        return [each for each in self.results if each.result != "PASS"]

    @cached_property
    def counts(self) -> dict[str, int]:
        found = Counter(each.result for each in self.not_passed)
        found[Result.PASS] = len(self.results) - len(self.not_passed)
        return {name: found[Result(name)] for name in ("PASS", "FAIL", "REVIEW", "ERROR")}

    @cached_property
    def metrics(self) -> dict[str, float | None]:
        """None where there is no data."""

        def value(name: str) -> float | None:
            if name == "regression_count":
                return measure_versions(name, self._compared)[0].value
            return measure(name, self.results, self.run).value

        return {name: value(name) for name in METRICS}

    @cached_property
    def confusion(self) -> Confusion | None:
        """None unless the expected answers are a few labels."""
        return confusion(self.run.results)

    @cached_property
    def pass_rate(self) -> Rate:
        return figures.rate_of_counts(self.counts)

    @cached_property
    def by_layer(self) -> dict[str, Rate]:
        return figures.rates_by(self.results, lambda each: [each.case.layer])

    @cached_property
    def by_tag(self) -> dict[str, Rate]:
        return figures.rates_by(self.results, lambda each: each.case.tags)

    @cached_property
    def by_criterion(self) -> dict[str, Rate]:
        return figures.rates_by_criterion(self.results)

    @cached_property
    def variants(self) -> list[Variant]:
        return figures.variants_of(self.results)

    @cached_property
    def unstable(self) -> list[CaseResult]:
        return [each for each in self.results if each.attempts[1:] and figures.is_unstable(each)]

    @cached_property
    def regressed(self) -> list[CaseResult]:
        return [each for each in self.results if each.vs_baseline == "REGRESSED"]

    @cached_property
    def fixed(self) -> list[CaseResult]:
        return [each for each in self.results if each.vs_baseline == "FIXED"]

    @cached_property
    def cost(self) -> Cost:
        """What the command paid: for every version, if it ran several."""
        runs = (*self.rivals, self.run) if self._ran_together else (self.run,)
        return figures.cost_of([result for run in runs for result in run.results])

    @property
    def cost_usd(self) -> float | None:
        return self.cost.total

    @property
    def full_cost(self) -> float | None:
        """What this version's answers and their judging cost, even where they were reused."""
        return measure("cost_usd", self.results, self.run).value

    @cached_property
    def latency(self) -> Latency | None:
        return figures.latency_of(self.run.results)

    @cached_property
    def gates(self) -> tuple[GateResult, ...]:
        return apply_gates((*self.rivals[1:], self.run), self._compared)

    @property
    def stopped(self) -> str:
        """Why a version ended early, if one did."""
        runs = (self.run, *self.rivals) if self._ran_together else (self.run,)
        return next((run.stopped for run in runs if run.stopped), "")

    @property
    def exit_code(self) -> int:
        states = {gate.state for gate in self.gates}
        if self.stopped == INTERRUPTED:
            return 130
        if "failed" in states:
            return 1
        is_open = "open" in states or self.write_failed or self.stopped or self.run.unread
        return 3 if is_open else 0

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def verdict(self) -> str:
        return VERDICTS[self.exit_code]

    @cached_property
    def caveats(self) -> list[str]:
        """What the last version's results do not tell, as sentences."""
        elsewhere = [
            tr("Regressed in {version}: {ids}.", version=name, ids=listed(r.case.id for r in each))
            for name, each in self.regressions.items()
            if self.by_version[name].run is not self.run
        ]
        return elsewhere + self.warnings + reminders(self.run)

    @cached_property
    def warnings(self) -> list[str]:
        """The caveats that bear on the verdict."""
        return warnings(self.run, self.rivals, self.comparison)

    def to_json(self) -> dict[str, Any]:
        def rate(found: Rate) -> dict[str, Any]:
            figure = {"pass_rate": found.value, "interval": found.interval}
            return {"passed": found.passed, "total": found.total, **figure}

        whole: dict[str, Any] = msgspec.to_builtins(
            {
                "run_id": self.run.id,
                "passed": self.passed,
                "counts": self.counts,
                "metrics": self.metrics,
                "pass_rate_interval": self.pass_rate.interval,
                "by_layer": {name: rate(found) for name, found in self.by_layer.items()},
                "by_tag": {name: rate(found) for name, found in self.by_tag.items()},
                "variants": [
                    msgspec.structs.asdict(arm) | {"rate": rate(arm.rate)} for arm in self.variants
                ],
                "unstable": [each.case.id for each in self.unstable],
                "gates": self.gates,
                "comparison": self.comparison.to_json() if self.comparison else None,
                "versions": [each._as_version(name) for name, each in self.by_version.items()],
                "labels": self.confusion,
                "calibration": self.calibration or None,
                "cost_usd": self.cost_usd,
                "cost": self.cost,
                "latency": self.latency,
                "stopped": self.stopped or None,
                "notices": self.notices + self.caveats,
                "results": self.saved_to,
            }
        )
        return whole

    def _as_version(self, name: str) -> dict[str, Any]:
        prompt = self.run.prompt
        return {
            "name": name or None,
            "run_id": self.run.id,
            "model": self.run.model,
            "prompt": prompt.source or None,
            "prompt_version": prompt.version,
            "counts": self.counts,
            "metrics": self.metrics,
            "cost_usd": self.full_cost,
            "latency": self.latency,
            "regressed": [each.case.id for each in self.regressed],
            "fixed": [each.case.id for each in self.fixed],
            "labels": self.confusion,
        }

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each case: the person's own columns, then the runner's."""
        import pandas

        rivals = [{each.case.id: each for each in run.results} for run in self.rivals]
        rows = []
        for result in self.run.results:
            case_id = result.case.id
            row = _frame_row(
                result, rivals[0].get(case_id) if rivals else None, self.rows.get(case_id)
            )
            for run, by_id in zip(self.rivals[1:], rivals[1:], strict=True):
                row |= version_cells(run.version, by_id[case_id]) if case_id in by_id else {}
            rows.append(row)
        return pandas.DataFrame(rows)


def _frame_row(result: CaseResult, rival: CaseResult | None, row: Row | None) -> dict[str, Any]:
    case = result.case
    ours = {"case_id": case.id, "output": result.shown.output, **result_cells(result, rival)}
    ours = {name: cell for name, cell in ours.items() if rival or name not in BASELINE_COLUMNS}
    own = {"case_id": case.id, "input": case.input, **case.variables}
    if row:
        own = {header: row.table.at(row.number, n) for n, header in enumerate(row.table.header)}
        if row.pasted and result.asked:
            own["pasted_output"] = row.pasted
    cells: dict[str, Any] = dict(own)
    for name, cell in (ours | {"judge_score": result.shown.judge_score}).items():
        taken = name in case.variables  # a person's own `result` or `reason` column stays
        cells[f"eval_{name}" if taken else name] = cell
    return cells
