"""A suite: a sheet of cases, with its settings, its prompt and the files that hold its results."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from csv_evals.checks import Resources
from csv_evals.encoding import read_text
from csv_evals.errors import UserError
from csv_evals.language import LANGUAGES, current_language, set_language, tr
from csv_evals.records import Prompt, Run
from csv_evals.results.paths import place_and_tab, results_of, source_of
from csv_evals.results.rows import Rows
from csv_evals.results.tabs import TabHistories
from csv_evals.settings import (
    Settings,
    language_in_tab,
    load_keys,
    load_settings,
    local_name,
    settings_in_tab,
)
from csv_evals.sheets import FileSheet, Sheet, Table, open_file, open_sheet
from csv_evals.sheets.files import checksum
from csv_evals.sheets.side_tabs import prompt_text
from csv_evals.sheets.table import Grid, column_letters
from csv_evals.store import STORE, Store, find_store, view_store
from csv_evals.store.reviews import load_checksum
from csv_evals.store.runs import last_run_written_to
from csv_evals.suite.cases import Context, read_shared_criteria
from csv_evals.suite.language import language_of
from csv_evals.suite.prompts import placeholders, used_columns

PROMPT_NAME = re.compile(r"\w[\w.-]{0,20}(?<!\.)( \w)?")  # `old`, `v1.2`, `Prompt B`
WORKBOOKS = (".xlsx", ".xlsm")


@dataclass
class Suite:
    name: str  # of its history: the source's path or address, and for a tab see `TabHistories`
    sheet: Sheet  # whose cases are read; it may be a results file
    copy: FileSheet | None = None  # gets the results; None fills in the sheet itself
    context: Context = field(default_factory=lambda: Context(resources=None))
    store_path: Path = STORE
    source: Path | None = None  # the file whose prompt and settings apply
    settings: Settings = field(default_factory=Settings)
    prompts: list[Prompt] = field(default_factory=list)  # one, or several to set side by side
    criteria: Table | None = None  # another sheet, whose criteria apply to every case
    answer_column: str | None = None  # see `Rows`
    notices: list[str] = field(default_factory=list)
    _rows: dict[Sheet, tuple[Context, Rows]] = field(default_factory=dict)

    @property
    def results(self) -> Sheet:
        """Where results are written."""
        return self.copy or self.sheet

    def rows(self, sheet: Sheet | None = None, table: Table | None = None) -> Rows:
        """The rows of the suite's sheet, or of another of its files, as they are now."""
        sheet = sheet or self.sheet
        table = table or sheet.read()
        context, rows = self._rows.get(sheet, (None, None))
        column = self.answer_column if sheet is self.sheet else None
        if (
            rows is None
            or rows.read_from is not table
            or column not in (None, rows.answer_column)
            or (sheet is self.sheet and context != self.context)
        ):
            self._rows.pop(sheet, None)
            rows = Rows(table, self.context, column)
            self._rows[sheet] = self.context, rows
        return rows

    def problems(self, resources: Resources) -> list[UserError]:
        """What is wrong in the cells, with the criteria checked too."""
        self.context = replace(self.context, resources=resources)
        shared = read_shared_criteria(self.criteria, resources)[1] if self.criteria else []
        return shared + self.rows().problems

    def previous(self) -> Rows | None:
        """The copy that the next write replaces. `read_reviews` reports one that is unreadable."""
        try:
            return self.rows(self.copy) if self.copy and self.copy.path.is_file() else None
        except UserError:
            return None

    def copy_is_untouched(self, store: Store) -> bool:
        """Whether the copy is just as we wrote it, with nothing in it that the store lacks."""
        if self.copy and (written := load_checksum(store, self.name, self.copy.location)):
            with suppress(OSError):
                return checksum(self.copy.path) == written
        return False

    def last_results(self) -> Rows | None:
        """The rows that hold this suite's latest results."""
        rows = self.previous() if self.copy else self.rows()
        return rows if rows and rows.filled and (not self.copy or self.owns(rows)) else None

    def owns(self, rows: Rows) -> bool:
        """Whether a file's results are this suite's, and not those of another existing sheet."""
        run = rows.filled[0].run if rows.filled else None
        if run is None or not run.suite or Path(run.suite).name == Path(self.name).name:
            return True
        place, _ = place_and_tab(run.suite)
        beside = (self.source or Path(place)).with_name(Path(place).name or "sheet")
        return not ("://" in place or Path(place).is_file() or Path(beside).is_file())

    def open_beside(self, path: Path, table: Table | None = None) -> FileSheet:
        """Another file of the same cases, at their tab, whatever its title is there."""
        title = (table or self.sheet.read()).tab or None
        if path == self.source:
            return open_file(path, find_tab(path, self.name, self.store_path) or title)
        return open_file(path, title, filled=True)

    def check_writable(self) -> None:
        """Raise if the results could not be written. Call it before anything is spent."""
        if path := self.results.path:
            folder = next(each for each in path.resolve().parents if each.exists())
            if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
                fix = tr("Name another file with --out.")
                raise UserError(tr("cannot be written."), fix, str(path))
        if self.copy is None:
            self.sheet.check_writable()
        elif not self.copy.is_same_kind(self.sheet):
            self.copy.check_creatable()


