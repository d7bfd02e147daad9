"""The weekly loop from a Google Sheet's boxes: `cluster`, `calibrate` and `suggest`."""

from collections.abc import Mapping
from typing import Any

from csv_evals.display import shorten
from csv_evals.engine.chat import is_chat
from csv_evals.errors import UserError
from csv_evals.improve import calibration_text
from csv_evals.improve.agreement import Calibration
from csv_evals.improve.calibrate import calibrate
from csv_evals.improve.cluster import Clusters, cluster
from csv_evals.improve.suggest import suggest
from csv_evals.improve.task_model import choose_model
from csv_evals.language import current_language, tr
from csv_evals.reports.figures import percent
from csv_evals.results.suite import open_suite
from csv_evals.run.run import Progress
from csv_evals.settings import load_settings
from csv_evals.sheets.google import GoogleSheet
from csv_evals.sheets.google.controls import CALIBRATE, CLUSTER, NOTES_TAB, SUGGEST, Control
from csv_evals.sheets.table import Grid
from csv_evals.watch.limits import Limits, models_in

LONGEST_QUOTE = 500  # characters of an answer or a reason; the whole is in its own row


class WeeklyJobs:
    """Made for one tick. The models are checked once and then named, as the sheet may change."""

    def __init__(
        self,
        cases: GoogleSheet,
        notes_tab: str,
        options: Mapping[str, Any],
        limits: Limits,
        progress: Progress,
    ) -> None:
        self.cases, self.limits, self.progress = cases, limits, progress
        self.settings, local = open_suite(cases, options).settings, load_settings(None, options)
        limits.check_choice(self.settings, local)
        limits.check_prices(models_in(self.settings), local)
        # A tab of logs has English headers even where the cases are Russian.
        self.options = {**options, "max_cost": limits.max_cost(local), "lang": current_language()}
        self.notes = GoogleSheet(cases.book, notes_tab) if notes_tab else cases
        self.tab = self.notes.read().tab
        if self.tab == cases.read().tab:
            self.notes = cases

    def do(self, box: Control) -> str:
        """Returns what to tell the person who ticked it."""
        jobs = {CLUSTER: self._cluster, CALIBRATE: self._calibrate, SUGGEST: self._suggest}
        source = tr(
            "It read the tab {tab}; `{row}` in settings names another.",
            tab=self.tab,
            row=NOTES_TAB.label,
        )
        try:
            lines = jobs[box]()
        except UserError as error:
            raise UserError(
                error.what, "\n".join([error.fix, source]).strip(), error.where
            ) from None
        return "\n".join([*lines, *self.limits.notices()])

    def _cluster(self) -> list[str]:
        model = self._model()
        found = self.limits.spend(
            lambda: cluster(self.notes, model, options=self.options, progress=self.progress),
            cost=lambda done: done.cost_usd,
        )
        name = tr("failure modes ({tab})", tab=shorten(self.tab, 60))
        title = self.cases.write_tab(name, _modes_grid(found), chart=tr("Notes by failure mode"))
        said = tr(
            "The notes are counted in the tab {title}. To move one, correct its failure_mode in"
            " {tab} and tick again.",
            title=title,
            tab=self.tab,
        )
        return [said, *self._failures(found.errors)]

    def _calibrate(self) -> list[str]:
        judge = self.settings.judge
        # With no judge to ask, the results that stand in the tab are measured.
        judges = [judge] if isinstance(judge, str) and not is_chat(judge) else []
        found = self.limits.spend(
            lambda: calibrate(self.notes, judges, options=self.options, progress=self.progress),
            cost=lambda done: done.cost_usd,
        )
        grid = [row for each in found.ranked for row in _calibration_grid(each)]
        title = self.cases.write_tab(tr("judge accuracy ({tab})", tab=shorten(self.tab, 60)), grid)
        where = tr("The figures and the disagreements are in the tab {title}.", title=title)
        return [calibration_text.trust_sentence(found.ranked[0]), where, *found.notices]

    def _suggest(self) -> list[str]:
        sample, model = None if self.notes is self.cases else self.notes, self._model()
        kinds = ["complaints", "gaps"] if sample else ["complaints"]
        found = self.limits.spend(
            lambda: suggest(
                self.cases, sample, kinds, model, options=self.options, progress=self.progress
            ),
            cost=lambda done: done.cost_usd,
        )
        said = tr(
            "Drafts added to the tab {tab}: {count}. To accept one, clear its `draft` cell.",
            tab=self.cases.read().tab,
            count=len(found.added),
        )
        return [
            said if found.added else tr("There is nothing new to draft."),
            *self._failures(found.errors),
        ]

    def _model(self) -> str:
        if model := choose_model(None, self.settings) or next(iter(self.limits.allowed), None):
            return str(model)
        fix = tr("Whoever starts csv-evals watch can name one with --allow-model.")
        raise UserError(tr("this needs a model."), fix)

    def _failures(self, errors: list[str]) -> list[str]:
        if not errors:
            return []
        why = self.limits.used_up() or "\n".join(errors)
        return [tr("It is not finished: {why}", why=why)]


def _modes_grid(found: Clusters) -> Grid:
    header = [tr("Failure mode"), tr("Notes"), tr("Share"), tr("Judge line")]
    rows = ([m.label, str(m.count), percent(m.count / found.notes), m.judge] for m in found.modes)
    return [header, *rows]


def _calibration_grid(found: Calibration) -> Grid:
    header, *counts = calibration_text.matrix(found)
    lines = [calibration_text.trust_sentence(found), *calibration_text.findings(found)]
    grid = [[calibration_text.title(found), *header[1:]], *counts, [], *([line] for line in lines)]
    if found.disagreements:
        quoted = calibration_text.disagreements(found)
        grid += [[], *([shorten(cell, LONGEST_QUOTE) for cell in row] for row in quoted)]
    return [*grid, []]
