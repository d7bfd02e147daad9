"""Which history belongs to which tab of a workbook. Tabs get renamed, so their cases decide.

A history is named when its tab is first run, and keeps that name: the workbook's, then a suffix.
"""

import glob
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from csv_evals.errors import UserError
from csv_evals.results.paths import place_and_tab, results_of
from csv_evals.results.rows import Rows
from csv_evals.settings import local_name
from csv_evals.sheets import Sheet, Table, open_file
from csv_evals.store import Store, runs, view_store
from csv_evals.store.histories import load_histories
from csv_evals.suite.cases import Context
from csv_evals.suite.identity import Identity, parts_of


class LastRun(NamedTuple):
    """A tab as it was last run."""

    title: str  # empty if it is known only to have been the default tab
    cases: list[Identity]


class TabHistories:
    """The tabs of one workbook, or of a Google Sheet that is read by its link."""

    def __init__(self, sheet: Sheet, source: Path | None, store_path: Path) -> None:
        """`source` is the workbook that the sheet is, or is a copy of."""
        self.sheet, self.source, self.store_path = sheet, source, store_path
        self.place = local_name(self.source) if self.source else sheet.location.partition("#")[0]
        self.owners: dict[str, str] = {}  # by results file, the suffix of the history in it
        self._in_files: dict[str, LastRun] = {}
        with view_store(store_path) as store:
            known = runs.suites_by_place(store)
        for location, name in known.items():
            if name == self.place or name.startswith(f"{self.place}#"):
                self.owners[location] = name.removeprefix(self.place)
        self._stored = set(self.owners.values())
        for path in self._results_files():
            if local_name(path) not in known:
                with suppress(UserError):  # reported when its own tab is run
                    self._read_results_file(path)

    def results_file(self, name: str) -> Path:
        """Where the open tab's results go. Two tabs never write over each other's."""
        suffix, word = name.removeprefix(self.place), re.sub(r"\W+", "_", self.sheet.read().tab)
        for path in self._results_files():
            if self.owners.get(local_name(path)) == suffix:
                return path
        has_own = self._file(word).exists() or (suffix and not self.source)
        words = chain([] if has_own else [""], [word], (f"{word}_{n}" for n in count(2)))
        paths = map(self._file, words)
        return next(p for p in paths if not (p.exists() and local_name(p) in self.owners))

    def _file(self, word: str) -> Path:
        if self.source:
            return results_of(self.source, word)
        usual = Path(self.sheet.default_out or "")
        return usual.with_name(usual.name.replace(".", f"-{word}.", 1)) if word else usual

    def _results_files(self) -> list[Path]:
        """The workbook's results files, with the default tab's last."""
        pattern = glob.escape(self._file("\0").name).replace("\0", "*")
        usual = self._file("")
        return [path for path in (*sorted(usual.parent.glob(pattern)), usual) if path.is_file()]

    def _read_results_file(self, path: Path) -> None:
        """Learn the history in a results file that the store has never seen."""
        rows = self._rows(open_file(path, filled=True).read())
        if run := rows.last_run:
            place, tab = place_and_tab(run.suite)
            has_own_sheet = path.with_name(Path(place).name or "sheet").is_file()
            if Path(place).name == Path(self.place).name or not has_own_sheet:
                suffix = self.owners[local_name(path)] = f"#{tab}" if tab else ""
                self._in_files[suffix] = LastRun(rows.table.tab, [r.recorded for r in rows.filled])

    def _rows(self, table: Table) -> Rows:
        return Rows(table, Context(self.source and self.source.parent, resources=None))

    def suffix(self) -> str:
        """What follows the workbook's name in that of the open tab's history."""
        title, usual = self.sheet.read().tab, self.sheet.tab_suffix
        found = self._match(title)
        if title in found:
            return found[title]
        taken = set(found.values())
        free = chain([usual, f"#{title}"], (f"#{title} {number}" for number in count(2)))
        return next(each for each in free if each not in taken)

    def title(self, name: str) -> str | None:
        """The title of the tab that has this history, if one does."""
        suffix = name.removeprefix(self.place)
        return next((title for title, its in self._match().items() if its == suffix), None)

    def _match(self, wanted: str = "") -> dict[str, str]:
        """By title, the suffix of each tab that has a history. No two get the same."""
        own, titles = self.sheet.read(), self.sheet.case_tabs()
        is_alone = titles == [own.tab]
        if is_alone and "run_info" not in own.columns and {*self.owners.values()} <= {""}:
            return {own.tab: ""}
        with view_store(self.store_path) as store:
            pasts = {suffix: _stored(store, self.place + suffix) for suffix in self._stored}
        pasts = self._in_files | pasts
        tabs: dict[str, list[Identity]] = {}
        for title in dict.fromkeys([own.tab, *titles]):
            with suppress(UserError):  # a tab of something else
                rows = self._rows(own if title == own.tab else self.sheet.other_table(title))
                tabs[title] = [row.identity for row in rows.all]
                if run := rows.last_run:  # it is filled in place
                    tab = place_and_tab(run.suite)[1]
                    cases = [row.recorded for row in rows.filled]
                    pasts.setdefault(f"#{tab}" if tab else "", LastRun(run.tab or tab or "", cases))
            if title == wanted:  # the usual case, which saves reading the other tabs
                same = {suffix: past for suffix, past in pasts.items() if past.title == title}
                found = _pair_tabs(tabs, same, titles[0])
                if found and _shares_most_inputs(tabs[title], pasts[found[title]].cases):
                    return found
        return _pair_tabs(tabs, pasts, titles[0])


def _stored(store: Store, name: str) -> LastRun:
    last = next(runs.past_runs(store, name), None)
    histories = load_histories(store, name).values()
    cases = [Identity(each.case_id, each.case, each.answer) for each in histories]
    if last and not cases and (run := runs.load_run(store, last.run.id)):  # of format 1
        cases = [Identity(each.case.id, each.case.fingerprint) for each in run.results]
    return LastRun((last and last.run.tab) or place_and_tab(name)[1] or "", cases)


def _pair_tabs(
    tabs: Mapping[str, list[Identity]], pasts: Mapping[str, LastRun], default: str
) -> dict[str, str]:
    """Match titles to suffixes: by shared inputs, then title, then criteria, answers and ids."""
    ranked = []
    for title, cases in tabs.items():
        features = _features(cases)
        for suffix, past in pasts.items():
            has_inputs = _shares_most_inputs(cases, past.cases)
            has_title = title == (past.title or default)
            if has_inputs or has_title:
                theirs = _features(past.cases)
                likeness = len(features & theirs) / (len(features | theirs) or 1)
                ranked.append(((has_inputs, has_title, likeness), title, suffix))
    pairs: dict[str, str] = {}
    for _, title, suffix in sorted(ranked, key=lambda each: each[0], reverse=True):
        if title not in pairs and suffix not in pairs.values():
            pairs[title] = suffix
    return pairs


def _shares_most_inputs(ours: Iterable[Identity], theirs: Iterable[Identity]) -> bool:
    one, other = ({parts_of(each.case).input for each in cases} for cases in (ours, theirs))
    return 2 * len(one & other) >= min(len(one), len(other)) > 0


def _features(cases: Iterable[Identity]) -> set[tuple[str, str]]:
    found = set()
    for each in cases:
        parts = parts_of(each.case)
        found |= {(parts.input, trait) for trait in (parts.criteria, each.answer, each.id)}
    return found
