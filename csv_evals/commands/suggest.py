from typing import Annotated

from csv_evals.commands import options as o
from csv_evals.commands.options import option
from csv_evals.commands.output import finish, make_console, progress_bar
from csv_evals.display import shorten
from csv_evals.language import tr
from csv_evals.reports.figures import rate_text
from csv_evals.reports.lines import Lines


def command(
    sheet: o.SheetName,
    sample: Annotated[
        str | None,
        option("--from", meta="SAMPLE", help="Real conversations, from `sample`."),
    ] = None,
    kinds: Annotated[
        list[str] | None,
        option(
            "--kind",
            meta="KIND",
            help="complaints (answers that people faulted), gaps (topics that your cases"
            " lack) or variants (your cases with typos). Default: the first two with --from,"
            " else variants and complaints.",
        ),
    ] = None,
    size: Annotated[int, option(meta="N", help="The most of each kind. Default: 20.")] = 20,
    seed: Annotated[int, option(meta="N", help="Another number makes other variants.")] = 0,
    tab: o.Tab = None,
    model: o.TaskModel = None,
    max_cost: o.MaxCost = None,
    no_cache: o.NoCache = False,
    out: Annotated[
        str | None, option(meta="SHEET", help="Add the drafts to this sheet instead.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Add draft cases to a sheet, for a person to accept."""
    from csv_evals.improve.suggest import suggest

    options = o.as_settings({"tab": tab, "max_cost": max_cost, "no_cache": no_cache})
    with progress_bar(tr("Drafting")) as progress:
        found = suggest(sheet, sample, kinds or (), model, size, seed, out, options, progress)
    page = Lines(make_console(as_json))
    if drift := found.drift:
        said = tr("Drift: {rate} of real questions have no case.", rate=rate_text(drift.rate))
        page.add((said, "bold"))
        for topic, count in drift.topics.items():
            page.add(topic, lead=f"{count:>6,}  ")
        page.gap()
    if found.added:
        said = tr("Drafts added to {sheet}: {n}", sheet=found.written_to, n=len(found.added))
        page.add((said, "bold"))
        for draft in found.added:
            page.add(f"{draft['case_id']}: {shorten(draft['input'], 70)}", lead="  ")
        page.add(tr("To accept one, clear its `draft` cell. Until then it counts in no gate."))
    elif not found.errors:
        page.add(tr("There is nothing new to draft."))
        page.add(
            tr("Variants need cases with criteria; complaints need notes, fails or low ratings.")
        )
    finish(page, found.errors, found.cost_usd, as_json and found.to_json())
