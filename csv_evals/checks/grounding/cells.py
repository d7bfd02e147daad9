"""Every value in a text's tables and JSON, with its heading and what its row is about."""

import re
from collections.abc import Iterator
from itertools import pairwise

from csv_evals.checks.grounding.aligned import Place
from csv_evals.checks.grounding.labels import SHORT_KEYS, read_label, read_moment
from csv_evals.checks.grounding.nested import Node, find_json, find_pairs, find_xml
from csv_evals.checks.grounding.tables import AMOUNT, MEASURE, Cell, Row, Table, find_tables
from csv_evals.checks.grounding.text import Text
from csv_evals.checks.patterns import lazy

LONGEST_NAME = 100
NAME = ""  # the heading of a cell that names its row, so that its digits are no amounts
CANDLE = ["time", "open", "high", "low", "close", "volume"]
LISTED_COLUMNS = lazy(r"[\[(:]\s*((?:[^\W\d][\w %]*, ?){2,}[^\W\d][\w %]*)")
DIGIT = lazy(r"\d")
MEASURED = lazy(r"^[-+−]|%|^\d+[.,]\d(?:\d\d+)?$|^\d{3,}[.,]\d+$")
UNNAMED = "-"


def find_cells(text: Text) -> list[Cell]:
    """In order, and none inside another."""
    original = text.original
    cells: list[Cell] = []
    if "{" in original or "[" in original:
        for root in find_json(original):
            cells += _Walk(original, root).cells(root, Row(root.start), "")
    if "</" in original:
        for root in find_xml(original):
            cells += _Walk(original, root).cells(root, Row(root.start), "")
    if "\n" in original:
        listed = {table.end for table in text.listed}
        others = (table for table in find_tables(text.folded, original) if table.end not in listed)
        for table in [*text.listed, *others]:
            cells += _table_cells(table, original, Row(table.start))
    if "=" in original or original.count(", ") >= 3:
        for line in re.finditer(r"[^\n]{8,}", original):
            if pairs := find_pairs(original, line.span()):
                cells += _Walk(original, pairs).cells(pairs, Row(-1), "")
    cells.sort(key=lambda cell: cell.start)
    kept, end = [], 0
    for cell in cells:
        if cell.start >= end:
            kept.append(cell)
            end = cell.end
    return kept


def _bare(original: str, start: int, end: int) -> str:
    return original[start:end].strip(' *"`\r')


def _role(heading: str, value: str, first: bool) -> str:
    """`name`, `when`, `note` or `value`. `first` if nothing has named the row yet."""
    label = read_label(heading)
    is_time = "time key" in label.cues and not MEASURED.search(value)
    if len(value) > LONGEST_NAME:
        return "value"
    if is_time and (read_moment(value, is_time=True) or re.fullmatch(r"\d{6}", value)):
        return "when"
    if AMOUNT.fullmatch(value.lower()):
        if "identifier" in label.cues and not label.known:
            return "note"
        is_id = value.isdecimal() and not label.known and "name key" in label.cues
        return "name" if is_id and first else "note" if is_time and not label.known else "value"
    if not first and (label.known or MEASURE.fullmatch(value.lower())):
        return "value"
    own = read_label(value)
    if own.moment and not own.is_ticker and len(own.fields) <= 1:
        return "when" if first and label.fields <= label.known else "note"
    if first or ("name key" in label.cues and not label.known):
        return "name"
    return "value" if DIGIT.search(value) else "note"


def _row(above: Row, original: str, places: list[Place], roles: list[str]) -> Row:
    found: dict[str, list[str]] = {"name": [], "when": [], "note": []}
    for (start, end), role in zip(places, roles, strict=False):
        if role != "value" and (value := _bare(original, start, end)):
            found[role].append(value)
    return Row(
        above.table,
        tuple(found["name"]) or above.names,
        " ".join(found["when"][:2]) or above.when,
        (*above.notes[-6:], *found["note"]),
    )


def _table_cells(table: Table, original: str, above: Row) -> Iterator[Cell]:
    roles: list[str] = []
    if {"H", "L"} <= set(table.headings):
        table.headings = [each.lower() if len(each) == 1 else each for each in table.headings]
    for column, heading in enumerate(table.headings):
        values = (_bare(original, *row[column]) for row in table.rows[:20] if column < len(row))
        sample = [value for value in values if value.strip("-—–")]
        named = "name" in roles or (column > 0 and "value" in roles)
        votes = [_role(heading, value, first=not named) for value in sample[:5]]
        roles.append(max(votes, key=votes.count) if votes else "note")
    if not any(table.headings) and len(roles) == 3:
        roles = ["note", "name", "value"]  # subject, property, value
    _choose_names(table, original, roles)
    if table.body:
        yield Cell(table.start, table.body, NAME, above)
    headings = [
        (heading or UNNAMED) if role == "value" else NAME
        for heading, role in zip(table.headings, roles, strict=True)
    ]
    plain = set(roles) == {"value"}
    for places in table.rows:
        row = Row(above.table, above.names) if plain else _row(above, original, places, roles)
        for (start, end), heading in zip(places, headings, strict=False):
            yield Cell(start, end, heading, row)


