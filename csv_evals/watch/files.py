"""Watching a file: it runs at once, and then when it or a file that it uses is saved."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from csv_evals.errors import UserError
from csv_evals.language import translatable
from csv_evals.reports import Report
from csv_evals.results.paths import source_of
from csv_evals.results.rows import Rows
from csv_evals.run.plan import Plan
from csv_evals.run.run import Progress
from csv_evals.settings import Settings, load_settings
from csv_evals.sheets import FileLocked, Sheet
from csv_evals.watch.base import Watch
from csv_evals.watch.inputs import Versions, file_versions, files_beside
from csv_evals.watch.limits import Limits


class FileWatch(Watch):
    seconds = 0.25
    hint = translatable("Save it or its prompt to run again.")

    def __init__(self, sheet: Sheet, options: Mapping[str, Any], limits: Limits) -> None:
        super().__init__(sheet, options, limits)
        assert sheet.path
        if not sheet.path.is_file():
            sheet.read()  # it says what is wrong
        self.path = sheet.path
        self.source = source_of(self.path)
        self._settings = Settings()  # as last read, for the files that they name
        self._ran_on: Versions | None = None
        self._seen = self._file_versions()

    def poll(self) -> Report | None:
        earlier, self._seen = self._seen, self._file_versions()
        # A program may take several steps to save, so wait until two polls agree.
        if self._seen != earlier or self._seen == self._ran_on:
            return None
        with suppress(UserError):  # planning reports it
            self._settings = load_settings(self.source, self.options)
        self._ran_on = self._file_versions()
        try:
            plan = self._plan(self.path)
        except FileLocked:
            # Closing it changes no file, so keep trying. It is one wait, and is reported once.
            self._ran_on, self.jobs = None, self.jobs - 1
            raise
        typed = _typed_contents(plan, plan.rows)
        report = self._run(plan, Progress())
        if plan.suite.copy is None:
            # We have just saved the file too. That counts only if a person changed it meanwhile.
            ours = file_versions([self.path])
            with suppress(UserError):
                if _typed_contents(plan, plan.suite.rows()) == typed:
                    self._ran_on |= ours
        return report

    def _file_versions(self) -> Versions:
        return file_versions([self.path, *files_beside(self.source, self._settings)])


def _typed_contents(plan: Plan, rows: Rows) -> object:
    """What a person put into the sheet and a run depends on; filling in leaves it the same."""
    sheet = plan.suite.sheet
    is_graded = plan.settings.pasted or not plan.settings.model
    cases = {id: (row.case, is_graded and row.pasted) for id, row in rows.by_id.items()}
    return cases, sheet.read_tab("prompt"), sheet.read_tab("settings")
