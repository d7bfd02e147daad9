"""Printing that every command shares."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

import msgspec
import typer
from rich.console import Console

from csv_evals.display import plain
from csv_evals.language import tr
from csv_evals.reports.figures import dollars
from csv_evals.reports.lines import Lines
from csv_evals.run.run import Progress


def make_console(as_json: bool = False) -> Console:
    """With `--json`, all that is meant for people goes to standard error."""
    return Console(stderr=as_json, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_json(value: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(value)).decode())


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar in a terminal, only news in a log. An application's prints go to standard error."""
    console = make_console(as_json=True)

    class News(Progress):
        def tell(self, news: str) -> None:
            console.print(plain(news))

    if not console.is_terminal:
        with redirect_stdout(sys.stderr):
            yield News()
        return

    from rich import progress

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    with progress.Progress(label, *columns, console=console, transient=True) as bar:
        task = bar.add_task(label, total=None)

        class Bar(News):
            def advance(self, done: int, total: int) -> None:
                bar.update(task, completed=done, total=total)

        with redirect_stdout(sys.stderr):
            yield Bar()


def finish(page: Lines, errors: list[str], cost: float | None, for_programs: object) -> None:
    """End a command that asked a model. `for_programs` is printed as JSON, unless it is false."""
    for error in errors:
        said = tr("{error}. Run this again, or try another --model.", error=error.rstrip("."))
        page.add((said, "yellow"))
    if cost:
        page.add(tr("Paid this time: {amount}", amount=dollars(cost)))
    page.print()
    if for_programs:
        print_json(for_programs)
    raise typer.Exit(3 if errors else 0)
