"""Typer's commands, with a quicker start and `--help` in plain words.

Typer's own help shows types and ranges, such as `<bool>` and `[x>=1]`.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import cleandoc
from typing import Any, get_type_hints

from typer.core import TyperArgument, TyperCommand, TyperGroup

from csv_evals.commands.options import HEADINGS, OTHER

PLAIN_TYPES = (bool, str, str | None, list[str] | None)
MOST_UNSORTED = 11  # so few options need no headings
Sections = Mapping[str, Sequence[tuple[str, str]]]  # names with their help, by heading


class Program(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _skip_needless_validation(self, ctx)
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["COMMAND"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for name, command in self.commands.items():
            assert isinstance(command, TyperCommand)
            summary = (command.help or "").partition("\n")[0]
            sections[command.rich_help_panel or ""].append((name, summary))
        _print_help(self, ctx, sections)


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _skip_needless_validation(self, ctx)
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        pieces = []
        for argument in (each for each in self.params if isinstance(each, TyperArgument)):
            name = f"{argument.metavar}{'' if argument.nargs == 1 else '...'}"
            pieces.append(name if argument.required else f"[{name}]")
        for option in (each for each in self.params if not isinstance(each, TyperArgument)):
            if option.required:
                pieces.append(f"{option.opts[0]} {option.metavar}")
        return [*pieces, "[options]"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {name: [] for name in ("Arguments", *HEADINGS)}
        param: Any
        for param in self.params:
            if isinstance(param, TyperArgument):
                sections["Arguments"].append((param.metavar or "", param.help or ""))
            else:
                heading = param.rich_help_panel if self.params[MOST_UNSORTED:] else OTHER
                name = f"{param.opts[0]} {param.metavar or ''}"
                sections[heading or OTHER].append((name, param.help))
        _print_help(self, ctx, {heading: rows for heading, rows in sections.items() if rows})


def _skip_needless_validation(command: TyperCommand | TyperGroup, ctx: Any) -> None:
    """Typer validates every value with pydantic, whose import is a fifth of a short run.

    Only numbers and choices need that.
    """
    types = get_type_hints(command.callback)

    def process(param: Any, validate: Callable[..., Any], ctx: Any, value: Any) -> Any:
        if value is None or value is False:
            return validate(ctx, value) if param.required else value
        is_plain = not param.callback and types[param.name] in PLAIN_TYPES
        return value if is_plain else validate(ctx, value)

    param: Any
    for param in command.get_params(ctx):
        param.process_value = partial(process, param, param.process_value)


def _print_help(command: TyperCommand | TyperGroup, ctx: Any, sections: Sections) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    console.print("Usage:", ctx.command_path, *command.collect_usage_pieces(ctx), style="bold")
    console.print("\n" + cleandoc(command.help or ""))
    width = max(len(name) for rows in sections.values() for name, _ in rows) + 4
    for heading, rows in sections.items():
        table = Table.grid(Column(style="cyan", width=width), Column(overflow="fold"))
        for name, text in rows:
            table.add_row(f"  {name}", text)
        console.print(f"\n{heading}", style="bold")
        console.print(table)
