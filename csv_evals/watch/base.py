"""What every watch does: poll, run within its limits, and survive errors."""

import gc
import time
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from csv_evals.engine.targets import Application
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import INTERRUPTED
from csv_evals.reports import Report
from csv_evals.run.plan import Plan, make_plan
from csv_evals.run.run import Progress, run_plan
from csv_evals.settings import load_settings
from csv_evals.sheets import Sheet
from csv_evals.watch.limits import Limits

JobResult = Report | str  # a run's report, or what another job has to say


class Watch:
    seconds: float  # between polls
    hint: str  # what starts a run, for the person at the terminal
    source: Path | None = None

    def __init__(self, sheet: Sheet, options: Mapping[str, Any], limits: Limits) -> None:
        self.sheet, self.limits = sheet, limits
        self.options = {**options, "cache": "forever"}
        self.jobs = 0  # begun so far; the same fault in a new job is reported again

    def poll(self) -> JobResult | None:
        """Run a job, if one is asked for."""
        raise NotImplementedError

    def close(self) -> None:
        """Say in the sheet that nobody is watching it any more."""

    def outcomes(self) -> Generator[JobResult | UserError, None, None]:
        """Each job's outcome or failure, until Ctrl-C. A fault that lasts is given once."""
        last_fault = None
        with closing(self):
            while True:
                try:
                    outcome, last_fault = self.poll(), None
                except Exception as error:
                    problem = as_problem(error)
                    if (self.jobs, str(problem)) != last_fault:
                        last_fault = self.jobs, str(problem)
                        yield problem
                else:
                    if outcome:
                        yield outcome
                        if isinstance(outcome, Report) and outcome.run.stopped == INTERRUPTED:
                            return
                        del outcome
                        gc.collect()  # the command collects too seldom for a process of days
                time.sleep(self.seconds)

    def _plan(self, place: Any) -> Plan:
        self.jobs += 1
        plan = make_plan(place, self.options)
        local = load_settings(plan.suite.source, self.options)
        self.limits.check_choice(plan.settings, local)
        self.limits.check_prices(plan.models, local)
        return plan

    def _run(self, plan: Plan, progress: Progress) -> Report:
        applications = [each for each in plan.targets if isinstance(each, Application)]
        calls = sum(each.attempts(case) for each in applications for case in plan.cases)
        with self.limits.charging_calls(calls):
            # A sheet cannot set max_cost, so the plan's is the watcher's own.
            max_cost = self.limits.max_cost(plan.settings)
            plan.suite.settings = structs.replace(plan.settings, max_cost=max_cost)
            report = self.limits.spend(
                lambda: run_plan(plan, progress),
                cost=lambda done: (done.cost.answers or 0.0) + (done.cost.judge or 0.0),
            )
        if report.run.stopped not in ("", INTERRUPTED) and (limit := self.limits.used_up()):
            report = replace(report, run=structs.replace(report.run, stopped=str(limit)))
        report.notices.extend(self.limits.notices())
        return report


def as_problem(error: Exception) -> UserError:
    """A watch outlives even a fault of our own, or a full disk."""
    if isinstance(error, UserError):
        return error
    cause = f"{type(error).__name__}: {error}"
    return UserError(tr("the run broke: {cause}", cause=cause), tr("Try again."))
