"""Writing a stored run to the sheet and the report files. A failure here loses no answer."""

from dataclasses import replace
from typing import Any

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.reports import Report
from csv_evals.reports.versions import versions_tab
from csv_evals.results.write import rescue, write_results
from csv_evals.run.plan import Plan
from csv_evals.run.report_file import write_extras
from csv_evals.sheets import FileLocked, Sheet
from csv_evals.store import Store


def deliver(plan: Plan, store: Store, report: Report, is_stored: bool = True) -> Report:
    if not plan.suite.results.in_memory:
        report = _fill_sheet(plan, store, report, is_stored)
    try:
        write_extras(report, plan.settings.junit, plan.settings.html)
    except UserError as error:
        return _with_notices(report, str(error), write_failed=True)
    return report


def _fill_sheet(plan: Plan, store: Store, report: Report, is_stored: bool) -> Report:
    sheet = plan.suite.results
    try:
        notices = write_results(plan.suite, store, report.run, report.rivals)
    except (OSError, UserError) as error:
        return _rescue(plan, store, report, error, is_stored)
    # A copy is made afresh from the source, and so keeps no earlier tab.
    had_versions = not plan.suite.copy and any(r.run and r.run.rivals for r in plan.rows.filled)
    notices += write_versions_tab(sheet, report, had_versions)
    try:
        if sheet.has_summary:
            sheet.log_run(_summary(report))
    except UserError as error:
        notices.append(tr("The summary tab was not updated. {error}", error=error))
    return _with_notices(report, *notices, saved_to=sheet.name)


def write_versions_tab(sheet: Sheet, report: Report, had_versions: bool = False) -> list[str]:
    """Returns notices."""
    try:
        if (report.rivals or had_versions) and sheet.has_tabs:
            sheet.write_tab(tr("versions"), versions_tab(report))
    except (OSError, UserError) as error:
        return [tr("The versions tab was not updated. {error}", error=error)]
    return []


def _rescue(
    plan: Plan, store: Store, report: Report, error: OSError | UserError, is_stored: bool
) -> Report:
    why = f"{error.what} {error.fix}" if isinstance(error, UserError) else error.strerror or error
    if isinstance(error, FileLocked):
        why = tr("it is open in another program")
    failure = tr(
        "{sheet} could not be written: {why}.",
        sheet=plan.suite.results.name,
        why=str(why).rstrip(". "),
    )
    try:
        path = rescue(plan.suite, store, report.run, report.rivals, plan.rows)
    except (OSError, UserError):
        rest = tr("Answers that the store could not keep either will be paid for again.")
        if is_stored:
            rest = tr("The run is in the store, and `csv-evals report` shows it.")
        return _with_notices(report, f"{failure} {rest}", write_failed=True)
    # A file that Excel holds open is an everyday event, and its results are right beside it.
    is_held = isinstance(error, FileLocked | PermissionError) and plan.suite.results.path
    notice = tr("{failure} The results were saved as {path}.", failure=failure, path=path)
    return _with_notices(report, notice, saved_to=str(path), write_failed=not is_held)


def _with_notices(report: Report, *notices: str, **changes: Any) -> Report:
    return replace(report, notices=[*notices, *report.notices], **changes)


def _summary(report: Report) -> dict[str, str]:
    run, rate, cost = report.run, report.pass_rate.value, report.cost_usd
    return {
        "Date (UTC)": f"{run.started:%Y-%m-%d %H:%M}",
        "Verdict": report.verdict,
        **{result: str(cases) for result, cases in report.counts.items()},
        "Pass rate": "" if rate is None else f"{rate:.0%}",
        "Regressed": str(len(report.regressed_ids)),
        "Fixed": str(len(report.fixed)),
        "Cost (USD)": "unknown" if cost is None else f"{cost:.4f}",
        "Model": run.model,
        "Judge": run.judge,
        "Prompt": run.prompt.version,
        "Run": run.id,
    }
