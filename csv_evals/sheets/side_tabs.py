"""The tabs beside the cases, by the same rules in a workbook and in Google Sheets."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, count

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.records import fingerprint
from csv_evals.sheets.table import Grid, Sheet, Table, cell_error


def content_hash(name: str, grid: Grid) -> str:
    """A hash of a tab that we wrote. Typing in the tab changes it; sorting or saving does not."""
    rows = ([(i, " ".join(c.split())) for i, c in enumerate(row) if c.strip()] for row in grid)
    return fingerprint(name, sorted(filter(None, rows)))


def free_title(name: str, titles: Iterable[str]) -> str:
    """`name`, or `name 2` and so on if it is taken."""
    taken = {title.casefold() for title in titles}
    choices = chain([name], (f"{name} {number}" for number in count(2)))
    return next(title for title in choices if title.casefold() not in taken)


def is_count(text: str) -> bool:
    """Whether text can be stored as a number, for charts and sums, and still look the same."""
    return bool(re.fullmatch(r"0|[1-9][0-9]{0,8}", text))


def check_no_errors(tab: Grid, errors: Sequence[tuple[int, int]], where: str) -> None:
    """Raise for a cell that shows `#REF!` or the like. `where` names the sheet and the tab."""
    if errors:
        row, column = errors[0]
        raise cell_error(tab[row][column]).at(f"{where}!{Table.cell_name(row, column)}")


def prompt_text(tab: Grid) -> str:
    """The prompt in a `prompt` tab: column A, from the top."""
    return "\n".join(row[0] if row else "" for row in tab).strip()


def prompt_cells(sheet: Sheet, tab: Grid, text: str, replaces: str) -> list[str]:
    """Column A with `text` as its prompt, reaching as far down as the old one did."""
    text, where = text.replace("\r\n", "\n").strip(), f"{sheet.name}, prompt"
    if prompt_text(tab).split() not in (replaces.split(), text.split()):
        fix = tr("Load the prompt again, and make your change to that.")
        raise UserError(tr("was edited in the sheet meanwhile."), fix, where)
    line_a_row = sum(1 for row in tab if row and row[0]) > 1 or sheet.storable(text) != text
    cells = text.split("\n") if line_a_row else [text]
    if any(sheet.storable(cell) != cell for cell in cells):
        what = tr("has a line that is too long for a cell.")
        raise UserError(what, tr("Break it in two."), where)
    return cells + [""] * (len(tab) - len(cells))


def formula_in_prompt(sheet: Sheet) -> UserError:
    what = tr("is made by a formula, which the new text would replace.")
    return UserError(what, tr("Edit the prompt in the sheet."), f"{sheet.name}, prompt")
