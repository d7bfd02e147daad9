"""How the tabs look. Whatever a person has already set is left alone."""

from collections.abc import Collection
from math import ceil

from csv_evals.sheets.columns import role_of
from csv_evals.sheets.google.notes import header_note
from csv_evals.sheets.google.service import Spreadsheet
from csv_evals.sheets.google.tabs import (
    TAB_FIELDS,
    GoogleTab,
    Json,
    consecutive,
    covers,
    is_formula,
    spans,
)
from csv_evals.sheets.layout import (
    COLOURS,
    FOLDED,
    HEADER_FILL,
    HIDDEN,
    IN_VIEW,
    MOST_FROZEN_PIXELS,
    SCREEN_PIXELS,
)
from csv_evals.sheets.table import Table

STYLED = "styled"
DEFAULT_WIDTH = 100
MOST_FROZEN_ROWS = 5  # a header further down would pin most of the screen
WRAP: Json = {"wrapStrategy": "WRAP", "verticalAlignment": "TOP"}
HEADER: Json = {"textFormat.bold": True}
WIDTHS = dict.fromkeys(("input", "output", "pasted_output", "baseline_output", "checks"), 340)
WIDTHS |= dict.fromkeys(("must_have", "must_not_have", "judge", "manual_note", "history"), 220)
WIDTHS |= dict.fromkeys(("reason", "judge_reason", "baseline_reason", "earlier_reviews"), 260)
WIDTHS |= {"case_id": 140, "result": 80, "human_verdict": 120, "human_note": 220}
MOST_SQUEEZE = 0.55  # of the usual width; narrower text is hard to read
FORMAT_FIELDS = (
    f"sheets({TAB_FIELDS},basicFilter,filterViews,tables(tableId,range),columnGroups.range,"
    "conditionalFormats.ranges,data(columnMetadata(pixelSize,hiddenByUser),"
    "rowData.values(formattedValue,note,dataValidation,userEnteredFormat)))"
)


def style_cases(book: Spreadsheet, tab: GoogleTab, new_headers: Collection[str]) -> None:
    """The whole tab the first time, and afterwards only the columns that were just added."""
    book.wait_for_quota("write")
    [details] = book.describe(FORMAT_FIELDS, tab.top_a1())["sheets"]
    rows = [row.get("values", []) for row in details["data"][0].get("rowData", ())]
    table = Table([[cell.get("formattedValue", "") for cell in row] for row in rows], book.title)
    if changes := case_styles(GoogleTab(details), table, details, new_headers):
        book.change(changes)
    tab.metadata.append(STYLED)
    if new_headers and (changes := _wider_filters(details, table)):
        book.change(changes)
    moves = _moves_into_view(GoogleTab(details), table, details, new_headers)
    # A formula such as VLOOKUP counts columns, and would then silently read another one.
    if moves and not _has_formulas(book):
        book.change(moves)
        book.forget_tabs()


def _has_formulas(book: Spreadsheet) -> bool:
    grids = book.read([tab.a1() for tab in book.tabs() if tab.has_cells], "FORMULA")
    return any(is_formula(cell) for grid in grids for row in grid for cell in row)


def _column_widths(tab: GoogleTab, table: Table, details: Json, new: Collection[str]) -> list[int]:
    """Each column's pixels once styled. The cases leave room for the result, where they can."""
    given = dict(enumerate(details.get("data", [{}])[0].get("columnMetadata", ())))
    names = {column: role_of(name) for name, column in table.columns.items()}
    widths, ours = [], []
    for column in range(table.width):
        width = given.get(column, {}).get("pixelSize", DEFAULT_WIDTH)
        is_unset = STYLED not in tab.metadata and width == DEFAULT_WIDTH
        # An inserted column takes its neighbour's width, which nobody chose for it.
        if table.at(table.header_row, column) in new:
            width = WIDTHS.get(names.get(column, ""), DEFAULT_WIDTH)
        elif given.get(column, {}).get("hiddenByUser"):
            width = 0
        elif is_unset and names.get(column) in WIDTHS:
            width = WIDTHS[names[column]]
            ours.append(column)
        widths.append(width)
    result = table.columns.get("result", table.width)
    squeezable = [column for column in ours if column < result]
    excess = sum(widths[:result]) + WIDTHS["result"] + WIDTHS["reason"] - SCREEN_PIXELS
    slack = {c: widths[c] - max(DEFAULT_WIDTH, widths[c] * MOST_SQUEEZE) for c in squeezable}
    if 0 < excess <= (total := sum(slack.values())):
        for column in squeezable:
            widths[column] -= ceil(slack[column] * excess / total)
    return widths


