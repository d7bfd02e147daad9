"""Edits made in a tab's XML. Whatever they do not touch stays as it was."""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import Literal

from lxml.etree import fromstring, tostring

from csv_evals.sheets.side_tabs import is_count
from csv_evals.sheets.table import Edits, Table, column_letters
from csv_evals.sheets.xlsx.package import (
    Area,
    Element,
    Package,
    area,
    cells_by_column,
    namespace,
    section,
)
from csv_evals.sheets.xlsx.styles import Styler
from csv_evals.sheets.xlsx.tables import widen_table
from csv_evals.sheets.xlsx.view import extend_filter, open_on, set_view

# What XML cannot hold, and text that would be mistaken for the escape of such a character.
UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
SCORE = re.compile(r"[01]|0\.\d*[1-9]")


def write_cells(
    package: Package,
    title: str,
    table: Table,
    edits: Edits,
    kind: Literal["cases", "own", "prompt"] = "cases",
    formulas: Sequence[Area] = (),
) -> None:
    """`table` is the tab with the edits already made. No table may grow over `formulas`."""
    part, rows = package.tabs[title], list[bytes]()
    sheet = package.edit_tab(part, rows)
    edits = _unmerged(sheet, table, edits)
    has_header = kind != "prompt"
    new_columns = set(edits.get(table.header_row, ()) if has_header else ())
    styler = Styler(package, title, table, new_columns, has_header)
    if styler.first_time:
        set_view(sheet, table, styler.widths)
    if styler.first_time and kind == "cases":
        open_on(package, title)
    if has_header:
        extend_filter(package, title, table, may_add=styler.first_time)
        merged = [area(merge.get("ref", "")) for merge in sheet.findall("{*}mergeCells/*")]
        if names := widen_table(package, title, table, new_columns, [*merged, *formulas]):
            edits[table.header_row] = edits.get(table.header_row, {}) | names
    writer = _Writer(sheet, table, edits, styler, counts_are_numbers=kind == "own")
    written, number, tag = {}, -1, namespace(sheet) + "row"
    for row in package.stream(part, tag):
        number = int(row.get("r") or number + 2) - 1
        written[number] = writer.write_row(row, number)
    for number in sorted(edits.keys() - written.keys()):
        row = sheet.makeelement(tag, nsmap=sheet.nsmap)  # type: ignore[arg-type]
        written[number] = writer.write_row(row, number)
    rows += (written[number] for number in sorted(written))
    corner = table.cell_name(len(table.grid) - 1, table.width - 1)
    section(sheet, "dimension").set("ref", f"A1:{corner}")
    if writer.lost_formulas:
        package.remove("calcChain")  # Excel calls it damage if this lists a formula that is gone
    # Formulas keep their saved values, but those that count our cells must count again.
    if not (calculation := section(package.edit(package.main), "calcPr")).get("fullCalcOnLoad"):
        calculation.attrib.update({"calcId": "0", "fullCalcOnLoad": "1"})


