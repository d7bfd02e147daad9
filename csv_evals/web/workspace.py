"""One sheet under `csv-evals open`. All work is kept in the files, which it keeps rereading."""

import dataclasses
import secrets
import threading
import time
from contextlib import ExitStack, suppress
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from csv_evals.errors import UserError
from csv_evals.language import current_language
from csv_evals.records import Prompt, Run, fingerprint
from csv_evals.reports import Report
from csv_evals.results.review_cells import read_reviews
from csv_evals.results.rows import Rows
from csv_evals.results.suite import Suite, open_suite
from csv_evals.run.reconcile import catch_up, reconcile
from csv_evals.run.versions import reconcile_rivals
from csv_evals.store import Store, open_store
from csv_evals.store.reviews import load_reviews
from csv_evals.store.runs import PastRun, load_run, past_runs
from csv_evals.watch.inputs import file_versions, files_beside
from csv_evals.web.background import repeating
from csv_evals.web.board import Board, LatestResult, latest_results, verdict_item
from csv_evals.web.choices import Choice, choice_in, flags_for, provider_model, save_choice, warm_up
from csv_evals.web.edits import PROMPT, Edit, cell_edits, check_edit, with_edits
from csv_evals.web.job import Job
from csv_evals.web.outbox import Outbox, OutboxState
from csv_evals.web.session import ReviewSession
from csv_evals.web.view import View, verdict_holder
from csv_evals.web.wording import page_wording

RUNS_LISTED = 200  # for their prompts and models
RUNS_SHOWN = 4  # how far back a result is sought for a row that later runs left out
RETRY_SECONDS = 1.0
POLL_SECONDS = 1.0  # between reads of the files during a run


class Files(NamedTuple):
    """The sheet and the prompt at one moment, with the edits that still wait to be written."""

    suite: Suite
    rows: Rows
    prompt: Prompt
    outbox: OutboxState