def _moves_into_view(
    tab: GoogleTab, table: Table, details: Json, new: Collection[str]
) -> list[Json]:
    """A Google Sheet cannot be saved scrolled, so new results that are out of view go by the id."""
    shown = [table.columns[name] for name in IN_VIEW if name in table.columns]
    added = [column for column in shown if table.header[column] in new]
    widths, reason = _column_widths(tab, table, details, new), table.columns.get("reason")
    if reason is None or reason not in added or sum(widths[: reason + 1]) <= SCREEN_PIXELS:
        return []
    place = max(tab.frozen_columns, _id_columns(table, widths), 1)
    return [tab.move(column, to) for to, column in enumerate(sorted(added), place) if to < column]


def _id_columns(table: Table, widths: list[int]) -> int:
    """How many columns to freeze so that the id stays in view, or 0 if that takes too much room."""
    count = table.columns.get("case_id", -1) + 1
    return count if sum(widths[:count]) <= MOST_FROZEN_PIXELS else 0


def _folds(tab: GoogleTab, table: Table, details: Json, new: Collection[str]) -> list[Json]:
    added = {name: c for name, c in table.columns.items() if table.header[c] in new}
    # A column that is added at the edge takes after `run_info`, so each is told which it is.
    unfolded = (name for name in added if name not in FOLDED)
    changes = [tab.set_hidden(added[name], name in HIDDEN) for name in unfolded]
    grouped = [each["range"] for each in details.get("columnGroups", ())]
    for run in consecutive(added[name] for name in FOLDED if name in added):
        # Google would join it to a group that it touches.
        if all(g["endIndex"] < run.start or g.get("startIndex", 0) > run.stop for g in grouped):
            changes += tab.fold(run)
    return changes


def _wider_filters(details: Json, table: Table) -> list[Json]:
    """Sorting by a filter that ends before our columns would part each case from its result."""

    def widened(holder: Json) -> Json | None:
        rows, columns = spans(area := holder.get("range", {}))
        first = min(table.columns.values(), default=0)
        is_short = rows.start == table.header_row and first in columns and columns.stop < end
        return area | {"endColumnIndex": end} if is_short else None

    end = 1 + max(column for column, header in enumerate(table.header) if header)
    changes: list[Json] = []
    for each in details.get("tables", ()):
        if area := widened(each):
            changes.append({"updateTable": {"table": each | {"range": area}, "fields": "range"}})
    for each in details.get("filterViews", ()):
        if "tableId" not in each and (area := widened(each)):
            view = {"filterViewId": each.get("filterViewId", 0), "range": area}
            changes.append({"updateFilterView": {"filter": view, "fields": "range"}})
    if "tableId" not in (basic := details.get("basicFilter", {})) and (area := widened(basic)):
        # With its `sortSpecs`, Google would sort the rows again.
        kept = {"range": area, "filterSpecs": basic.get("filterSpecs", [])}
        changes.append({"setBasicFilter": {"filter": kept}})
    return changes


