from typing import Annotated

from typer import Argument

from csv_evals.commands import options as o
from csv_evals.commands.options import option
from csv_evals.commands.output import make_console, print_json
from csv_evals.display import plain
from csv_evals.errors import UserError


def command(
    logs: Annotated[
        list[str],
        Argument(
            metavar="LOGS", help="JSON, JSON Lines (- for a pipe), CSV, a workbook or a Google tab."
        ),
    ],
    out: Annotated[
        str, option(meta="SHEET", help="A .csv, an .xlsx or a Google tab. Default: sample.csv.")
    ] = "sample.csv",
    size: Annotated[int, option(meta="N", help="How many conversations. Default: 100.")] = 100,
    seed: Annotated[int, option(meta="N", help="The same number draws the same sample.")] = 0,
    since: Annotated[
        str | None, option(meta="WHEN", help="From this date or time (UTC), or an age such as 7d.")
    ] = None,
    until: Annotated[str | None, option(meta="WHEN", help="Up to this date, time or age.")] = None,
    fields: Annotated[
        list[str] | None,
        option(
            "--field",
            meta="COLUMN=FIELD",
            help="Where the logs keep a column, as in input=request.text."
            " Also time, system, conversation, role and text.",
        ),
    ] = None,
    tab: Annotated[str | None, option(meta="NAME", help="The tab that has the logs.")] = None,
    no_mask: Annotated[bool, option("--no-mask", help="Keep keys and personal data.")] = False,
    as_json: o.Json = False,
) -> None:
    """Draw logged conversations into a sheet, masking personal data."""
    from csv_evals.improve.sample import sample

    named = dict(map(_field, fields or ()))
    drawn = sample(logs, out, size, seed, since, until, named, not no_mask, tab)
    lines = [f"Sampled {drawn.rows:,} of {drawn.conversations:,} conversations into {drawn.out}."]
    lines += (skipped.explain(reason) for reason, skipped in drawn.skipped.items())
    if drawn.inner_steps:
        lines.append(f"Inner steps of traces, which are no conversations: {drawn.inner_steps:,}.")
    if drawn.outside_window:
        lines.append(f"Outside the time window: {drawn.outside_window:,}.")
    if drawn.undated:
        lines.append(f"Skipped, as they have no time that can be read: {drawn.undated:,}.")
    if drawn.unanswered:
        lines.append(f"Sampled with no answer: {drawn.unanswered:,}.")
        if drawn.unanswered == drawn.rows:
            lines.append("If the logs have answers, name them: --field output=NAME")
    if drawn.cut_off:
        lines.append(f"Answers that were cut off, which a run gives REVIEW: {drawn.cut_off:,}.")
    if drawn.masked:
        counts = ", ".join(f"{kind} {count:,}" for kind, count in drawn.masked.items())
        lines.append(
            f"Values masked: {counts}. Read it before you share it: a rare name may be left."
        )
    make_console(as_json).print(plain("\n".join(lines)))
    if as_json:
        print_json(drawn)


def _field(text: str) -> tuple[str, str]:
    column, _, field = text.partition("=")
    if not (column and field):
        raise UserError(f'--field "{text}" has no value.', "Write it as: --field input=question")
    return column, field
