import signal
from contextlib import closing, suppress
from typing import Annotated

from csv_evals.commands import options as o
from csv_evals.commands.options import COST, MODELS, RESULTS, option
from csv_evals.commands.output import make_console
from csv_evals.display import plain
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.reports.figures import dollars
from csv_evals.reports.terminal import print_report
from csv_evals.watch import CALL_COST, SHARED_DAILY_COST, start_watch


def command(
    sheet: o.SheetName,
    allow_model: Annotated[
        list[str] | None,
        option(
            panel=MODELS,
            meta="MODEL",
            help="A model that the sheet's settings tab may choose. Repeat it for more.",
        ),
    ] = None,
    model: o.Models = None,
    prompt: o.Prompts = None,
    system: o.System = None,
    params: o.Params = None,
    judge: o.JudgeName = None,
    no_judge: o.NoJudge = False,
    allow_self_judge: o.SelfJudge = False,
    pasted: o.Pasted = False,
    tab: o.Tab = None,
    layers: o.Layers = None,
    tags: o.Tags = None,
    stage: o.Stage = None,
    repeats: o.Repeats = None,
    criteria: o.Criteria = None,
    gates: o.Gates = None,
    max_cost: Annotated[
        float | None,
        option(
            panel=COST,
            meta="USD",
            help=f"The most to spend in a day. Default: {SHARED_DAILY_COST:g} for a Google Sheet.",
        ),
    ] = None,
    call_cost: Annotated[
        float,
        option(
            panel=COST,
            meta="USD",
            help="What a call to your own application counts as, towards --max-cost."
            f" Default: {CALL_COST:g}.",
        ),
    ] = CALL_COST,
    in_place: Annotated[
        bool, option("--in-place", panel=RESULTS, help="Fill in the file itself.")
    ] = False,
) -> None:
    """Run when a Google Sheet's box is ticked or a file is saved."""
    settings = o.as_settings(locals() | {"allow_model": None, "call_cost": None})
    if call_cost < 0:
        raise UserError("--call-cost cannot be negative.", "0 lets the application run freely.")
    watch = start_watch(sheet, settings, allow_model or (), max_cost, call_cost)
    console = make_console()
    console.print(plain(tr("Watching {sheet}", sheet=watch.sheet.name)))
    console.print(tr(watch.hint), tr("Ctrl-C stops."))
    if (daily := watch.limits.daily) is not None:
        console.print(tr("It may spend {amount} a day.", amount=dollars(daily)))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a service manager stops it
    with suppress(KeyboardInterrupt), closing(watch.outcomes()) as outcomes:
        for outcome in outcomes:
            console.rule()
            if isinstance(outcome, UserError | str):
                console.print(plain(str(outcome)))
            else:
                print_report(outcome, console)
