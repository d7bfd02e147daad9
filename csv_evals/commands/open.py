from typing import Annotated

import typer

from csv_evals.commands import options as o
from csv_evals.display import plain
from csv_evals.language import tr


def command(
    sheet: Annotated[
        str | None,
        typer.Argument(
            metavar="SHEET",
            help="A .csv, an .xlsx or a Google Sheets URL. Default: choose on the page.",
        ),
    ] = None,
    tab: o.Tab = None,
    port: o.Port = 0,
    no_open: o.NoOpen = False,
) -> None:
    """Start here: edit a prompt and see what broke, in the browser."""
    from csv_evals.web.open import OpenPage
    from csv_evals.web.server import Server

    def announce(url: str) -> None:
        print(tr("Your page: {url}", url=url))
        print(tr("Keep this window open while you work. Ctrl-C ends it."), flush=True)

    page = OpenPage(sheet, tab)
    try:
        Server(page.routes(), port).serve(announce, open_browser=not no_open)
    finally:
        page.close()
    behind = [each for each in page.workspaces.values() if each.is_behind]
    for each in behind:
        what = tr("Some changes are not in {sheet} yet.", sheet=each.files.suite.sheet.name)
        print(plain(what), tr("They are kept, and will be written when you open it here again."))
    raise typer.Exit(3 if behind else 0)
