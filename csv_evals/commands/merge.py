from typing import Annotated

import typer

from csv_evals.commands import options as o
from csv_evals.commands.options import option
from csv_evals.commands.output import make_console, print_json


def command(
    files: Annotated[
        list[str], typer.Argument(metavar="FILES", help="The results file of every part.")
    ],
    out: Annotated[str, option(meta="FILE", help="Where to write: .csv, .xlsx or .json.")],
    gates: Annotated[
        list[str] | None,
        option(
            "--gate", meta="TEST", help="What counts as success. Default: the parts' own gates."
        ),
    ] = None,
    baseline: o.Baseline = None,
    junit: o.Junit = None,
    html: o.Html = None,
    as_json: o.Json = False,
) -> None:
    """Join the parts of a run that was split with --shard.

    Example: csv-evals merge part1.csv part2.csv --out all.csv
    """
    from csv_evals.reports.terminal import print_report
    from csv_evals.run.merge import merge

    report = merge(files, out, gates=gates, baseline=baseline, junit=junit, html=html)
    print_report(report, make_console(as_json))
    if as_json:
        print_json(report.to_json())
    raise typer.Exit(report.exit_code)
