"""What people did to a tab while it was being written, and the edits that undo our write."""

from csv_evals.sheets.columns import CRITERIA, REVIEW_COLUMNS, role_of
from csv_evals.sheets.table import Edits, Table

CASE_COLUMNS = (*CRITERIA, "history", "attachment")


def _identifying_columns(table: Table) -> list[int]:
    """The columns that tell one case from another."""
    columns = [table.columns[name] for name in ("case_id", "input") if name in table.columns]
    rows = list(table.rows())
    # Cases may differ only in their variables or their criteria.
    if len({tuple(table.at(row, column) for column in columns) for row in rows}) < len(rows):
        columns += [table.columns[name] for name in CASE_COLUMNS if name in table.columns]
        columns += [*table.own_columns.values(), *table.expected_columns]
    return columns or list(table.own_columns.values())


def undo_edits(
    before: Table, sent: Edits, saved: dict[int, list[str]], after: Table, is_repair: bool
) -> Edits:
    """The edits that undo `sent` in each row that moved, or was typed in, as it was written.

    `before` is the tab as we read it, `saved` its rows as the write found them, and `after` the
    tab as it is now.
    """
    own, roles = _identifying_columns(before), before.columns.items()
    reviews = [at for name, at in roles if role_of(name) in REVIEW_COLUMNS]
    answers = {at for name, at in roles if role_of(name) in ("output", "baseline_output")}
    moved = _moved_columns(before, sent, after)
    places = {tuple(after.at(row, c) for c in own): row for row in range(len(after.grid))}
    repairs: Edits = {}
    for row, cells in sent.items():
        was = dict(enumerate(saved.get(row, ())))
        identity = tuple(cells.get(c, was.get(c, "")) for c in own)
        # If the row has moved since the write, our cells went along.
        now = row if identity == tuple(after.at(row, c) for c in own) else places.get(identity)
        if now is None:
            continue
        in_place = {c for c, text in cells.items() if after.at(now, c) == text}
        if moved.isdisjoint(cells):
            was_changed = any(was.get(c, "") != before.at(row, c) for c in (*own, *cells))
            # A verdict that arrives with a new answer is about the one that was on screen.
            has_new_answer = not (is_repair or moved or answers.isdisjoint(cells))
            is_reviewed = any(after.at(now, c) != cells.get(c, before.at(row, c)) for c in reviews)
            is_wrong = row in saved and (was_changed or (has_new_answer and is_reviewed))
        else:
            is_wrong = len(in_place) == len(cells)  # the columns moved first
        if is_wrong and in_place:
            repairs[now] = {column: was.get(column, "") for column in in_place}
    return repairs


def _moved_columns(before: Table, sent: Edits, after: Table) -> set[int]:
    top = before.header_row
    if after.header_row != top or top in sent:
        return set()  # the header itself was written over, and tells nothing
    return {c for c in range(before.width) if after.at(top, c) != before.at(top, c)}


def is_undisturbed(before: Table, sent: Edits, saved: dict[int, list[str]]) -> bool:
    """Whether the cells that were written over still held what we had read in them."""
    found = ((row, dict(enumerate(saved[row]))) for row in sent.keys() & saved.keys())
    return all(was.get(c, "") == before.at(row, c) for row, was in found for c in sent[row])
