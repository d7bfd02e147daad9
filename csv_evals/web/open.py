"""The routes of `csv-evals open`: a start screen, and a page for each sheet that is opened."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from starlette.responses import HTMLResponse, Response

from csv_evals.errors import UserError
from csv_evals.language import Language, current_language, set_language, tr
from csv_evals.records import Record
from csv_evals.reports.html.page import render_page
from csv_evals.run.init import SUITES
from csv_evals.settings import load_settings
from csv_evals.web import sheet_page
from csv_evals.web.choices import Choice
from csv_evals.web.folder import save_dropped, sheets_in, start_from_template
from csv_evals.web.open_strings import open_strings
from csv_evals.web.review import Change, KnownVersions
from csv_evals.web.server import Call, Route, action
from csv_evals.web.wording import page_wording
from csv_evals.web.workspace import Workspace

Body = TypeVar("Body")


class Template(Record, frozen=True):
    name: str


class Dropped(Record, frozen=True):
    name: str
    data: bytes


class OpenPage:
    """The address says which sheet is shown: `sheet=NAME`, or none for the command's own.

    `tab=TITLE` picks another tab of a workbook.
    """

    def __init__(self, place: str | None = None, tab: str | None = None) -> None:
        self._given = Workspace(place, tab) if place else None
        source = self._given and self._given.files.suite.source
        self.folder = source.parent if source else Path()
        # By the file's name and the tab's title, so that no tab has two.
        self.workspaces = {self._given.address: self._given} if self._given else {}
        self._default_tabs = dict([self._given.address] if self._given else [])  # by file name
        self._lock = threading.Lock()

    def routes(self) -> dict[str, Route]:
        on_sheet = self._on_sheet
        routes: dict[str, Route] = {
            "GET /": self._page,
            "GET /report": lambda call: HTMLResponse(sheet_page.report(self._workspace(call))),
            "POST /template": self._on_folder(Template, self._template),
            "POST /drop": self._on_folder(Dropped, self._drop),
            "POST /sheet": on_sheet(sheet_page.KnownState, sheet_page.state),
            "POST /estimate": on_sheet(Record, sheet_page.estimate),
            "POST /case": on_sheet(sheet_page.FormRequest, sheet_page.form),
            "POST /reading": on_sheet(sheet_page.Draft, sheet_page.reading),
            "POST /edit": on_sheet(sheet_page.Draft, sheet_page.edit),
            "POST /settle": on_sheet(sheet_page.Resolution, sheet_page.settle),
            "POST /choose": on_sheet(Choice, Workspace.choose),
            "POST /key": on_sheet(sheet_page.TypedKey, sheet_page.key),
            "POST /run": on_sheet(Record, lambda workspace, _: workspace.run()),
            "POST /stop": on_sheet(Record, lambda workspace, _: workspace.stop()),
            "POST /reply": on_sheet(sheet_page.Reply, sheet_page.reply),
            "POST /state": on_sheet(KnownVersions, sheet_page.verdicts),
            "POST /review": on_sheet(Change, sheet_page.give),
        }
        return {name: _in_own_wording(route) for name, route in routes.items()}

    def close(self) -> None:
        for workspace in self.workspaces.values():
            workspace.close()

    def _page(self, call: Call) -> Response:
        problem = ""
        if call.query.get("sheet", self._given):
            try:
                return HTMLResponse(sheet_page.render(self._workspace(call)))
            except UserError as error:
                problem = str(error)
        set_language(self._start_language(call))
        data = {
            "folder": str(self.folder.resolve()),
            "sheets": list(sheets_in(self.folder)),
            "templates": SUITES,
            "problem": problem,
        }
        strings, entry = open_strings(), Path(__file__).with_name("start.js")
        title, without_script = str(strings["start"]), str(strings["page_needs_script"])
        return HTMLResponse(render_page(entry, title, data, strings, without_script))

    def _template(self, template: Template) -> dict[str, str]:
        return {"sheet": start_from_template(self.folder, template.name)}

    def _drop(self, file: Dropped) -> dict[str, str]:
        return {"sheet": save_dropped(self.folder, file.name, file.data)}

    def _on_folder(self, body_type: type[Body], act: Callable[[Body], object]) -> Route:
        def route(call: Call) -> Response:
            set_language(self._start_language(call))
            with self._lock:
                return action(body_type, act)(call)

        return route

    def _on_sheet(self, body_type: type[Body], act: Callable[[Workspace, Body], object]) -> Route:
        return lambda call: action(body_type, lambda body: act(self._workspace(call), body))(call)

    def _workspace(self, call: Call) -> Workspace:
        name = call.query.get("sheet", self._given.address[0] if self._given else "")
        with self._lock:
            tab = call.query.get("tab") or self._default_tabs.get(name)
            workspace = self.workspaces.get((name, tab or ""))
            if workspace is None:
                set_language(self._start_language(call))
                workspace = self._open(name, tab)
                if not tab:
                    self._default_tabs[name] = workspace.address[1]
        set_language(workspace.language)
        return workspace

    def _open(self, name: str, tab: str | None) -> Workspace:
        if self._given and name == self._given.address[0]:
            place = self._given.place
        elif path := sheets_in(self.folder).get(name):
            place = str(path)
        else:
            raise UserError(tr("There is no such sheet in this folder."), where=name)
        opened = Workspace(place, tab)
        workspace = self.workspaces.setdefault(opened.address, opened)
        if workspace is not opened:
            opened.close()
        return workspace

    def _start_language(self, call: Call) -> Language:
        """With no sheet to tell, `lang` in the folder's settings does, or else the browser."""
        with suppress(UserError):  # opening a sheet says what is wrong with them
            if chosen := load_settings(self.folder / "csv-evals.toml", {}).lang:
                return chosen
        return "ru" if call.headers.get("accept-language", "").lower().startswith("ru") else "en"


def _in_own_wording(route: Route) -> Route:
    """Sheets in different languages may be open at once."""

    def worded(call: Call) -> Response:
        with page_wording(current_language()):
            return route(call)

    return worded