def _choose_names(table: Table, original: str, roles: list[str]) -> None:
    """The names must tell the rows apart: a board or a currency that they share does not."""
    rows = [row for row in table.rows[:200] if len(row) == len(roles)]
    columns = [[_bare(original, *row[at]) for row in rows] for at in range(len(roles))]
    for at, column in enumerate(columns):
        known = [columns[i] for i, role in enumerate(roles) if role in ("name", "when")]
        is_needed = len(set(zip(*known, strict=True))) < len(set(zip(*known, column, strict=True)))
        is_wordy = not any(read_moment(value) or value.isdecimal() for value in column[:3])
        if roles[at] == "note" and is_needed and is_wordy:
            roles[at] = "name"
    for at, column in enumerate(columns):
        is_currency = all(read_label(value).unit for value in column[:5])
        is_shared = len(rows) > 1 and len(set(column)) == 1
        is_spare = is_shared and (is_currency or not read_label(column[0]).is_ticker)
        if is_spare and roles[at] == "name" and roles.count("name") > 1:
            roles[at] = "note"


class _Walk:
    def __init__(self, original: str, root: Node) -> None:
        self.original = original
        listed = LISTED_COLUMNS.findall(original, max(root.start - 200, 0), root.start)
        self.columns: list[str] = re.split(", ?", listed[-1]) if listed else []
        self.times: dict[int, list[str]] = {}  # arrays of times, by their length

    def text(self, node: Node) -> str:
        return self.original[node.start : node.end]

    def cells(self, node: Node, above: Row, heading: str) -> Iterator[Cell]:
        if node.items is None:
            yield Cell(node.start, node.end, heading or UNNAMED, above)
        elif node.is_array:
            yield from self._array(node, node.items, above, heading)
        elif {"units", "nano"} <= {item.key for item in node.items}:
            yield Cell(node.start, node.end, heading or UNNAMED, above)
        else:
            yield from self._object(node.items, above, heading)

    def _object(self, items: list[Node], above: Row, heading: str) -> Iterator[Cell]:
        scalars = [item for item in items if item.items is None]
        roles = [self._scalar_role(item) for item in scalars]
        row = _row(above, self.original, [(item.start, item.end) for item in scalars], roles)
        for item, role in zip(scalars, roles, strict=True):
            key = (
                f"{heading} {SHORT_KEYS.get(item.key, item.key)}".strip()
                if role == "value"
                else NAME
            )
            yield Cell(item.start, item.end, key, row)
        nested = [item for item in items if item.items]
        for item in nested:
            self._note_columns(item)
        shapes = [[each.key for each in item.items or ()] for item in nested if not item.is_array]
        alike = len(shapes) > 1 and all(one == other for one, other in pairwise(shapes))
        for item in nested:
            label = read_label(item.key)
            if label.moment and not label.is_ticker:
                yield from self.cells(item, Row(row.table, row.names, item.key, row.notes), heading)
            elif (not label.known and (label.is_ticker or (alike and label.fields))) or (
                alike and label.unit and not row.names  # rates, under their currencies' codes
            ):
                yield from self.cells(
                    item, Row(row.table, (item.key,), row.when, row.notes), heading
                )
            else:
                is_list = item.is_array and bool(item.items and item.items[0].items is None)
                says_what = label.known or label.stage or label.period or is_list
                yield from self.cells(item, row, item.key if says_what else "")

    def _scalar_role(self, item: Node) -> str:
        value, label = self.text(item), read_label(item.key)
        role = _role(item.key, value, first=False)
        if "identifier" in label.cues and not label.known and role == "value":
            return "note"
        if role == "note" and value.isupper() and not label.known:
            own = read_label(value)
            is_currency = own.unit and len(value) < 5
            return "name" if own.is_ticker and not is_currency else role
        return "value" if role == "note" and DIGIT.search(value) else role

    def _note_columns(self, node: Node) -> None:
        items = node.items or []
        if not node.is_array or any(item.items is not None for item in items):
            return
        values = [self.text(item) for item in items]
        if node.key.lower() in ("columns", "fields", "header", "headers", "cols"):
            self.columns = values
        elif read_moment(values[0]) and not MEASURED.search(values[0]):
            self.times[len(values)] = values

    def _array(self, node: Node, items: list[Node], above: Row, heading: str) -> Iterator[Cell]:
        rows = [item.items for item in items if item.is_array and item.items]
        if rows and len(rows) == len(items) and all(c.items is None for r in rows for c in r):
            places = [[(cell.start, cell.end) for cell in row] for row in rows]
            headings = self._headings([self.text(cell) for cell in rows[0]], heading)
            if len(rows) > 1 and not any(DIGIT.search(self.text(cell)) for cell in rows[0]):
                headings, places = [self.text(cell) for cell in rows[0]], places[1:]
            table = Table(node.start, node.end, headings, places)
            yield from _table_cells(table, self.original, above)
            return
        times = self.times.get(len(items))
        for at, item in enumerate(items):
            when = times[at] if times else above.when
            yield from self.cells(item, Row(above.table, above.names, when, above.notes), heading)

    def _headings(self, first_row: list[str], heading: str) -> list[str]:
        width = len(first_row)
        if len(self.columns) == width:
            return self.columns
        if not read_moment(first_row[0]):
            return [heading, *(["quantity"] if width == 2 else [UNNAMED] * (width - 1))]
        if width == 2:
            return ["time", heading]
        prices = [float(each) for each in first_row[1:5] if re.fullmatch(r"\d+(\.\d+)?", each)]
        is_candle = len(prices) == 4 and prices[1:3] == [max(prices), min(prices)]
        return [*(CANDLE if is_candle else ["time"]), *[UNNAMED] * width][:width]
