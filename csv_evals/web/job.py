"""A run in the background, which a page can watch and stop."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from csv_evals.errors import UserError, explain_os_error
from csv_evals.language import Language, tr
from csv_evals.records import CaseResult
from csv_evals.reports import Report
from csv_evals.run.answer import Progress
from csv_evals.run.plan import make_plan
from csv_evals.run.run import run_plan
from csv_evals.web.wording import page_wording

BURST_SECONDS = 0.08


class Job(Progress):
    def __init__(self, place: str, flags: Mapping[str, object], language: Language) -> None:
        self.results: dict[str, CaseResult] = {}  # as they come, by case id
        self.report: Report | None = None
        self.running = True
        self._error = self._news = ""
        self._done = self._total = self._stops = self._step = 0
        self._stop: Callable[[bool], object] | None = None
        self._changed = threading.Condition()
        self._thread = threading.Thread(
            target=page_wording(language)(self._run), args=(place, flags), daemon=True
        )
        self._thread.start()

    def state(self) -> dict[str, object]:
        return {
            "step": self._step,
            "running": self.running,
            "stopping": self._stops > 0,
            "done": self._done,
            "total": self._total,
            "news": self._news,
            "error": self._error,
        }

    def wait_for_news(self, step: int, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._step != step or not self.running, seconds)
            # Rows come in bursts, and drawing the first would hold up the others.
            self._changed.wait_for(lambda: not self.running, BURST_SECONDS)
            if 0 < self._total == self._done:  # the whole report is a moment away
                self._changed.wait_for(lambda: not self.running, seconds)

    def stop(self) -> None:
        """Answers under way are paid for, so they are waited for until this is asked again."""
        self._stops += 1
        self._forward_stop()
        self._notify()

    def join(self) -> None:
        self._thread.join()

    def start(self, stop: Callable[[bool], object]) -> None:
        self._stop = stop
        self._forward_stop()

    def finish(self, result: CaseResult) -> None:
        self.results[result.case.id] = result

    def advance(self, done: int, total: int) -> None:
        self._done, self._total, self._news = done, total, ""
        self._notify()

    def tell(self, news: str) -> None:
        self._news = news
        self._notify()

    def _run(self, place: str, flags: Mapping[str, object]) -> None:
        try:
            self.report = run_plan(make_plan(place, flags), self)
        except UserError as error:
            self._error = str(error)
        except OSError as error:
            self._error = str(explain_os_error(error))
        except BaseException:
            self._error = tr("The run broke off. The window of csv-evals shows why.")
            raise
        finally:
            self.running = False
            self._notify()

    def _forward_stop(self) -> None:
        if self._stop and self._stops:
            with suppress(RuntimeError):  # the run has just ended, and its loop is closed
                self._stop(self._stops > 1)

    def _notify(self) -> None:
        with self._changed:
            self._step += 1
            self._changed.notify_all()
