"""What makes a filled tab pleasant to read.

A column is styled once, when it is added, and the whole tab when results first go into it.
So no rule is added twice, and what a person changes afterwards stays.
"""

from copy import deepcopy
from math import ceil

from csv_evals.sheets.columns import REVIEW_COLUMNS, role_of
from csv_evals.sheets.layout import COLOURS, FOLDED, HEADER_FILL, HIDDEN
from csv_evals.sheets.table import Table, column_letters
from csv_evals.sheets.xlsx.package import (
    Element,
    Package,
    append,
    area,
    insert,
    namespace,
    section,
)

WIDTHS = {"output": 60, "baseline_output": 60, "reason": 40, "checks": 80}
WIDTHS |= {"judge_reason": 50, "human_note": 30, "result": 11, "run_info": 19}
WIDEST, MOST_LINES, LINE = 50, 12, 15  # characters, lines, points
TALLEST = str(MOST_LINES * LINE + 3)
TEXT_FORMAT = "49"  # what a person types there stays text: 007, 5%, - a bullet
BARE_STYLES = (
    '<styleSheet xmlns="{}"><fonts><font><sz val="11"/><name val="Calibri"/></font></fonts><fills>'
    '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/>'
    "</fill></fills><borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellStyles>"
    '<cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)


class Styler:
    def __init__(
        self, package: Package, title: str, table: Table, new_columns: set[int], has_header: bool
    ) -> None:
        self.table, self.new_columns, self.has_header = table, new_columns, has_header
        self.sheet = package.edit(package.tabs[title])
        part = next(iter(package.related(package.main, "styles").values()), None)
        bare = BARE_STYLES.format(namespace(self.sheet).strip("{}"))
        self.styles = package.edit(part or package.add("styles", bare)[1])
        self.names = {column: role_of(name) for name, column in table.columns.items()}
        self.first_time = bool(new_columns & {0, table.columns.get("run_info")})
        self.columns = set(range(table.width)) if self.first_time else new_columns
        self._derived: dict[tuple[str | None, bool, int, bool], str] = {}
        self._header_style: str | None = None
        self.widths = self._set_widths()
        self._wrapping = [
            (column, width)
            for column, width in enumerate(self.widths)
            if width and self.names.get(column) != "run_info"
        ]
        for column in sorted(self.columns):
            if column in new_columns and self.names.get(column) in COLOURS:
                self._colour(column)
            if self.names.get(column) == "human_verdict":
                self._offer_verdicts(column)

    def style(self, base: str | None, row: int, column: int, written: bool) -> str:
        """The style for a cell that has the style `base`."""
        key = base, self.has_header and row == self.table.header_row, column, written
        return self._derived.get(key) or self._derived.setdefault(key, self._derive(*key))

    def _derive(self, base: str | None, header: bool, column: int, written: bool) -> str:
        if header and not written:
            self._header_style = base  # our headers take after the last of the person's
        elif header:
            base = self._header_style or base
        known = section(self.styles, "cellXfs")
        if not len(known):
            append(known, "xf", numFmtId=0, fontId=0, fillId=0, borderId=0)
        style = deepcopy(known[int(base) if base and int(base) < len(known) else 0])
        name = self.names.get(column)
        if header and style.get("fillId", "0") == style.get("fontId", "0") == "0":
            style.attrib.update(self._header_attributes())
        if written and name != "judge_score":
            style.attrib.update({"numFmtId": TEXT_FORMAT, "applyNumberFormat": "1"})
        if base is None or column in self.columns:
            if (alignment := style.find("{*}alignment")) is None:
                style.insert(0, alignment := append(style, "alignment"))
            if alignment.get("vertical", "bottom") == "bottom":
                alignment.set("vertical", "top")
            if name == "run_info" and not header:
                # Clipped, so that it neither stretches the row nor spills out.
                alignment.attrib.update({"horizontal": "fill", "wrapText": "0"})
            else:
                alignment.set("wrapText", "1")
            style.set("applyAlignment", "1")
        if name in REVIEW_COLUMNS and column in self.new_columns and not header:
            # They are for people to type in, even if the tab is protected.
            style[:] = [*style.findall("{*}alignment"), append(style, "protection", locked=0)]
            style.set("applyProtection", "1")
        return _index_of(style, known)

    def _header_attributes(self) -> list[tuple[str, str]]:
        fonts, fills = section(self.styles, "fonts"), section(self.styles, "fills")
        font = deepcopy(fonts[0]) if len(fonts) else append(fonts, "font")
        font[:] = [append(font, "b"), *(e for e in font if not str(e.tag).endswith("}b"))]
        fill = fills.makeelement(namespace(fills) + "fill")
        append(append(fill, "patternFill", patternType="solid"), "fgColor", rgb=HEADER_FILL)
        ids = {"fontId": _index_of(font, fonts), "fillId": _index_of(fill, fills)}
        return [*ids.items(), ("applyFont", "1"), ("applyFill", "1")]

    def fit_height(self, row: Element, number: int) -> None:
        """Let a row grow with its text, but not past a screen. A person's own height stays."""
        if row.get("customHeight") in ("1", "true") and row.get("ht") != TALLEST:
            return
        lines, cells = 1, self.table.grid[number]
        for column, width in self._wrapping:
            if "\n" in (text := cells[column]):
                parts = text.split("\n", MOST_LINES)
                lines = max(lines, sum([ceil(len(line) / width) or 1 for line in parts]))
            elif len(text) > width * lines:
                lines = ceil(len(text) / width)
        # Not every program fits a row to its text on opening.
        row.set("ht", str(min(lines, MOST_LINES) * LINE + 3))
        row.set("customHeight", "1" if lines >= MOST_LINES else "0")

    def _set_widths(self) -> list[float]:
        """Returns each column's width in characters, which is 0 if it is hidden."""
        table, holder = self.table, section(self.sheet, "cols")
        spans = [(int(e.get("min", 0)), int(e.get("max", 0)), dict(e.items())) for e in holder]
        holder.clear()
        widths, usual = [], self.sheet.find("{*}sheetFormatPr[@defaultColWidth]")
        default = 9 if usual is None else usual.get("defaultColWidth", 9)
        for column in range(table.width):
            own = next((given for low, high, given in spans if low <= column + 1 <= high), {})
            element = append(holder, "col")
            element.attrib.update(own | {"min": str(column + 1), "max": str(column + 1)})
            width, wanted = float(element.get("width", default)), self._wanted_width(column)
            # Programs save their default width as if a person had chosen it.
            is_default = column in self.columns and 8 < width < min(15, wanted)
            if column in self.new_columns or is_default:
                width = wanted
                element.set("customWidth", "1")
            if column in self.new_columns:
                element.set("style", self.style(element.get("style"), -1, column, True))
                self._show_or_hide(element, self.names.get(column))
            element.set("width", str(width))
            widths.append(0 if element.get("hidden") in ("1", "true") else width)
        for low, high, given in spans:
            if high > table.width:
                append(holder, "col").attrib.update(given | {"min": str(max(low, table.width + 1))})
        return widths

    def _show_or_hide(self, column: Element, name: str | None) -> None:
        column.attrib.pop("hidden", "")
        if name in (*HIDDEN, *FOLDED):
            column.set("hidden", "1")
        left = column.getprevious()
        # Excel reads that a group is collapsed from its left neighbour, LibreOffice from its right.
        if left is not None and (name in FOLDED) != (left.get("outlineLevel") == "1"):
            (left if name in FOLDED else column).set("collapsed", "1")
        if name not in FOLDED:
            return
        column.set("outlineLevel", "1")
        defaults = section(self.sheet, "sheetFormatPr")
        defaults.set("defaultRowHeight", defaults.get("defaultRowHeight", str(LINE)))
        if defaults.get("outlineLevelCol", "0") == "0":
            defaults.set("outlineLevelCol", "1")
            # The button that unfolds them goes on their left, as `run_info` would hide it.
            section(section(self.sheet, "sheetPr"), "outlinePr").set("summaryRight", "0")

    def _wanted_width(self, column: int) -> int:
        table = self.table
        cells = (
            table.at(row, column)[:500] for row in range(table.header_row, len(table.grid))[:200]
        )
        longest = max(len(line) for cell in cells for line in cell.split("\n"))
        least = len(table.at(table.header_row, column)) + 5  # room for the filter's button
        usual = WIDTHS.get(self.names.get(column, ""), min(WIDEST, longest + 2))
        return max(usual, min(WIDEST, least))

    def _below_header(self, column: int) -> str:
        letters = column_letters(column)
        return f"{letters}{self.table.header_row + 2}:{letters}1048576"

    def _colour(self, column: int) -> None:
        rules = self.sheet.findall("{*}conditionalFormatting/*")
        last = max((int(rule.get("priority", 0)) for rule in rules), default=0)
        holder = insert(self.sheet, "conditionalFormatting", sqref=self._below_header(column))
        known = section(self.styles, "dxfs")
        colours = COLOURS[self.names[column]]
        for priority, (word, (fill, ink)) in enumerate(colours.items(), last + 1):
            look = known.makeelement(namespace(known) + "dxf")
            append(append(look, "font"), "color", rgb=ink)
            append(append(append(look, "fill"), "patternFill"), "bgColor", rgb=fill)
            rule = append(holder, "cfRule", type="cellIs", operator="equal", priority=priority)
            rule.set("dxfId", _index_of(look, known))
            append(rule, "formula").text = f'"{word}"'

    def _offer_verdicts(self, column: int) -> None:
        checked = (
            rule.get("sqref") or rule.findtext("{*}sqref") or ""
            for rule in self.sheet.iter("{*}dataValidation")
        )
        if not any(column in area(each)[1] for areas in checked for each in areas.split()):
            holder = section(self.sheet, "dataValidations")
            rule = append(holder, "dataValidation", type="list", allowBlank=1)
            rule.set("sqref", self._below_header(column))
            append(rule, "formula1").text = '"pass,fail"'


def _index_of(style: Element, known: Element) -> str:
    """Its index among the known styles. It is added unless an equal one is there."""

    def shape(element: Element) -> list[object]:
        return [(each.tag, dict(each.items())) for each in element.iter()]

    wanted = shape(style)
    index = next((i for i, other in enumerate(known) if shape(other) == wanted), len(known))
    if index == len(known):
        known.append(style)
    known.set("count", str(len(known)))
    return str(index)