class _Writer:
    def __init__(
        self, sheet: Element, table: Table, edits: Edits, styler: Styler, counts_are_numbers: bool
    ) -> None:
        self.counts_are_numbers = counts_are_numbers
        self.table, self.edits, self.styler = table, edits, styler
        self.letters = list(map(column_letters, range(table.width)))
        self.cell, self.formula = namespace(sheet) + "c", namespace(sheet) + "f"
        self.prefix = f"{sheet.prefix}:" if sheet.prefix else ""
        self.score = table.columns.get("judge_score")
        # lxml repeats the tab's namespaces in a row that is written alone.
        self.declared = [
            f' xmlns{f":{prefix}" if prefix else ""}="{uri}"'.encode()
            for prefix, uri in sheet.nsmap.items()
        ]
        self.lost_formulas: set[str | None] = set()  # by shared id

    def write_row(self, row: Element, number: int) -> bytes:
        row.set("r", str(number + 1))
        restyle = self.styler.first_time and self.table.header_row <= number < len(self.table.grid)
        last_cells = ""
        if restyle or number in self.edits:
            last_cells = self._write_cells(row, number, restyle)
            self.styler.fit_height(row, number)
        self._drop_overwritten_formulas(row)
        row.text = row.text or ""  # so that even an empty row has an end tag
        xml = tostring(row, encoding="UTF-8", with_tail=False)
        for declaration in self.declared:
            xml = xml.replace(declaration, b"", 1)
        end = xml.rindex(b"</")
        return b"".join((xml[:end], last_cells.encode(), xml[end:]))

    def _drop_overwritten_formulas(self, row: Element) -> None:
        """One formula may fill many cells. If we write into them, the rest keep their values."""
        for formula in list(row.iter(self.formula)):
            shared, cells = formula.get("si"), formula.get("ref")
            lost = shared and shared in self.lost_formulas
            if lost or (cells and not shared and _is_edited(area(cells), self.edits)):
                self.lost_formulas.add(shared)
                if (cell := formula.getparent()) is not None:
                    cell.remove(formula)
                    cell.attrib.pop("cm", "")  # the mark of a formula that spills

    def _write_cells(self, row: Element, number: int, restyle: bool) -> str:
        """Returns the XML of the cells that end the row, as text is far quicker than elements."""
        edits, style, label = self.edits.get(number, {}), self.styler.style, str(number + 1)
        row.attrib.pop("spans", "")
        kept, old_styles = {}, {}
        for column, cell in cells_by_column(row, self.cell):
            base = cell.get("s")
            if restyle and column < len(self.letters):
                cell.set("s", base := style(base, number, column, False))
            if column in edits:
                old_styles[column] = base
                for formula in cell.iterchildren(self.formula):
                    self.lost_formulas.add(formula.get("si") if formula.text else None)
            else:
                kept[column] = cell
                if cell.get("r") is None:
                    cell.set("r", column_letters(column) + label)
        last, ending, is_changed = max(kept, default=-1), [], len(kept) != len(row)
        for column, text in sorted(edits.items()):
            if text or column in old_styles:
                look = style(old_styles.get(column), number, column, True)
                xml = self._cell_xml(column, label, look, text)
                if column > last:
                    ending.append(xml)
                else:
                    holder = b"<row%s>%s</row>" % (b"".join(self.declared), xml.encode())
                    kept[column], is_changed = fromstring(holder)[0], True
        if is_changed or list(kept) != sorted(kept):
            row[:] = [kept[column] for column in sorted(kept)]
        return "".join(ending)

    def _cell_xml(self, column: int, row: str, style: str, text: str) -> str:
        x, start = self.prefix, f'c r="{self.letters[column]}{row}" s="{style}"'
        if not text:
            return f"<{x}{start}/>"
        is_score = column == self.score and SCORE.fullmatch(text)
        if is_score or (self.counts_are_numbers and is_count(text)):
            return f"<{x}{start}><{x}v>{text}</{x}v></{x}c>"  # a number, so that it can be averaged
        has_spaces = text[0].isspace() or text[-1].isspace() or "\n" in text
        t = 't xml:space="preserve"' if has_spaces else "t"
        return f'<{x}{start} t="inlineStr"><{x}is><{x}{t}>{_escaped(text)}</{x}t></{x}is></{x}c>'


@lru_cache(maxsize=64)  # most cells repeat the row above
def _escaped(text: str) -> str:
    if "_x" in text or not text.replace("\n", "").isprintable():
        text = UNWRITABLE.sub(lambda character: f"_x{ord(character[0]):04X}_", text)
    return escape(text, quote=False).replace("\r", "&#13;")


def _is_edited(cells: Area, edits: Edits) -> bool:
    rows, columns = cells
    return any(column in columns for row in rows for column in edits.get(row, ()))


def _unmerged(sheet: Element, table: Table, edits: Edits) -> Edits:
    """A merged cell would hide what is written under it, so each of its rows gets its own."""
    edits = dict(edits)
    for merges in sheet.findall("{*}mergeCells"):
        for merge in list(merges):
            rows, columns = area(merge.get("ref", ""))
            rows = rows[: max(0, len(table.grid) - rows.start)]
            if _is_edited((rows, columns), edits):
                merges.remove(merge)
                for row in rows[1:]:
                    if text := table.at(row, columns[0]):
                        edits[row] = {columns[0]: text} | edits.get(row, {})
        merges.set("count", str(len(merges)))
        if not len(merges):
            sheet.remove(merges)
    return edits
