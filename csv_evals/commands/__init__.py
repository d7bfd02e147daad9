"""The `csv-evals` command. Each module here reads options, calls a workflow and prints."""

import gc
import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from csv_evals.commands.help import Command, Program
from csv_evals.display import plain
from csv_evals.errors import UserError, explain_os_error
from csv_evals.run.run import GC_THRESHOLD

# With their headings in --help. Each is the function `command` in the module of its name.
COMMANDS = {
    **dict.fromkeys(("open", "init", "check", "run", "watch"), "Testing a prompt"),
    **dict.fromkeys(("report", "review", "compare", "history"), "Looking at results"),
    **dict.fromkeys(("sample", "cluster", "suggest", "calibrate"), "Learning from real answers"),
    **dict.fromkeys(("merge", "publish"), "Teams"),
}


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("csv-evals"))
        raise typer.Exit


VERSION = typer.Option("--version", callback=_print_version)


def build_app(names: list[str]) -> typer.Typer:
    app = typer.Typer(
        cls=Program,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def about(version: Annotated[bool, VERSION] = False) -> None:
        """Test a prompt against cases kept in a CSV, a workbook or a Google Sheet.

        New here? Run `csv-evals open`. See also `COMMAND --help` and `--version`.
        """

    for name in names:
        module = import_module(f"{__name__}.{name}")
        app.command(name, cls=Command, rich_help_panel=COMMANDS[name])(module.command)
    return app


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")  # pipes on Windows are not
    asked = [name for name in sys.argv[1:2] if name in COMMANDS]
    try:
        build_app(asked or list(COMMANDS))(prog_name="csv-evals")
    except (UserError, OSError) as error:
        if isinstance(error, OSError):
            error = explain_os_error(error)
        print(plain(str(error)), file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # the process is ending, so skip the last collection
