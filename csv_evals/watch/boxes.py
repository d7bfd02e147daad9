"""Watching a Google Sheet: a ticked box starts its job, and the status cell tells how it went."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from csv_evals.display import listed
from csv_evals.errors import UserError, raise_all
from csv_evals.language import grouped, tr, translatable
from csv_evals.llm import check_ready
from csv_evals.records import Result
from csv_evals.reports import Report
from csv_evals.reports.figures import dollars
from csv_evals.results.suite import open_suite
from csv_evals.run.run import Progress
from csv_evals.settings import load_settings
from csv_evals.sheets import Sheet
from csv_evals.sheets.google import GoogleSheet
from csv_evals.sheets.google.controls import RUN, Control, Controls
from csv_evals.watch.base import JobResult, Watch, as_problem
from csv_evals.watch.limits import Limits, models_in
from csv_evals.watch.weekly import WeeklyJobs

PROGRESS_SECONDS = 5.0


class BoxWatch(Watch, Progress):
    seconds = 4.0  # a quarter of the quota of reads
    hint = translatable("Tick Run, or another box, in its settings tab.")
    sheet: GoogleSheet

    def __init__(self, sheet: Sheet, options: Mapping[str, Any], limits: Limits) -> None:
        sheet.check_writable()  # with no credentials, it says how to sign in
        super().__init__(sheet, options, limits)
        # Later, only the sheet's readers would see these, and they cannot mend them.
        local = load_settings(None, self.options)
        self.limits.check_prices(models := [*self.limits.allowed, *models_in(local)], local)
        raise_all(check_ready(models, local))
        with suppress(UserError):  # a run reports it
            open_suite(sheet, self.options)  # it settles the language
        self.controls = Controls(self.sheet.book)
        self._status, self._shown = tr("Ready. Tick Run to start."), ""
        self._show()
        self.controls.add_missing()

    def poll(self) -> JobResult | None:
        self._show()  # the last status, if the network was down when it was due
        if not (box := self.controls.take_tick()):
            return None
        self._status, over = tr("Starting…"), threading.Event()
        reporter = threading.Thread(target=self._keep_showing, args=(over,), daemon=True)
        reporter.start()
        try:
            outcome = self._do(box)
            self._status = _dated(outcome if isinstance(outcome, str) else _status(outcome))
            return outcome
        except Exception as error:
            failure = tr("{box} did not work.", box=box.label)
            self._status = _dated(f"{failure}\n{as_problem(error)}")
            raise
        finally:
            over.set()
            reporter.join()
            with suppress(UserError):
                self._show()

    def _do(self, box: Control) -> JobResult:
        self.sheet.forget()
        if box is RUN:
            return self._run(self._plan(self.sheet), self)
        self.jobs += 1
        jobs = WeeklyJobs(self.sheet, self.controls.notes_tab, self.options, self.limits, self)
        return jobs.do(box)

    def advance(self, done: int, total: int) -> None:
        self._status = tr("Running: {done:,} of {total:,} cases done.", done=done, total=total)

    def tell(self, news: str) -> None:
        self._status = tr("Running. {news}", news=news)

    def close(self) -> None:
        status = _dated(tr("csv-evals watch was stopped, so the boxes do nothing."))
        with suppress(UserError):
            self.controls.show(status, tries=1)

    def _keep_showing(self, over: threading.Event) -> None:
        while True:
            with suppress(UserError):
                self._show()
            if over.wait(PROGRESS_SECONDS):
                return

    def _show(self) -> None:
        if (status := self._status) != self._shown:
            self.controls.show(status)
            self._shown = status


def _dated(status: str) -> str:
    return f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}. {status}"


def _next_step(report: Report) -> str:
    """In the sheet's own terms: its readers have no terminal."""
    if report.stopped:
        return ""
    waiting = [each.shown for each in report.results if each.result is Result.REVIEW]
    if report.counts["ERROR"]:
        return tr("Mend what `reason` says in the ERROR rows, and tick Run again.")
    if any(not attempt.output for attempt in waiting):
        return tr("Some rows have no answer: type a model beside `model`, or paste the answers.")
    if any(attempt.outcomes for attempt in waiting) and not report.run.judge:
        return tr("To decide the REVIEW rows, type a model beside `judge`.")
    return tr("Decide the REVIEW rows: type pass or fail in human_verdict.") if waiting else ""


def _status(report: Report) -> str:
    run = report.run
    counts = ", ".join(
        f"{grouped(number)} {name}" for name, number in report.counts.items() if number
    )
    lines = [f"{report.verdict}: {counts}.", report.stopped and tr(report.stopped)]
    if report.rivals:
        rates = (
            f"{name}: {grouped(each.counts['PASS'])} PASS"
            for name, each in report.by_version.items()
        )
        lines.append(tr("Compared in the versions tab: {results}.", results="; ".join(rates)))
    if report.regressed_ids:
        lines.append(tr("Regressed: {cases}.", cases=listed(report.regressed_ids)))
    lines.append(_next_step(report))
    if run.judge:
        lines.append(tr("Answers: {model}, judged by {judge}.", model=run.model, judge=run.judge))
    else:
        lines.append(tr("Answers: {model}.", model=run.model))
    lines.append(tr("Cost: {amount}.", amount=dollars(report.cost_usd)))
    return "\n".join(filter(None, lines + report.notices))
