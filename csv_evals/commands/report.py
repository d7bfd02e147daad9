from typing import Annotated

from csv_evals.commands import options as o
from csv_evals.commands.options import option
from csv_evals.commands.output import make_console
from csv_evals.display import plain
from csv_evals.language import tr


def command(
    run: o.RunName = None,
    out: Annotated[
        str | None,
        option(
            meta="FILE",
            help="Where to write: .html, .md, or .xml for JUnit. Default: cases.report.html for"
            " cases.csv.",
        ),
    ] = None,
) -> None:
    """Write a run's report as one page that opens offline."""
    from csv_evals.run.past import load_report
    from csv_evals.run.report_file import write_report

    report = load_report(run)
    path = write_report(report, out)
    make_console().print(
        plain(tr("The report of run {id} is in {path}", id=report.run.id, path=path))
    )
