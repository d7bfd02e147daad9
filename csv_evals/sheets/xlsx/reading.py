"""A workbook's tabs, as the text that a person sees in them."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property

from csv_evals.sheets.table import Grid, Table, check_size
from csv_evals.sheets.values import DAY_ZERO
from csv_evals.sheets.xlsx import numbers
from csv_evals.sheets.xlsx.package import Area, Element, Package, area, cells_by_column, namespace

Place = tuple[int, int]
ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
CALC_ID = "124519"  # what openpyxl and XlsxWriter give a workbook


@dataclass
class Worksheet:
    grid: Grid = field(default_factory=list)
    formulas: dict[Place, tuple[str, str | None]] = field(default_factory=dict)  # text, shared id
    unsaved: list[Place] = field(default_factory=list)  # formulas with no value
    errors: list[Place] = field(default_factory=list)  # #REF! or the like, not typed as text
    spills: list[Area] = field(default_factory=list)  # the cells that one formula fills
    dates: dict[Place, date] = field(default_factory=dict)
    merged: list[Area] = field(default_factory=list)


class Reader:
    def __init__(self, package: Package, name: str) -> None:
        self.package, self.name = package, name
        book = package.book
        self._row, self._cell, self._value, self._formula, self._inline, self._text, self._run = (
            namespace(book) + tag for tag in ("row", "c", "v", "f", "is", "t", "r")
        )
        self._from_1904 = any(
            e.get("date1904") in ("1", "true") for e in book.iter("{*}workbookPr")
        )
        # XlsxWriter, which pandas uses, saves 0 for each formula and leaves the rest to Excel.
        self._zero_is_unsaved = any(
            e.get("calcId") == CALC_ID and e.get("fullCalcOnLoad") for e in book.iter("{*}calcPr")
        )

    @cached_property
    def _strings(self) -> list[str]:
        parts = self.package.related(self.package.main, "sharedStrings").values()
        return [self._string(each) for part in parts for each in self.package.stream(part, "{*}si")]

    @cached_property
    def _formats(self) -> list[str | int]:
        """For each style, its format's code, or its number if that is built in."""
        formats: list[str | int] = []
        for part in self.package.related(self.package.main, "styles").values():
            styles = self.package.xml(part)
            own = {e.get("numFmtId"): e.get("formatCode") for e in styles.findall("{*}numFmts/*")}
            ids = (style.get("numFmtId", "0") for style in styles.findall("{*}cellXfs/*"))
            formats += [own.get(number) or int(number) for number in ids]
        return formats

    def tab(self, title: str, most_rows: int | None = None, formatted: bool = True) -> Worksheet:
        tab, row = Worksheet(), -1
        grid, width = tab.grid, 0
        for element in self.package.stream(self.package.tabs[title], self._row, "{*}mergeCell"):
            if element.tag != self._row:
                tab.merged.append(area(element.get("ref", "")))
                continue
            row = int(element.get("r") or row + 2) - 1
            if most_rows and row >= most_rows:
                break
            if cells := self._cells(element, row, tab, formatted):
                width = max(width, len(cells))
                check_size(row + 1, width, f"{self.name}, {title}")
                grid += ([] for _ in range(len(grid), row + 1))
                grid[row] = cells
        return tab

    def totals(self, title: str) -> set[int]:
        """The total rows of the ranges that were formatted as tables."""
        parts = self.package.related(self.package.tabs[title], "table").values()
        lists = (e for e in map(self.package.xml, parts) if e.get("totalsRowCount", "0") != "0")
        return {area(each.get("ref", ""))[0][-1] for each in lists}

    def _cells(self, element: Element, row: int, tab: Worksheet, formatted: bool) -> list[str]:
        cells: list[str] = []
        for column, cell in cells_by_column(element, self._cell):
            text, formula = None, None
            for child in cell:
                if (tag := child.tag) == self._value:
                    text = child.text or ""
                elif tag == self._inline:
                    text = self._string(child)
                elif tag == self._formula:
                    formula = child
            kind = cell.get("t", "n")
            if formula is not None:
                tab.formulas[row, column] = formula.text or "", formula.get("si")
                is_missing = text is None or (kind != "str" and not text)
                if is_missing or (text == "0" and self._zero_is_unsaved):
                    tab.unsaved.append((row, column))
                if formula.get("t") == "array":
                    tab.spills.append(area(formula.get("ref", "A1")))
            if not text:
                continue
            if kind == "e" and (formula is not None or cell.get("vm")):  # `vm` is a picture's
                tab.errors.append((row, column))
            if kind == "s":
                text = self._strings[int(text)]
            elif kind in ("n", "d"):
                style = int(cell.get("s") or 0) if formatted else -1
                text = self._number(text, kind, style, tab, (row, column))
            elif kind == "b":
                text = "TRUE" if text in ("1", "true") else "FALSE"
            elif kind == "str":
                text = _unescaped(text)
            if text:
                if column != len(cells):
                    check_size(1, column, self.name)
                    cells += [""] * (column - len(cells))
                cells.append(text)
        return cells

    def _string(self, item: Element) -> str:
        if len(item) == 1 and (only := item[0]).tag == self._text:
            return _unescaped(only.text or "")
        # Text in several fonts; phonetic hints are not shown.
        runs = (
            e.text if e.tag == self._text else e.findtext(self._text)
            for e in item.iterchildren(self._text, self._run)
        )
        return _unescaped("".join(filter(None, runs)))

    def _number(self, text: str, kind: str, style: int, tab: Worksheet, place: Place) -> str:
        if kind == "d":  # the strict kind of workbook spells its dates out
            moment = datetime.fromisoformat(text if "-" in text[:5] else f"{DAY_ZERO}T{text}")
            since = moment.replace(tzinfo=None) - datetime.fromordinal(DAY_ZERO.toordinal())
            value = since / timedelta(1) - numbers.DAYS_TO_1904 * self._from_1904
        else:
            value = float(text)
        code = self._formats[style] if 0 <= style < len(self._formats) else 0
        if isinstance(code, int):
            code = numbers.built_in_format(code)
        if numbers.is_date(code) and (day := numbers.as_date(value, self._from_1904)):
            tab.dates[place] = day
        return numbers.format_number(value, code, self._from_1904)

    def contents(self, title: str) -> list[tuple[Place, str]]:
        """What was typed in a tab, in a form that saving it in another program does not change."""
        tab = self.tab(title, formatted=False)
        typed = {
            (row, column): " ".join(text.split())
            for row, cells in enumerate(tab.grid)
            for column, text in enumerate(cells)
        }
        firsts = {shared: place for place, (text, shared) in tab.formulas.items() if text}
        for place, (text, shared) in tab.formulas.items():
            if shared and not text:  # filled down from the first cell that has this id
                text = _translated(tab.formulas[firsts[shared]][0], firsts[shared], place)
            # LibreOffice saves a typed TRUE as the formula TRUE().
            typed[place] = re.sub(r"[\s']|\(\)|_XLFN\.", "", text.upper())
        return sorted(item for item in typed.items() if item[1])

    def comments(self, title: str) -> list[str]:
        """The text of a tab's comments and text boxes."""
        found = []
        for kind, tag in ("comments", "{*}comment"), ("drawing", "{*}txBody"):
            for part in self.package.related(self.package.tabs[title], kind).values():
                for remark in self.package.xml(part).iter(tag):
                    text = "".join(_unescaped(each.text or "") for each in remark.iter("{*}t"))
                    found.append("".join(text.split()))
        return sorted(filter(None, found))


def _translated(formula: str, origin: Place, place: Place) -> str:
    from openpyxl.formula.tokenizer import TokenizerError
    from openpyxl.formula.translate import Translator, TranslatorError

    start, end = (Table.cell_name(*each) for each in (origin, place))
    try:
        return str(Translator(f"={formula}", start).translate_formula(end))[1:]
    except (TranslatorError, TokenizerError):
        return formula


def _unescaped(text: str) -> str:
    """XML cannot hold every character, so a workbook writes a CR as `_x000D_`."""
    if "_x" not in text:
        return text
    units = ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