def open_suite(place: Any, options: Mapping[str, Any] | None = None) -> Suite:
    """`place` is a path, a URL, a DataFrame or an open Sheet; `options` are named as in Settings.

    It needs no model, judge or key, and writes nothing. Problems in cells are in `rows()`.
    """
    options = options or {}
    load_keys(Path.cwd())
    sheet = place if isinstance(place, Sheet) else open_sheet(place, options.get("tab"))
    store_path, source = find_store(sheet.path), sheet.path and source_of(sheet.path)
    last_run = _last_run(store_path, sheet.location) if sheet.path else None
    tab = _local_settings(sheet, source, options).tab
    if not isinstance(place, Sheet) and (sheet.path or tab != options.get("tab")):
        sheet = _open_tab(place, tab, sheet.path, last_run)
    if _choose_language(sheet, source, options) and not isinstance(place, Sheet):
        sheet = _open_tab(place, tab, sheet.path, last_run)
    if last_run and "result" in sheet.read().columns and Path(last_run.source).is_file():
        source = Path(last_run.source)
    else:
        last_run = None
    in_tab = settings_in_tab(sheet.read_tab("settings") or [], f"{sheet.name}, settings")
    settings = load_settings(source, options, in_tab)
    set_language(settings.lang or current_language())
    prompts, notices = _find_prompts(sheet, source, settings, last_run)

    used = frozenset(name for prompt in prompts for name in used_columns(prompt))
    name, tabs = _name(sheet, source, store_path)
    criteria = open_sheet(settings.criteria).read() if settings.criteria else None
    shared = read_shared_criteria(criteria, None)[0] if criteria else ()
    context = Context(source.parent if source else None, used, shared, None)
    suite = Suite(name, sheet, None, context, store_path, source, settings, prompts, criteria)
    suite.copy, suite.notices = _choose_copy(suite, tabs), notices
    return suite


def _open_tab(place: Any, tab: str | None, path: Path | None, last_run: Run | None) -> Sheet:
    """A copy has every tab, and by default means the one that holds its results."""
    is_copy = last_run and last_run.source not in ("", last_run.results_at)
    if path and not tab and (is_copy or source_of(path) != path):
        return open_file(path, last_run.tab if last_run else None, filled=True)
    return open_sheet(place, tab)


def _name(sheet: Sheet, source: Path | None, store_path: Path) -> tuple[str, TabHistories | None]:
    sheet.read()  # only then is its tab known
    if not sheet.case_tabs():
        return local_name(source) if source else sheet.location, None
    tabs = TabHistories(sheet, source, store_path)
    return tabs.place + tabs.suffix(), tabs


def find_tab(place: str | Path, name: str, store_path: Path) -> str | None:
    """The present title of the tab whose history has this name, if that is known."""
    if "://" in name or Path(place).suffix.lower() in WORKBOOKS:
        with suppress(UserError):  # whoever opens it reports that
            if (sheet := open_sheet(place)).case_tabs():
                return TabHistories(sheet, sheet.path, store_path).title(name)
    return None


def _local_settings(sheet: Sheet, source: Path | None, options: Mapping[str, Any]) -> Settings:
    """The settings without the sheet's own. A mistake in them is told in the sheet's language."""
    try:
        settings = load_settings(source, options)
    except UserError:
        with suppress(UserError):
            asked = options.get("lang")
            set_language(asked if asked in LANGUAGES else language_of(sheet.read()))
        settings = load_settings(source, options)
    set_language(settings.lang or current_language())
    return settings


def _choose_language(sheet: Sheet, source: Path | None, options: Mapping[str, Any]) -> bool:
    """Set the language. Returns whether the sheet must be read again for its messages."""
    table, before = sheet.read(), current_language()
    in_tab = language_in_tab(sheet.read_tab("settings") or [])
    set_language(load_settings(source, options, in_tab).lang or language_of(table))
    return current_language() != before and bool(table.problems or table.notices)


