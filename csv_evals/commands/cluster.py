from typing import Annotated

from csv_evals.commands import options as o
from csv_evals.commands.options import option
from csv_evals.commands.output import finish, make_console, progress_bar
from csv_evals.display import shorten
from csv_evals.language import tr
from csv_evals.reports.lines import Lines

BAR_WIDTH = 24
EXAMPLES = 2


def command(
    sheet: o.SheetName,
    model: o.TaskModel = None,
    tab: o.Tab = None,
    column: Annotated[
        str | None,
        option(meta="NAME", help="The column of notes. Default: human_note."),
    ] = None,
    max_cost: o.MaxCost = None,
    no_cache: o.NoCache = False,
    out: Annotated[
        str | None, option(meta="FILE", help="Write a copy; leave the sheet alone.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Group people's notes into kinds of failure, and count them.

    Each note's kind is written beside it, in the column failure_mode.
    """
    from csv_evals.improve.cluster import UNSORTED, cluster

    options = o.as_settings({"tab": tab, "max_cost": max_cost, "no_cache": no_cache})
    with progress_bar(tr("Grouping")) as progress:
        found = cluster(sheet, model, column, out, options, progress)
    page = Lines(make_console(as_json))
    page.add((tr("Notes by failure mode ({total:,} in all)", total=found.notes), "bold"))
    page.gap()
    most = max(mode.count for mode in found.modes)
    for mode in found.modes:
        bar = ("█" * max(1, round(BAR_WIDTH * mode.count / most))).ljust(BAR_WIDTH)
        figures = f" {mode.count:>{len(str(most))}} {mode.count / found.notes:>4.0%}  "
        page.add((bar, "cyan"), figures, (mode.label, "bold"))
        for name, note in list(mode.notes.items())[:EXAMPLES]:
            page.add((f"{shorten(name, 30)}: {shorten(note, 120)}", "dim"), lead="  ")
        if mode.judge:
            page.add(mode.judge, lead=f"  {tr('Judge line')}: ")
        page.gap()
    if any(mode.name != UNSORTED for mode in found.modes):
        page.add(
            tr(
                "The failure_mode column of {sheet} has them. Correct it, and run this again to"
                " recount.",
                sheet=found.written_to,
            )
        )
    finish(page, found.errors, found.cost_usd, as_json and found)
