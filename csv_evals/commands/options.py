"""Options that several commands take."""

from typing import Annotated, Any

import msgspec
from typer import Argument, Option

from csv_evals.errors import UserError
from csv_evals.language import tr

HEADINGS = ("Models", "Cases", "Passing and failing", "Cost and speed", "Results", "Options")
MODELS, CASES, GATES, COST, RESULTS, OTHER = HEADINGS


def option(*names: str, panel: str | None = None, meta: str = "", help: str) -> Any:
    """`panel` is its heading in --help, and `meta` names its value. Say any default in `help`."""
    return Option(*names, metavar=meta, help=help, rich_help_panel=panel)


SheetName = Annotated[
    str, Argument(metavar="SHEET", help="A CSV, a workbook or a Google Sheets URL.")
]
RunName = Annotated[
    str | None, Argument(metavar="RUN", help="A run id or a results file. Default: the latest run.")
]
Port = Annotated[
    int, Option(min=0, max=65535, metavar="N", help="The page's port. Default: any free one.")
]
NoOpen = Annotated[bool, option("--no-open", help="Print the address, and open no browser.")]
Tab = Annotated[str | None, option(panel=CASES, meta="NAME", help="The tab that has the cases.")]
Json = Annotated[bool, option("--json", panel=RESULTS, help="Print one JSON object, for programs.")]
Models = Annotated[
    list[str] | None,
    option(
        "--model",
        panel=MODELS,
        meta="MODEL",
        help="The model that answers, as PROVIDER:NAME (openai:gpt-6-luna), or your application:"
        " python:FILE.py:FUNCTION, command:PROGRAM or bot:NAME. Repeat it to compare several.",
    ),
]
Prompts = Annotated[
    list[str] | None,
    option(
        "--prompt",
        panel=MODELS,
        meta="FILE",
        help="The prompt to test. Default: cases.prompt.md beside cases.csv, or the sheet's prompt"
        " tab. Repeat it to compare several.",
    ),
]
System = Annotated[
    str | None, option(panel=MODELS, meta="FILE", help="A system prompt to send as well.")
]
Params = Annotated[
    list[str] | None,
    option(
        "--param",
        panel=MODELS,
        meta="KEY=VALUE",
        help="A parameter for the model, as in temperature=0.",
    ),
]
TaskModel = Annotated[
    str | None,
    option(
        meta="MODEL",
        help="The model to ask. Default: the judge or model in your settings.",
    ),
]
JudgeName = Annotated[
    str | None,
    option(
        "--judge",
        panel=MODELS,
        meta="MODEL",
        help="A second model, which decides what rules cannot. With no key, write chat, and"
        " paste its questions into any AI chat.",
    ),
]
NoJudge = Annotated[
    bool,
    option("--no-judge", panel=MODELS, help="Check by rules alone, and skip the `judge` column."),
]
SelfJudge = Annotated[
    bool, option("--allow-self-judge", panel=MODELS, help="Let a model judge its own answers.")
]
Pasted = Annotated[
    bool,
    option(
        "--pasted",
        panel=MODELS,
        help="Check the answers already in the sheet; ask for no new ones.",
    ),
]
Criteria = Annotated[
    str | None,
    option(
        panel=CASES,
        meta="SHEET",
        help="Also check every case against another sheet's criteria: those in its row with the"
        " id *, or else all of them.",
    ),
]
Only = Annotated[
    list[str] | None,
    option(panel=CASES, meta="IDS", help="Only the cases with these ids, as in a,b."),
]
Layers = Annotated[
    list[str] | None,
    option(
        "--layer",
        panel=CASES,
        meta="NAME",
        help="Only the cases with this `layer`: core, stable or dynamic.",
    ),
]
Tags = Annotated[
    list[str] | None,
    option("--tag", panel=CASES, meta="NAME", help="Only the cases with this tag."),
]
Stage = Annotated[
    str | None,
    option(
        panel=CASES, meta="NAME", help="Use the settings under [stages.NAME] in the settings file."
    ),
]
Repeats = Annotated[
    int | None,
    option(panel=CASES, meta="N", help="Ask each case N times; every attempt must pass."),
]
Gates = Annotated[
    list[str] | None,
    option(
        "--gate",
        panel=GATES,
        meta="TEST",
        help='What counts as success, such as "pass_rate >= 90%". Default: every case passes.',
    ),
]
NoCache = Annotated[
    bool, option("--no-cache", panel=COST, help="Ask and pay again, reusing no earlier reply.")
]
MaxCost = Annotated[
    float | None, option(panel=COST, meta="USD", help="Stop after spending this many dollars.")
]
Lang = Annotated[
    str | None,
    option(
        panel=RESULTS,
        meta="en|ru",
        help="The language of reasons and messages. Default: the sheet's own.",
    ),
]
Baseline = Annotated[
    str | None,
    option(
        panel=GATES,
        meta="RUN",
        help="Compare with this run id or results file. Default: each case's earlier results.",
    ),
]
Junit = Annotated[
    str | None,
    option(panel=RESULTS, meta="FILE", help="Also write the results as JUnit XML, for CI."),
]
Html = Annotated[
    str | None, option(panel=RESULTS, meta="FILE", help="Also write the report, as a web page.")
]


def as_settings(flags: dict[str, Any]) -> dict[str, Any]:
    """Turn a command's arguments into settings. A flag that was not given sets nothing."""
    given = {
        name: value for name, value in flags.items() if value is not None and value is not False
    }
    for name in ("sheet", "as_json"):
        given.pop(name, None)
    if given.pop("no_judge", False):
        given["judge"] = False
    if given.pop("no_cache", False):
        given["cache"] = False
    if "params" in given:
        given["params"] = dict(map(_param, given["params"]))
    return given


def _param(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise UserError(
            tr('--param "{text}" has no value.', text=text), tr("Write it as: --param seed=7")
        )
    try:
        return key, msgspec.json.decode(value)
    except msgspec.DecodeError:
        return key, value
