"""A report, written to a file."""

import re
from pathlib import Path

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.reports import Report
from csv_evals.results.paths import source_of
from csv_evals.run.past import store_of_run, trend
from csv_evals.sheets.files import write_atomically

# How Markdown, JUnit XML and a page of ours begin, in this release and earlier ones.
OUR_REPORT = re.compile(
    rb'\A## (PASSED|FAILED|UNDECIDED|INTERRUPTED): |<testsuites [^>]*name="csv-evals"'
    + "| · csv-evals</title>".encode()
)


def check_html_path(path: str | Path) -> None:
    """A slip of the hand must not put a page in place of a sheet or a prompt."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise UserError(tr("is not a name for a page."), tr("End the name with .html."), str(path))


def check_extras(junit: str | None, html: str | None) -> None:
    """The files that `--junit` and `--html` ask for, before anything is spent."""
    if junit and Path(junit).suffix.lower() != ".xml":
        raise UserError(tr("is not a name for JUnit XML."), tr("End the name with .xml."), junit)
    if html:
        check_html_path(html)
    for name in filter(None, (junit, html)):
        _check_replaceable(Path(name))


def write_extras(report: Report, junit: str | None, html: str | None) -> None:
    check_extras(junit, html)
    for name in filter(None, (junit, html)):
        write_report(report, name)


def _check_replaceable(path: Path) -> None:
    """A report replaces only an earlier report."""
    try:
        with path.open("rb") as file:
            start = file.read(4096)
    except OSError:
        return  # it is not there, or writing it will fail and say why
    if start.strip() and not OUR_REPORT.search(start):
        fix = tr("Give the report another name, or delete that file.")
        raise UserError(tr("is not a report of csv-evals, and would be lost."), fix, str(path))


def write_report(report: Report, out: str | None = None) -> Path:
    """A page, Markdown or JUnit XML, by the name's ending; by default, a page beside the sheet."""
    path = Path(out) if out else _beside_sheet(report)
    text = _render(report, path)
    _check_replaceable(path)
    try:
        write_atomically(path, text.encode())
    except OSError as error:
        what = tr("cannot be written ({why}).", why=error.strerror)
        raise UserError(what, tr("Name another file."), str(path)) from None
    return path


def _render(report: Report, path: Path) -> str:
    if path.suffix.lower() == ".md":
        from csv_evals.reports.markdown import render_markdown

        if path.name.lower().endswith(".prompt.md"):  # a run would take it for the prompt
            fix = tr("Give the report another name.")
            raise UserError(tr("is a prompt's file."), fix, str(path))
        return render_markdown(report)
    if path.suffix.lower() == ".xml":
        from csv_evals.reports.junit import render_junit

        return render_junit(report)
    from csv_evals.reports.html import render_html

    check_html_path(path)
    return render_html(report, trend(report.run.suite, store_of_run(report.run)))


def _beside_sheet(report: Report) -> Path:
    sheet = Path(report.run.source or report.saved_to)
    return source_of(sheet if sheet.is_file() else Path("sheet")).with_suffix(".report.html")
