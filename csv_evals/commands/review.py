from typing import Annotated

import typer

from csv_evals.commands import options as o
from csv_evals.commands.options import option
from csv_evals.commands.output import make_console
from csv_evals.display import plain
from csv_evals.language import tr


def command(
    sheet: Annotated[
        str | None,
        typer.Argument(
            metavar="SHEET", help="A sheet, a results file or a run id. Default: the latest run."
        ),
    ] = None,
    blind: Annotated[
        bool, option("--blind", help="Hide the machine's verdicts, and shuffle every row.")
    ] = False,
    add_to: Annotated[
        str | None, option(meta="SHEET", help='The sheet that "Add to eval" appends to.')
    ] = None,
    tab: o.Tab = None,
    criteria: o.Criteria = None,
    sample: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help="How many passes to show. Default: 20. With --blind, how many rows.",
        ),
    ] = None,
    seed: Annotated[int, option(meta="N", help="Another number draws another sample.")] = 0,
    port: o.Port = 0,
    no_open: o.NoOpen = False,
) -> None:
    """Pass or fail answers one at a time, in the browser."""
    from csv_evals.web.review import ReviewPage
    from csv_evals.web.server import Server
    from csv_evals.web.session import open_review

    session = open_review(
        sheet, tab=tab, criteria=criteria, blind=blind, add_to=add_to, sample=sample, seed=seed
    )
    console, name = make_console(), session.sheet_name
    announced = len(session.notices)
    server = Server(ReviewPage(session).routes(), port)

    def announce(url: str) -> None:
        count = tr("Answers to review in {sheet}: {n}.", sheet=name, n=len(session.queue))
        for line in (*session.notices, count):
            console.print(plain(line))
        invitation = tr("Open {url} and press Ctrl-C here when you are done.", url=url)
        console.print(invitation, soft_wrap=True)  # a line break would cut off the secret

    with session.keeping_sheet_up():
        server.serve(announce, open_browser=not no_open)

    given = sum(bool(review.verdict) for review in session.reviews().values())
    lines = ["\n" + tr("Reviewed: {done} of {total}.", done=given, total=len(session.queue))]
    lines += dict.fromkeys(session.notices[announced:])
    if session.sheet_is_behind:
        lines += [
            session.problem,
            tr("The verdicts are stored; the next review or run writes them."),
        ]
    elif given:
        lines.append(tr("The verdicts are in {sheet}, and the next run counts them.", sheet=name))
    console.print(plain("\n".join(filter(None, lines))))
    raise typer.Exit(3 if session.sheet_is_behind else 0)
