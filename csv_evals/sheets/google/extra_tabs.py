"""Writing a whole tab beside the cases: one of ours, or the prompt."""

from csv_evals.language import tr
from csv_evals.sheets.google.service import Spreadsheet
from csv_evals.sheets.google.style import HEADER, WRAP, set_format, set_note
from csv_evals.sheets.google.tabs import OWN_TAB, GoogleTab, Json
from csv_evals.sheets.side_tabs import content_hash, free_title, is_count
from csv_evals.sheets.table import Grid

PLAIN_TEXT = {"numberFormat.type": "TEXT"}  # a typed 007, 1.0850 or -3% stays as it was typed
WIDEST_COLUMN = 300  # pixels
PROMPT_COLUMNS = 4  # for the versions to compare
CHART_COLUMNS = 6  # left empty beside the table, for its chart to lie over


def write_own_tab(book: Spreadsheet, name: str, grid: Grid, chart: str = "") -> str:
    """One try. Returns the tab's title. `chart` is the title of a chart of columns A and B."""
    book.wait_for_quota("write")
    book.forget_tabs()
    label, width = f"{OWN_TAB}{content_hash(name, grid)}", max(map(len, grid))
    if unedited := _unedited_tab(book, name):
        tab, old_label = unedited
        if old_label == label:
            return tab.title
        changes = [*tab.grow(len(grid), width), tab.clear(), tab.remove_metadata(old_label)]
    else:
        title = free_title(name, (each.title for each in book.tabs()))
        tab = GoogleTab.new(title, len(grid) + 1, width + (CHART_COLUMNS if chart else 0))
        changes = [tab.add(), tab.freeze(1)]
        for column in range(width):
            longest = max(len(row[column]) for row in grid if column < len(row))
            changes.append(tab.set_width(column, min(WIDEST_COLUMN, 30 + 8 * longest)))
    values = [[int(text) if is_count(text) else text for text in row] for row in grid]
    changes += [tab.fill(0, 0, values), tab.add_metadata(label)]
    changes += [set_format(tab.area(0, 0, None, width), WRAP)]
    changes += [set_format(tab.area(0, 0, 1, width), HEADER)]
    if chart:
        changes += [*tab.grow(0, width + 1), _bar_chart(tab, chart, len(grid), width)]
    book.change(changes)
    book.forget_tabs()
    return tab.title


def _bar_chart(tab: GoogleTab, title: str, rows: int, at_column: int) -> Json:
    """Our chart has its tab's id, so a later write finds it, wherever it was dragged."""
    names, counts = ({"sourceRange": {"sources": [tab.area(0, c, rows)]}} for c in (0, 1))
    bars = {
        "chartType": "BAR",
        "legendPosition": "NO_LEGEND",
        "headerCount": 1,
        "domains": [{"domain": names}],
        "series": [{"series": counts, "targetAxis": "BOTTOM_AXIS"}],
    }
    spec = {"title": title, "basicChart": bars}
    if tab.id in tab.charts:
        return {"updateChartSpec": {"chartId": tab.id, "spec": spec}}
    corner = {"sheetId": tab.id, "rowIndex": 1, "columnIndex": at_column}
    position = {"overlayPosition": {"anchorCell": corner, "widthPixels": 500}}
    return {"addChart": {"chart": {"chartId": tab.id, "spec": spec, "position": position}}}


def _unedited_tab(book: Spreadsheet, name: str) -> tuple[GoogleTab, str] | None:
    """The tab that we wrote under this name, and its label, if it still holds what we wrote."""
    ours = [tab for tab in book.tabs() if tab.is_own]
    grids = book.read([tab.a1() for tab in ours], "UNFORMATTED_VALUE")
    for tab, grid in zip(ours, grids, strict=True):
        label = f"{OWN_TAB}{content_hash(name, [list(map(str, row)) for row in grid])}"
        if label in tab.metadata:
            return tab, label
    return None


def new_prompt_tab(cells: list[str]) -> list[Json]:
    note = tr(
        "The prompt: column A, from the top. {{input}} or {{any column}} puts in a case's cell."
    )
    tab = GoogleTab.new("prompt", len(cells) + 50, PROMPT_COLUMNS)
    return [
        tab.add(),
        tab.fill(0, 0, [[text] for text in cells]),
        set_format(tab.area(0, 0, None, PROMPT_COLUMNS), WRAP | PLAIN_TEXT),
        *(tab.set_width(column, 700) for column in range(PROMPT_COLUMNS)),
        set_note(tab.area(0, 0), note),
    ]