def open_results(place: str) -> Suite:
    """A filled sheet by itself: reading its results needs no settings and no prompt."""
    load_keys(Path.cwd())
    sheet = open_sheet(place)
    store_path, source = find_store(sheet.path), sheet.path and source_of(sheet.path)
    last_run = _last_run(store_path, sheet.location) if sheet.path else None
    if sheet.path:
        sheet = _open_tab(place, None, sheet.path, last_run)
    context = Context(source.parent if source else None, resources=None)
    return Suite(_name(sheet, source, store_path)[0], sheet, None, context, store_path, source)


def _last_run(store_path: Path, location: str) -> Run | None:
    if not store_path.exists():
        return None
    with view_store(store_path) as store:
        return last_run_written_to(store, location)


def _choose_copy(suite: Suite, tabs: TabHistories | None) -> FileSheet | None:
    path, table, settings = suite.sheet.path, suite.sheet.read(), suite.settings
    out = settings.out
    if tabs and not (out or path):
        out = str(tabs.results_file(suite.name))
    if out and not (path and Path(out).exists() and Path(out).samefile(path)):
        if settings.in_place:
            what = tr("--in-place and --out name two places.")
            raise UserError(what, tr("Give only one of them."))
        return suite.open_beside(Path(out))
    if not path or out or settings.in_place or source_of(path) != path or "result" in table.columns:
        return None
    return suite.open_beside(tabs.results_file(suite.name) if tabs else results_of(path))


def _find_prompts(
    sheet: Sheet, source: Path | None, settings: Settings, last_run: Run | None
) -> tuple[list[Prompt], list[str]]:
    """The prompts, and notices."""
    files, system_file = list(settings.prompt), settings.system or ""
    if not files and source and source.with_suffix(".prompt.md").is_file():
        files = [str(source.with_suffix(".prompt.md"))]
    if source and source != sheet.path and source.is_file() and source.suffix.lower() in WORKBOOKS:
        sheet = open_sheet(source, settings.tab)  # the copy's prompt tab may be out of date
    tab = sheet.read_tab("prompt") or []
    in_tab, remarks = _prompts_in_tab(tab), _remarks_in_tab(tab)
    if not (prompt_text(tab) or files) and any(map(any, tab)):
        where = f"{sheet.name}, prompt"
        raise UserError(tr("has no text in column A."), tr("Move the prompt to A1."), where)
    if settings.pasted or not settings.model:
        files, in_tab = files[-1:] if settings.pasted else files, in_tab[-1:]
        # Answers are graded again under the prompt files that gave them, as those are today.
        if last_run and not settings.prompt and Path(last_run.prompt.source).is_file():
            files = [last_run.prompt.source]
        if last_run and not system_file and Path(last_run.prompt.system_source).is_file():
            system_file = last_run.prompt.system_source
    system = read_text(Path(system_file)).strip() if system_file else ""
    texts = [(read_text(Path(file)).strip(), local_name(Path(file))) for file in files]
    prompts = [
        Prompt(text, system, name, system_file and local_name(Path(system_file)))
        for text, name in texts or in_tab or [("", "")]
    ]
    notice = tr(
        "Not run, in the prompt tab: column {letters}. To compare it with column A,"
        " add {placeholder} or another placeholder, as A has.",
        letters=", ".join(map(column_letters, remarks)),
        placeholder="{{input}}",
    )
    return prompts, [notice] if remarks and settings.model and not files else []


def _remarks_in_tab(tab: Grid) -> list[int]:
    """Beside a prompt with a placeholder, the columns whose text takes nothing from a row."""
    if not placeholders(prompt_text(tab)):
        return []
    texts = ("\n".join(cells).strip() for cells in zip_longest(*tab, fillvalue=""))
    return [at for at, text in enumerate(texts) if text and not placeholders(text)]


def _prompts_in_tab(tab: Grid) -> list[tuple[str, str]]:
    """The text and source of the prompt in each column. A top row of single words names them."""
    columns = dict(enumerate(zip_longest(*tab, fillvalue="")))
    texts = {at: text for at, cells in columns.items() if (text := "\n".join(cells).strip())}
    for at in _remarks_in_tab(tab):
        del texts[at]
    if len(texts) < 2:
        return [(text, tr("the prompt tab")) for text in texts.values()]
    named = [("\n".join(columns[at][1:]).strip(), columns[at][0].strip()) for at in texts]
    are_names = all(text and PROMPT_NAME.fullmatch(name) for text, name in named)
    if are_names and len({name for _, name in named}) == len(named):
        # A prompt's source may be opened as a file later, so a cell alone must not be one.
        return [(text, f"{tr('the prompt tab')}/{name}") for text, name in named]
    return [(text, tr("prompt {column}", column=column_letters(at))) for at, text in texts.items()]
