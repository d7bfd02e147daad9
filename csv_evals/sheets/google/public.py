"""A sheet that is shared by link, downloaded with no credentials."""

import csv
import io
import re
from functools import cache, cached_property

import requests

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.sheets.google.cells import cases_table, error_like_cells
from csv_evals.sheets.google.link import Link
from csv_evals.sheets.google.service import TIMEOUT, check_status, offline, retrying
from csv_evals.sheets.google.signin import how_to_sign_in
from csv_evals.sheets.side_tabs import check_no_errors
from csv_evals.sheets.tab_choice import likeliest_tab, no_such_tab, service_tab, tabs_of_cases
from csv_evals.sheets.table import HEADER_SEARCH_ROWS, Grid, Sheet, Table
from csv_evals.sheets.xlsx.package import Package
from csv_evals.sheets.xlsx.reading import Place, Reader, Worksheet

LONGEST_TITLE = 31  # in a workbook


class PublicSheet(Sheet):
    """Only a CSV export has cells as people see them, and only a workbook has tabs by name."""

    def __init__(self, link: Link, tab: str | None) -> None:
        self.link, self._asked_for = Link(link.key) if tab else link, tab
        self.name = str(self.link)

    @property
    def location(self) -> str:  # type: ignore[override]
        """The same however the tab was reached, so that it has one history."""
        self.read()
        return f"{Link(self.link.key)}{self.tab_suffix}"

    @property
    def default_out(self) -> str:  # type: ignore[override]
        return f"sheet-{self.link.key[:8]}.results.xlsx"

    def read(self) -> Table:
        return self._table

    def read_tab(self, name: str) -> Grid | None:
        titles = (title for title in self._reader.package.tabs if service_tab(title) == name)
        if (title := next(titles, None)) is None:
            return None
        tab = self._reader.tab(title)
        if name == "prompt":
            check_no_errors(tab.grid, _broken_formulas(tab.grid, tab), f"{self.name}, {title}")
        return tab.grid

    def case_tabs(self) -> list[str]:
        return tabs_of_cases(self._tops)

    def other_table(self, title: str) -> Table:
        tab = self._reader.tab(title)
        return cases_table(tab.grid, tab.merged, self.name, title)

    def check_writable(self) -> None:
        what = tr("cannot be filled in without signing in to Google.")
        raise UserError(what, how_to_sign_in(), self.name)

    def update(self, edit: object) -> None:
        self.check_writable()

    @cached_property
    def _reader(self) -> Reader:
        return Reader(Package(self._export("xlsx"), self.name), self.name)

    @cached_property
    def _tops(self) -> dict[str, Grid]:
        reader = self._reader
        return {title: reader.tab(title, HEADER_SEARCH_ROWS).grid for title in reader.package.tabs}

    @cached_property
    def _table(self) -> Table:
        text = self._export("csv", self.link.gid).decode("utf-8-sig", "replace")
        shown, saved = list(csv.reader(io.StringIO(text, newline=""))), cache(self._reader.tab)
        tops = self._tops
        # A CSV does not say which tab it is, and a workbook has no gids.
        alike = _most_like(shown[:HEADER_SEARCH_ROWS], tops)
        exported = _most_like(shown, {title: saved(title).grid for title in alike})[0]
        default, notices = likeliest_tab(tops)
        title = default
        if wanted := self._asked_for:
            names = (_letters(wanted), _letters(wanted[:LONGEST_TITLE]))
            if not (found := [each for each in tops if _letters(each) in names]):
                raise no_such_tab(wanted, tops, self.name)
            title, notices = wanted if wanted in found else found[0], []
        # People copy the address while they look at the prompt or the settings.
        elif self.link.gid is not None and not service_tab(exported):
            title, notices = exported, []
        self.tab_suffix, tab = "" if title == default else f"#{title}", saved(title)
        table = cases_table(shown if title == exported else tab.grid, tab.merged, self.name, title)
        table.errors = _broken_formulas(table.grid, tab)
        table.notices += notices
        return table

    def _export(self, kind: str, gid: int | None = None) -> bytes:
        def download() -> bytes:
            try:
                query = {"format": kind, "gid": gid}
                reply = requests.get(f"{self.link.base}/export", query, timeout=TIMEOUT)
            except requests.RequestException:
                raise offline(self.link) from None
            check_status(self.link, reply.status_code)
            if reply.status_code == 400 and gid is not None:
                raise self.link.missing_tab()
            # A private sheet answers with the sign-in page.
            if not reply.ok or "html" in reply.headers.get("content-type", ""):
                what = tr("is not shared by link, and no Google credentials were found.")
                fix = tr('Press Share and choose "Anyone with the link", or sign in.')
                raise UserError(what, fix + " " + how_to_sign_in(), self.name)
            return reply.content

        return retrying(download)


def _broken_formulas(shown: Grid, tab: Worksheet) -> list[Place]:
    return [place for place in error_like_cells(shown) if place in tab.formulas]


def _letters(text: str) -> str:
    """The two exports may differ in punctuation, as in 1,5 and 1.5."""
    return re.sub(r"\W+", "", text).casefold()


def _most_like(grid: Grid, others: dict[str, Grid]) -> list[str]:
    """The titles of those that differ from `grid` in the fewest cells."""

    def cells(rows: Grid) -> set[tuple[int, int, str]]:
        return {(r, c, _letters(t)) for r, row in enumerate(rows) for c, t in enumerate(row) if t}

    if len(others) == 1:
        return list(others)
    own = cells(grid)
    unlike = {title: len(own ^ cells(other)) for title, other in others.items()}
    return [title for title in others if unlike[title] == min(unlike.values())]
