"""One review: a queue, the store that takes each verdict at once, and the sheet that follows."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from csv_evals.display import listed
from csv_evals.errors import UserError
from csv_evals.improve.reviewed import ReviewedAnswer
from csv_evals.language import tr
from csv_evals.records import Review
from csv_evals.results.format import unpack_result
from csv_evals.results.reviews import by_case, latest, revise, shown_review
from csv_evals.results.write import write_results
from csv_evals.sheets import Sheet, open_sheet
from csv_evals.store import open_store, transaction
from csv_evals.store import reviews as stored
from csv_evals.store.runs import past_runs
from csv_evals.watch.inputs import file_versions
from csv_evals.web.add_case import add_case, already_added
from csv_evals.web.background import repeating
from csv_evals.web.queue import make_queue
from csv_evals.web.view import View, open_view

VerdictAndNote = tuple[str | None, str | None]  # None for one that was not touched
PAUSE_SECONDS = 1.0  # verdicts given close together go in one write


class ReviewSession:
    def __init__(
        self,
        load: Callable[[], View],
        order: Callable[[list[ReviewedAnswer]], list[ReviewedAnswer]],
        blind: bool,
        add_to: Sheet | None,
    ) -> None:
        self.blind, self.add_to = blind, add_to
        self.queue: dict[str, ReviewedAnswer] = {}  # replaced as a whole, never changed
        self.added: set[str] = set()
        self.problem = ""  # why the sheet could not be written
        self._load, self._order = load, order
        self._known: dict[str, ReviewedAnswer] = {}  # every item that a page may still be showing
        self._unwritten: dict[str, VerdictAndNote] = {}  # given since the last write, by key
        self._changes = self._changes_written = 0
        self._review_lock = threading.Lock()
        self._sheet_lock = threading.Lock()  # held while the sheet is being read or written
        self.notices = self._reload()

    @property
    def sheet_name(self) -> str:
        return self.suite.results.name

    @property
    def sheet_is_behind(self) -> bool:
        return self._changes_written != self._changes

    def reviews(self) -> dict[str, Review]:
        """The last word on each item that has one, by its key."""
        with open_store(self.suite.store_path) as store:
            log = stored.load_reviews(store, self.suite.name)
        queue, of_case = self.queue, by_case(log, self._subjects)
        found = (
            (key, latest(of_case.get(item.case.id, ()), *item.subject[1:]))
            for key, item in queue.items()
            if item.case.id in of_case
        )
        return {key: review for key, review in found if review and (review.verdict or review.note)}

    def give(
        self, key: str, verdict: str | None, note: str | None, continues: str | None = None
    ) -> None:
        """None leaves that part of the review as it is. On return, it would survive a kill.

        `continues` is the draft that this note replaces. Any other note that it replaces is kept.
        """
        if key not in self._known:
            raise UserError(tr("This answer is no longer in the queue."))
        if self.suite.results.path:
            self.refresh()  # what was typed in the sheet before now is the earlier word
        with self._review_lock:
            self._save(key, verdict, note, continues)
            before = self._unwritten.get(key, (None, None))
            self._unwritten[key] = (
                before[0] if verdict is None else verdict.strip(),
                before[1] if note is None else note.strip(),
            )
            self._changes += 1

    def _save(self, key: str, verdict: str | None, note: str | None, draft: str | None) -> None:
        item, name = self._known[key], self.suite.name
        subject = item.subject
        with open_store(self.suite.store_path) as store, transaction(store):
            of_case = by_case(stored.load_reviews(store, name), [subject, *self._subjects])
            old = latest(of_case.get(subject.id, ()), subject.case, subject.answer)
            if old and draft and old.note == draft.strip():
                stored.delete_review(store, name, old)
            review = revise(old, subject, item.criteria, verdict, note, item.attempt.output)
            stored.save_review(store, name, review)

    def add(self, key: str) -> str:
        """Append the conversation to `add_to`, and say what was done."""
        if self.add_to is None:
            raise UserError(tr("No sheet was chosen."), tr("Start review with --add-to SHEET."))
        if key not in self._known:
            raise UserError(tr("This answer is no longer in the queue."))
        with self._sheet_lock:  # the sheet under review may be the one that cases are added to
            added = add_case(self.add_to, self._known[key], self.reviews().get(key))
            self.added |= already_added(self.add_to, [self._known[key]])
        return added

    def refresh(self) -> None:
        """Follow a new run, an edit, or a verdict typed in the sheet. Cheap if there is none."""
        if not self._sheet_lock.acquire(blocking=False):
            return
        try:
            with suppress(UserError):  # half saved, or locked: the next poll tries again
                if self._state() != self._loaded_state:
                    self._reload()
        finally:
            self._sheet_lock.release()

    def _state(self) -> object:
        """A value that changes whenever the queue may need reloading."""
        with open_store(self.suite.store_path) as store:
            last = next(past_runs(store, self.suite.name), None)
        files = file_versions([self.suite.source, self.suite.results.path])
        # Google announces no change, so it is polled, as seldom as its quota needs.
        pause = self.suite.results.live_seconds
        return last and last.run.id, files, pause and time.monotonic() // pause

    def _reload(self) -> list[str]:
        """Build the queue again from the files. Returns notices."""
        before = self.reviews() if self.queue else {}
        self.suite, items, notices = self._load()
        self._loaded_state = self._state()
        self._subjects = [item.subject for item in items]
        queue = {item.key: item for item in self._order(items)}
        if list(queue.items()) != list(self.queue.items()):
            self._known |= queue
            self.added = already_added(self.add_to, list(queue.values())) if self.add_to else set()
            self.queue = queue
        self._repeat_unwritten()
        now = self.reviews()
        gone = [key for key in before if before[key].verdict and key in queue and key not in now]
        if gone:
            ids = listed(queue[key].case.id for key in gone)
            notice = tr("Verdicts were cleared in {sheet}: {ids}.", sheet=self.sheet_name, ids=ids)
            self.notices.append(notice)
        if gone or (not self.sheet_is_behind and self._cells_differ()):
            self._changes += 1
        return notices

    def _repeat_unwritten(self) -> bool:
        """Save the page's unwritten changes again, over any that a read of Google has just found.

        Google is read only now and then, so those are older. Returns whether any was saved.
        """
        if self.suite.results.path is not None:
            return False
        with self._review_lock:
            now, given = self.reviews(), self._changes
            for key, (verdict, note) in self._unwritten.items():
                review = now.get(key, Review("", ""))
                is_same = verdict in (None, review.verdict) and note in (None, review.note)
                if key in self.queue and not is_same:
                    self._save(key, verdict, note, None)
                    self._changes += 1
            return self._changes != given

    def _cells_differ(self) -> bool:
        """As after a review that ended early, or when an editor has saved an older copy."""
        rows = self.suite.previous() or self.suite.rows()
        with open_store(self.suite.store_path) as store:
            log = stored.load_reviews(store, self.suite.name)
        for case_id, reviews in by_case(log, (row.recorded for row in rows.all)).items():
            row = rows.by_id[case_id]
            result = unpack_result(row.info.result) if row.info else None
            review = shown_review(reviews, row.recorded, result) or Review("", "")
            cells = (row["human_verdict"].strip(), row["human_note"].strip().splitlines())
            if (review.verdict, review.note.splitlines()) != cells:
                return True
        return False

    def write_sheet(self) -> None:
        with self._sheet_lock:
            given, said, suite = self._changes, dict(self._unwritten), self.suite
            try:
                if suite.results.path:  # asking Google would use up its quota
                    suite.check_writable()
                is_current = self._state() == self._loaded_state
                with open_store(suite.store_path) as store:
                    notices = write_results(suite, store)
                    if self._repeat_unwritten():
                        given = self._changes
                        write_results(suite, store)
                if is_current:  # our own write is no reason to reload
                    self._loaded_state = self._state()
            except (OSError, UserError) as error:
                why = str(getattr(error, "strerror", None) or error).rstrip(". ")
                self.problem = tr(
                    "{sheet} could not be written: {why}.", sheet=self.sheet_name, why=why
                )
            else:
                self._changes_written, self.problem = given, ""
                with self._review_lock:
                    left = self._unwritten.items()
                    self._unwritten = {key: each for key, each in left if said.get(key) != each}
                self.notices += notices if suite.copy else []

    @contextmanager
    def keeping_sheet_up(self) -> Iterator[None]:
        """Write the sheet in the background, again after a failure, and at the end."""

        def catch_up() -> None:
            if self.sheet_is_behind:
                self.write_sheet()

        try:
            with repeating(catch_up, self.suite.results.live_seconds or PAUSE_SECONDS):
                yield
        finally:
            self.refresh()
            catch_up()


def open_review(
    place: str | None = None,
    *,
    tab: str | None = None,
    criteria: str | None = None,
    blind: bool = False,
    add_to: str | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> ReviewSession:
    """`place` is a sheet, a results file or a run's id; by default, the latest run."""

    def order(items: list[ReviewedAnswer]) -> list[ReviewedAnswer]:
        return make_queue(items, blind, sample, seed)

    return ReviewSession(
        open_view(place, tab, criteria), order, blind, open_sheet(add_to) if add_to else None
    )
