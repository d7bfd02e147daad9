from itertools import groupby, starmap
from operator import attrgetter
from typing import Annotated

import typer

from csv_evals.commands import options as o
from csv_evals.commands.output import make_console, print_json
from csv_evals.display import shorten
from csv_evals.engine.chat import is_chat
from csv_evals.language import tr, tr_n, translatable
from csv_evals.reports.figures import LEAST_SHOWN, column_title, dollars
from csv_evals.reports.lines import Lines
from csv_evals.run.check import Checkup, Reading, check
from csv_evals.run.estimate import Calls
from csv_evals.sheets.columns import normalise
from csv_evals.suite.cases import EVERY_CASE

MOST_READINGS = 300
DECIDERS = {
    "rule": translatable("by rule"),
    "rule, then judge": translatable("by rule, or the judge if unsure"),
    "judge": translatable("by the judge"),
}
DECIDERS_WITH_NO_JUDGE = DECIDERS | {
    "rule, then judge": translatable("by rule, or REVIEW if unsure"),
    "judge": translatable("needs a judge"),
}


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
    gates: o.Gates = None,
    max_cost: o.MaxCost = None,
    no_cache: o.NoCache = False,
    batch: Annotated[
        bool, o.option("--batch", panel=o.COST, help="Price it as `run --batch`.")
    ] = False,
    lang: o.Lang = None,
    as_json: o.Json = False,
) -> None:
    """Find a sheet's mistakes and price a run, asking no model.

    It also shows how each criterion is understood. Give it what you would give `run`.
    """
    checkup = check(sheet, **o.as_settings(locals()))
    page = Lines(make_console(as_json))
    if not as_json:
        _readings(page, checkup.readings, DECIDERS if checkup.judge else DECIDERS_WITH_NO_JUDGE)
    _summary(page, checkup)
    page.print()
    if as_json:
        print_json(checkup.to_json())
    raise typer.Exit(2 if checkup.problems else 0)


def _readings(page: Lines, readings: list[Reading], deciders: dict[str, str]) -> None:
    shown = readings
    if len(readings) > MOST_READINGS:
        firsts = {(each.column, each.criterion): each for each in reversed(readings)}
        shown = [each for each in readings if firsts[each.column, each.criterion] is each]
        shown = shown[:MOST_READINGS]
    width = max((len(each.cell) for each in shown), default=0)
    for case_id, of_case in groupby(shown, attrgetter("case_id")):
        page.add((tr("Every case") if case_id == EVERY_CASE else case_id, "bold"))
        for each in of_case:
            lead = f"  {each.cell:<{width}}  {column_title(each.column):<15} "
            how = tr("named check") if each.reading == each.criterion else each.reading
            read = (f"  [{how}]", "cyan")
            who = (f"  {tr(deciders[each.decider])}", "dim")
            page.add(shorten(each.criterion, 200), read, who, lead=(lead, "dim"))
    if rest := len(readings) - len(shown):
        more = tr(
            "…and {rest:,} more, repeats included. --only IDS shows a case's; --json, all.",
            rest=rest,
        )
        page.add(more)
    page.gap()


def _summary(page: Lines, checkup: Checkup) -> None:
    if checkup.sheet:
        page.fact(tr("Sheet"), f"{checkup.sheet}, " + tr_n("{n} case", "{n} cases", checkup.cases))
        page.fact(
            tr("Columns"),
            ", ".join(starmap(_column, checkup.columns.items())) or tr("none of ours"),
        )
        page.fact(tr("Prompt"), ", ".join(checkup.prompts) or tr("none"))
    if not checkup.problems and all(calls.role == "judge" for calls in checkup.calls):
        page.fact(tr("Model"), tr("none, so the answers in `output` are graded"))
    for calls in checkup.calls:
        page.fact(tr("Judge") if calls.role == "judge" else tr("Model"), _calls(calls))
    if not checkup.problems:
        page.fact(tr("Cost"), _cost(checkup))
    page.gap()
    for note in checkup.notes:
        page.add((note, "yellow"))
    for problem in checkup.problems:
        page.gap()
        first, *rest = str(problem).splitlines()
        page.add((first, "red"))
        for line in rest:
            page.add(line, lead="  ")
    page.gap()
    if count := len(checkup.problems):
        said = tr_n("{n:,} problem would stop a run.", "{n:,} problems would stop a run.", count)
        page.add((said, "bold red"))
    else:
        page.add((tr("No problems in the sheet."), "bold green"))


def _column(header: str, name: str) -> str:
    if normalise(header) == normalise(name):
        return name
    return tr("{header} as {name}", header=header, name=name)


def _calls(calls: Calls) -> str:
    number = calls.calls
    if calls.role == "judge" and is_chat(calls.name):
        return tr_n(
            "chat, with questions to paste on up to {n:,} answer",
            "chat, with questions to paste on up to {n:,} answers",
            number,
        )
    made = tr_n("{n:,} call", "{n:,} calls", number)
    if calls.role == "judge" and number:
        made = tr_n("up to {n:,} call", "up to {n:,} calls", number)
    reused = tr("and {n:,} reused for nothing", n=calls.reused) if calls.reused else ""
    return ", ".join(filter(None, (calls.name, made, reused)))


def _cost(checkup: Checkup) -> str:
    if unknown := ", ".join(calls.name for calls in checkup.calls if calls.cost_usd is None):
        return tr(
            "unknown: set the price of {models} under `prices` in the settings", models=unknown
        )
    amount = dollars(checkup.cost) if checkup.cost else tr("nothing")
    if checkup.cost and checkup.cost >= LEAST_SHOWN:
        amount = tr("about {amount}", amount=amount)
    if any(calls.role == "application" for calls in checkup.calls):
        amount = tr("{amount}, besides what the application spends", amount=amount)
    if checkup.cost:
        amount = tr("{amount}; more if a model thinks at length", amount=amount)
    return amount
