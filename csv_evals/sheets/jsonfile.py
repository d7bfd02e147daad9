"""Results for programs: a JSON list with one object for each row."""

from collections.abc import Iterable
from typing import Any

import msgspec

from csv_evals.encoding import decode
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.sheets.files import FileSheet
from csv_evals.sheets.table import Edits, Grid, Table, check_size, column_letters

Values = dict[tuple[str, str], Any]  # by column and text, the values that are not strings


def cell_text(value: Any) -> str:
    """A list of words, such as criteria, is one to a line; any other structure is JSON."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    if value is None or isinstance(value, str):
        return value or ""
    return msgspec.json.Encoder(enc_hook=_plain_value).encode(value).decode()


def _plain_value(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)  # NumPy's types


class JsonSheet(FileSheet):
    keeps_title = False

    def parse(self, data: bytes) -> Table:
        try:
            rows = msgspec.json.decode(decode(data, self.name), type=list[dict[str, Any]])
        except msgspec.DecodeError as error:
            fix = tr("It must be a list of objects, one for each case.")
            raise UserError(tr("is not a table: {error}.", error=error), fix, self.name) from None
        header = list(dict.fromkeys(name for row in rows for name in row))
        check_size(len(rows), len(header), self.name)
        grid = [header, *([cell_text(row.get(name)) for name in header] for row in rows)]
        self._values = {
            (name, cell_text(value)): value
            for row in rows
            for name, value in row.items()
            if not isinstance(value, str | None)
        }
        return Table(grid, self.name, header_row=0)

    def render(self, table: Table, edits: Edits) -> bytes:
        """Numbers, lists and objects that were read as text are written back as they were."""
        header, *rows = table.edited(edits)
        return _objects(header, filter(any, rows), self._values)

    def render_new(self, grid: Grid) -> bytes:
        table = Table(grid, self.name)
        return _objects(table.header, (grid[row] for row in table.rows()), {})


def _objects(header: list[str], rows: Iterable[list[str]], values: Values) -> bytes:
    names: list[str] = []
    for index, name in enumerate(header):
        names.append(name if name and name not in names else f"column {column_letters(index)}")
    objects = [
        {name: values.get((name, text), text) for name, text in zip(names, row, strict=False)}
        for row in rows
    ]
    return msgspec.json.format(msgspec.json.encode(objects))
