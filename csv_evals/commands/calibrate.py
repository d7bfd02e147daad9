from typing import Annotated

from csv_evals.commands import options as o
from csv_evals.commands.options import CASES, COST, MODELS, RESULTS, option
from csv_evals.commands.output import finish, make_console, progress_bar
from csv_evals.display import shorten
from csv_evals.improve import calibration_text as text
from csv_evals.improve.agreement import Calibration
from csv_evals.language import tr
from csv_evals.reports.lines import Lines

MOST_DISAGREEMENTS = 10


def command(
    sheet: o.SheetName,
    judges: Annotated[
        list[str] | None,
        option(
            "--judge",
            panel=MODELS,
            meta="MODEL",
            help="The judge to try. Repeat it to rank several. Default: the last run's.",
        ),
    ] = None,
    prompt: Annotated[
        str | None,
        option(panel=MODELS, meta="FILE", help="The prompt that the answers were given to."),
    ] = None,
    tab: o.Tab = None,
    criteria: o.Criteria = None,
    failure_mode: Annotated[
        str | None, option(panel=CASES, meta="NAME", help="Count only this kind of failure.")
    ] = None,
    labelled_only: Annotated[
        bool, option("--labelled-only", panel=COST, help="Skip answers with no human verdict.")
    ] = False,
    max_cost: o.MaxCost = None,
    no_cache: o.NoCache = False,
    seed: Annotated[
        int, option(panel=RESULTS, meta="N", help="Seeds the draws behind the margin of error.")
    ] = 0,
    show_all: Annotated[
        bool, option("--all", panel=RESULTS, help="List every disagreement.")
    ] = False,
    as_json: o.Json = False,
) -> None:
    """Measure a judge against people's verdicts.

    The sheet needs pass or fail in human_verdict, at least 20 of each.
    """
    from csv_evals.improve.calibrate import calibrate

    flags = {"prompt": prompt and [prompt], "tab": tab, "criteria": criteria}
    options = o.as_settings(flags | {"max_cost": max_cost, "no_cache": no_cache})
    with progress_bar(tr("Judging")) as progress:
        found = calibrate(sheet, judges or (), failure_mode, labelled_only, seed, options, progress)
    page = Lines(make_console(as_json))
    if len(found.ranked) > 1:
        header, *rows = text.ranking(found.ranked)
        page.table(header, rows)
    for each in found.ranked if show_all else found.ranked[:1]:
        _add_figures(page, each)
        _add_disagreements(page, each, None if show_all else MOST_DISAGREEMENTS)
    for notice in found.notices:
        page.add((notice, "yellow"))
    finish(page, [], found.cost_usd, as_json and found.to_json())


def _add_figures(page: Lines, found: Calibration) -> None:
    page.gap()
    page.add((text.title(found), "bold"))
    header, *rows = text.matrix(found)
    page.table(header, rows)
    page.gap()
    page.add((text.trust_sentence(found), "bold green" if found.trusted else "bold red"))
    for line in text.findings(found):
        page.add(line)
    page.gap()


def _add_disagreements(page: Lines, found: Calibration, most: int | None) -> None:
    header, *rows = text.disagreements(found)
    if rows:
        page.add((header[0], "bold"))
    for case, *said in rows[:most]:
        page.add(case, lead="  ")
        for who, words in zip(header[1:], said, strict=True):
            if words.strip():
                page.add((shorten(words, 200), "dim"), lead=f"    {who}: ")
    if hidden := len(rows) - len(rows[:most]):
        page.add(tr("…and {hidden} more. --all lists them.", hidden=hidden), lead="  ")
    page.gap()
