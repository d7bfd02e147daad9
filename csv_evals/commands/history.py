from typing import Annotated

import typer

from csv_evals.commands import options as o
from csv_evals.commands.options import option
from csv_evals.commands.output import make_console, print_json
from csv_evals.display import plain
from csv_evals.errors import UserError
from csv_evals.language import tr


def command(
    sheet: Annotated[
        str | None, typer.Argument(metavar="SHEET", help="Only the runs of this sheet.")
    ] = None,
    case: Annotated[str | None, option(meta="ID", help="Show one case over time.")] = None,
    prompt: Annotated[
        str | None, option(meta="RUN", help="Print a past prompt, by run id or prompt version.")
    ] = None,
    pin: Annotated[
        str | None,
        option(
            meta="RUN",
            help="Compare later runs with this one (an id, or `latest`), accepting its failures.",
        ),
    ] = None,
    unpin: Annotated[
        bool, option("--unpin", help="Undo --pin: compare each case with its own earlier results.")
    ] = False,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many runs to show. Default: 20.")
    ] = 20,
    as_json: o.Json = False,
) -> None:
    """List past runs, follow a case, or pick the run to compare with."""
    from csv_evals.reports import history as show
    from csv_evals.run import past as history

    if sum(map(bool, (case, prompt, pin, unpin))) > 1:
        raise UserError(
            tr("--case, --prompt, --pin and --unpin do different jobs."), tr("Give one.")
        )
    console, found = make_console(as_json), dict[str, object]()
    if case:
        results = history.case_history(case, sheet, limit)
        show.print_case(results, console)
        found = {"case_id": case, "runs": [show.case_json(*each) for each in results]}
    elif prompt:
        past = history.past_prompt(prompt)
        show.print_prompt(past, console)
        found = {"version": past.version, "text": past.text, "system": past.system}
    elif pin:
        run = history.pin(pin, sheet)
        console.print(
            plain(tr("Run {id} is now the baseline of {suite}.", id=run.id, suite=run.suite))
        )
        found = {"pinned": run.id}
    elif unpin:
        suites = history.unpin(sheet)
        console.print(
            tr("Each case's own history is the baseline again.")
            if suites
            else tr("Each case's own history is the baseline.")
        )
        found = {"unpinned": suites}
    else:
        runs, pinned = history.recent_runs(sheet, limit)
        show.print_runs(runs, pinned, console)
        found = {"runs": [show.run_json(each, pinned) for each in runs]}
    if as_json:
        print_json(found)
