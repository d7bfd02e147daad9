import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from csv_evals.commands import options as o
from csv_evals.commands.options import CASES, COST, RESULTS, option
from csv_evals.commands.output import make_console, print_json, progress_bar
from csv_evals.language import tr
from csv_evals.reports.terminal import print_report
from csv_evals.run.plan import make_plan
from csv_evals.run.run import run_plan


def command(
    sheet: o.SheetName,
    model: o.Models = None,
    prompt: o.Prompts = None,
    system: o.System = None,
    params: o.Params = None,
    judge: o.JudgeName = None,
    no_judge: o.NoJudge = False,
    allow_self_judge: o.SelfJudge = False,
    pasted: o.Pasted = False,
    tab: o.Tab = None,
    only: o.Only = None,
    layers: o.Layers = None,
    tags: o.Tags = None,
    stage: o.Stage = None,
    repeats: o.Repeats = None,
    criteria: o.Criteria = None,
    shard: Annotated[
        str | None,
        option(
            panel=CASES, meta="2/4", help="Run only the second of four parts; `merge` joins them."
        ),
    ] = None,
    gates: o.Gates = None,
    baseline: o.Baseline = None,
    max_cost: o.MaxCost = None,
    no_cache: o.NoCache = False,
    concurrency: Annotated[
        int | None,
        option(
            panel=COST,
            meta="N",
            help="At most N requests at once to each model. Default: as many as it keeps up with.",
        ),
    ] = None,
    batch: Annotated[
        bool,
        option(
            "--batch",
            panel=COST,
            help="Pay half at OpenAI and Anthropic, and wait up to two days.",
        ),
    ] = False,
    out: Annotated[
        str | None,
        option(
            panel=RESULTS,
            meta="FILE",
            help="Where to write: .csv, .xlsx or .json. Default: cases.results.csv for cases.csv.",
        ),
    ] = None,
    in_place: Annotated[
        bool,
        option("--in-place", panel=RESULTS, help="Fill in the sheet itself, and make no copy."),
    ] = False,
    junit: o.Junit = None,
    html: o.Html = None,
    lang: o.Lang = None,
    as_json: o.Json = False,
) -> None:
    """Answer and check every case, and hand the sheet back filled in.

    Example: csv-evals run cases.csv --model openai:gpt-6-luna --judge openai:gpt-6.2-sol
    With no model, the answers in the `output` column are checked.
    Exit code: 0 passed, 1 failed, 2 could not start, 3 undecided.
    """
    settings = o.as_settings(locals())
    with redirect_stdout(sys.stderr):  # an application may print as it is loaded
        plan = make_plan(sheet, settings)
    with progress_bar(tr("Running")) as progress:
        report = run_plan(plan, progress)
    print_report(report, make_console(as_json))
    if as_json:
        print_json(report.to_json())
    raise typer.Exit(report.exit_code)