def case_styles(
    tab: GoogleTab, table: Table, details: Json, new_headers: Collection[str]
) -> list[Json]:
    """`details` is the top of the tab as Google describes it; it is empty for a new tab."""
    top, is_first = table.header_row, STYLED not in tab.metadata
    data = details.get("data", [{}])[0]
    rows = [row.get("values", []) for row in data.get("rowData", ())]
    old_widths = dict(enumerate(each.get("pixelSize") for each in data.get("columnMetadata", ())))
    widths = _column_widths(tab, table, details, new_headers)
    ruled = [spans(a)[1] for rule in details.get("conditionalFormats", ()) for a in rule["ranges"]]
    changes = [tab.add_metadata(STYLED)] if is_first else []
    # Google refuses the whole batch for one change to a protected range, a frozen part of a merged
    # cell, or a drop-down in a range that was converted to a table.
    locked_from = {top, *(spans(lock.get("range", {}))[0].start for lock in tab.protections)}
    is_cut = any(top in rows and top + 1 in rows for rows, _ in tab.merged)
    can_freeze = top < min(MOST_FROZEN_ROWS, tab.rows - 1) and not is_cut
    if is_first and can_freeze and not tab.frozen_rows and not tab.is_fully_protected:
        changes.append(tab.freeze(top + 1))
    ids = _id_columns(table, widths)
    splits_merge = any(ids - 1 in columns and ids in columns for _, columns in tab.merged)
    can_freeze_ids = 0 < ids < tab.columns and not (splits_merge or tab.is_fully_protected)
    if is_first and can_freeze_ids and not tab.frozen_columns:
        changes.append(tab.freeze(ids, "frozenColumnCount"))
    if not tab.is_fully_protected:
        changes += _folds(tab, table, details, new_headers)
    for name, column in table.columns.items():
        is_new = table.header[column] in new_headers
        if not (is_first or is_new) or any(tab.is_protected(row, column) for row in locked_from):
            continue
        cells: list[Json] = [row[column] if column < len(row) else {} for row in rows[top:]]
        head = cells.pop(0) if cells else {}
        formats = {key for cell in cells for key in cell.get("userEnteredFormat", ())}
        header, body = tab.area(top, column), tab.area(top + 1, column, None)
        if is_new or not head.get("userEnteredFormat"):
            changes.append(set_format(header, HEADER))
        if not head.get("note") and (note := header_note(name)):
            changes.append(set_note(header, note))
        wrap = WRAP | ({"wrapStrategy": "CLIP"} if name == "run_info" else {})
        if unset := {key: value for key, value in wrap.items() if is_new or key not in formats}:
            changes.append(set_format(body, unset))
        if widths[column] not in (0, old_widths.get(column, DEFAULT_WIDTH)):
            changes.append(tab.set_width(column, widths[column]))
        # A column that is added at the edge takes after its neighbour, tick boxes and all.
        is_validated = any("dataValidation" in cell for cell in cells)
        is_typed = any(covers(each["range"], top, column) for each in details.get("tables", ()))
        if role_of(name) == "human_verdict" and (is_new or not is_validated) and not is_typed:
            changes.append(set_validation(body, "ONE_OF_LIST", "pass", "fail"))
        elif is_new and is_validated and not is_typed:
            changes.append({"setDataValidation": {"range": body}})
        if range(column, column + 1) not in ruled:
            for text, (colour, _) in COLOURS.get(role_of(name), {}).items():
                changes.append(_rule(body, "TEXT_EQ", text, {"backgroundColorStyle": _rgb(colour)}))
    return changes


def set_format(area: Json, style: Json) -> Json:
    """Sets these fields and no others. `a.b` names a nested one."""
    nested: Json = {}
    for path, value in style.items():
        outer, _, inner = path.partition(".")
        nested[outer] = {inner: value} if inner else value
    fields = ",".join(f"userEnteredFormat.{path}" for path in style)
    return {"repeatCell": {"range": area, "cell": {"userEnteredFormat": nested}, "fields": fields}}


def set_note(area: Json, note: str) -> Json:
    return {"repeatCell": {"range": area, "cell": {"note": note}, "fields": "note"}}


def set_validation(area: Json, kind: str, *choices: str) -> Json:
    """A drop-down that still takes other words, or with `BOOLEAN` a tick box."""
    condition = {"type": kind, "values": [{"userEnteredValue": choice} for choice in choices]}
    rule = {"condition": condition, "showCustomUi": True, "strict": False}
    return {"setDataValidation": {"range": area, "rule": rule, "filteredRowsIncluded": True}}


def highlight_first_row(tab: GoogleTab) -> Json:
    """A rule, as plain formatting would move down with the row."""
    style = {"backgroundColorStyle": _rgb(HEADER_FILL), "textFormat": {"bold": True}}
    return _rule({"sheetId": tab.id}, "CUSTOM_FORMULA", "=ROW()=2", style)


def _rule(area: Json, kind: str, value: str, style: Json) -> Json:
    condition = {"type": kind, "values": [{"userEnteredValue": value}]}
    rule = {"ranges": [area], "booleanRule": {"condition": condition, "format": style}}
    return {"addConditionalFormatRule": {"rule": rule}}


def _rgb(colour: str) -> Json:
    shares = (round(byte / 255, 3) for byte in bytes.fromhex(colour)[-3:])
    return {"rgbColor": dict(zip(("red", "green", "blue"), shares, strict=True))}