class Workspace:
    def __init__(self, place: str, tab: str | None = None) -> None:
        self.place, self._tab = place, tab
        self.epoch = secrets.token_hex(6)  # a page that has another epoch must reload
        self.board = Board()
        self.job: Job | None = None
        self.run_waits = False  # Run was pressed while edits could not be written
        self.session: ReviewSession | None = None  # takes verdicts, once there are answers
        self.problem = ""  # why the files cannot be read just now
        self.version = 0  # rises with anything that changes what a run would do
        self.past: list[PastRun] = []  # the newest first
        self.report: Report | None = None  # of the last run, as it now stands
        self.latest: dict[str, LatestResult] = {}
        self.lock = threading.RLock()
        self._stored: dict[str, Run] = {}
        self._seen_files: object = None
        self._seen_store: object = None
        self._next_poll = 0.0
        self._exit = ExitStack()
        self.flags: dict[str, object] = {"tab": tab}
        suite = open_suite(place, self.flags)
        self.local = suite.settings
        self.address = suite.source.name if suite.source else "", suite.rows().table.tab
        with open_store(suite.store_path) as store:
            with suppress(UserError):  # a run says what is wrong
                catch_up(suite, store)
            last = next(past_runs(store, suite.name), None)
            name = fingerprint(store.key(suite.name))
        self.outbox = Outbox(suite.store_path.with_name("open") / f"{name}.json")
        self._choice = _as_last_run(choice_in(self.local), last.run, suite) if last else None
        self.files = Files(suite, suite.rows(), suite.prompts[-1], OutboxState())
        self.language = current_language()
        self.refresh()
        # Edits reach the sheet when Excel lets go of it, even if the page is closed by then.
        pause = suite.sheet.live_seconds or RETRY_SECONDS
        self._exit.enter_context(repeating(self._write_waiting, pause))

    @property
    def is_behind(self) -> bool:
        """Whether an edit or a verdict has yet to reach the sheet."""
        return bool(self.outbox.read().waiting or (self.session and self.session.sheet_is_behind))

    def close(self) -> None:
        """End a run as Stop does, and write what can still be written."""
        self.stop()
        if self.job:
            self.job.join()
        self._exit.close()
        self._write_waiting()

    def edit(self, edit: Edit, keep_replaced: bool) -> None:
        with self.lock:
            check_edit(self.files.suite, self.files.rows, edit)
            self.outbox.add(edit, keep_replaced)
            self._next_poll = 0.0
            if self.files.suite.source:  # Google allows too few writes for one at each pause
                self._write_waiting()

    def settle(self, waiting_id: str, keep_mine: bool) -> None:
        with self.lock:
            self.outbox.settle(waiting_id, keep_mine)
            self._next_poll = 0.0
            self._write_waiting()

    def choose(self, choice: Choice) -> None:
        with self.lock:
            flags_for(choice, self.local)
            if source := self.files.suite.source:
                with suppress(OSError):  # in a read-only folder, it lasts until the page ends
                    save_choice(source, choice, self.local)
            self._choice, self._seen_files, self._next_poll = choice, None, 0.0

    def run(self) -> None:
        with self.lock:
            if self.job and self.job.running:
                return
            self.run_waits = False
            self._write_waiting()
            self._poll()
            if self.problem:
                raise UserError(self.problem)
            self.run_waits = bool(self.files.outbox.waiting)
            if not self.run_waits:
                self.job = Job(self.place, self.flags, self.language)

    def stop(self) -> None:
        with self.lock:
            self.run_waits = False
            if self.job and self.job.running:
                self.job.stop()

    def refresh(self) -> None:
        """Cheap if nothing has changed. A run under way is not slowed by a poll for each row."""
        with self.lock:
            job = self.job if self.job and self.job.running else None
            if not job or time.monotonic() > self._next_poll:
                self._poll()
            live = dict(job.results) if job else {}
            self.board.update(self.files.rows, self.latest, live, self.files.prompt)

    def _poll(self) -> None:
        """A file that is half saved is read at the next poll."""
        try:
            self._follow_files()
            if self.session:
                self.session.refresh()
            with open_store(self.files.suite.store_path) as store:
                self._follow_store(store)
            if self.latest and not self.session:
                self._start_session()
        except UserError as error:
            self.problem = str(error)
        else:
            self.problem = ""
        self._next_poll = time.monotonic() + POLL_SECONDS

    def _follow_files(self) -> None:
        if (seen := self._file_versions()) == self._seen_files:
            return
        old, suite = self.files, self._open_as_chosen()
        same_context = suite.context == old.suite.context
        rows = (
            old.rows if same_context and suite.sheet.read() is old.rows.read_from else suite.rows()
        )
        prompt = suite.prompts[-1]
        self.outbox.notice_overwrites(rows, prompt.text)
        outbox = self.outbox.read()
        for waiting in outbox.waiting:
            if waiting.edit.row is None:
                prompt = replace(prompt, text=waiting.edit.after[PROMPT].strip())
            else:
                edits = cell_edits(rows, waiting.edit, overwrite=True)
                rows = Rows(with_edits(rows.table, edits), suite.context)
        if same_context and rows.table.grid == old.rows.table.grid:
            rows = old.rows
        self.files, self.language = Files(suite, rows, prompt, outbox), current_language()
        is_same = (rows, prompt, suite.settings) == (old.rows, old.prompt, old.suite.settings)
        if suite.source or not is_same:  # polling Google need not have found a change
            self.version += 1
        self._seen_files = seen
        warm_up(suite.settings)

    def _open_as_chosen(self) -> Suite:
        """A choice is held here only for as long as the settings files do not say the same."""
        suite = open_suite(self.files.suite.sheet, {"tab": self._tab})
        self.local = suite.settings
        flags = flags_for(self._choice, self.local) if self._choice else {}
        self.flags = {"tab": self._tab} | flags
        if not flags:
            self._choice = None
        return open_suite(suite.sheet, self.flags) if flags else suite

    def _file_versions(self) -> object:
        suite = self.files.suite
        paths = [suite.sheet.path, suite.source, *files_beside(suite.source, suite.settings)]
        # Google announces no change, so it is polled, as seldom as its quota needs.
        pause = suite.sheet.live_seconds
        return file_versions([*paths, self.outbox.path]), pause and time.monotonic() // pause

    def _follow_store(self, store: Store) -> None:
        name, rows = self.files.suite.name, self.files.rows
        last = next(past_runs(store, name), None)
        own = self.job.report if self.job else None
        seen = last and last.run.id, load_reviews(store, name), rows, own and own.run.id
        if seen == self._seen_store:
            return
        past = list(islice(past_runs(store, name), RUNS_LISTED))
        if past[:1] != self.past[:1]:
            self.version += 1
        stored, runs, latest = {}, list[Run](), dict[str, LatestResult]()
        for run_id in (each.run.id for each in past[:RUNS_SHOWN]):
            if run := self._stored.get(run_id) or load_run(store, run_id):
                stored[run.id] = run
                runs.append(reconcile(run, None, store))
                latest = latest_results(rows, runs)
                if len(latest) == len(rows.by_id):
                    break
        self.past, self.latest, self._stored = past, latest, stored
        self.report = _report_of(runs[0], own, store) if runs else None
        self._seen_store = seen

    def _start_session(self) -> None:
        # Its own, as the session writes from another thread.
        suite = open_suite(self.place, {"tab": self._tab, "pasted": True})

        def load() -> View:
            with self.lock, open_store(suite.store_path) as store:
                self._follow_files()
                self._follow_store(store)
                last = self.report.run if self.report else None
                holder = verdict_holder(suite, last) or suite
                read_reviews(holder, store)
                items = (verdict_item(each) for each in self.latest.values())
                return View(holder, list(filter(None, items)), [])

        self.session = ReviewSession(load, list, False, None)
        self._exit.enter_context(self.session.keeping_sheet_up())

    def _write_waiting(self) -> None:
        # After an error, the edits go on waiting.
        with self.lock, page_wording(self.language), suppress(UserError, OSError):
            self.outbox.write(self.files.suite)
            if self.run_waits and not self.outbox.read().waiting:
                self.run()


def _report_of(run: Run, own: Report | None, store: Store) -> Report:
    """`own` is of the page's last run, which alone knew its notices."""
    stored = filter(None, (load_run(store, each.id) for each in run.rivals))
    rivals = tuple(reconcile_rivals(list(stored), None, store))
    if own and own.run.id == run.id:
        return dataclasses.replace(own, run=run, rivals=rivals)
    return Report(run, rivals, saved_to=run.results_at)


def _as_last_run(local: Choice, run: Run, suite: Suite) -> Choice:
    """Where the settings name none, the model and the judge start as the last run had them."""
    settings = suite.settings
    asked = not (run.regraded or settings.pasted) and provider_model(run.model, settings)
    judged = settings.judge is None and (run.judge == "chat" or provider_model(run.judge, settings))
    model, judge = run.model if asked else "", run.judge if judged else ""
    return Choice(local.model or model, local.judge or judge)
