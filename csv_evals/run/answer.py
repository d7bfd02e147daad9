"""Answering and grading a plan's cases: one run for each version, all at the same time."""

import asyncio
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime

from msgspec.structs import replace

from csv_evals.engine.runner import run_cases
from csv_evals.engine.targets import SheetTarget, Target
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.llm import Client, RunStopped
from csv_evals.records import INTERRUPTED, PASTED, RULES, CaseResult, Run
from csv_evals.results.answers import Held, held_answers
from csv_evals.results.write import write_results
from csv_evals.run.past import new_run_id
from csv_evals.run.plan import Plan
from csv_evals.run.reconcile import reconcile
from csv_evals.run.warm_up import warm_up
from csv_evals.settings import local_name
from csv_evals.store import Store, open_store

NOTICE_SECONDS = 0.2
UNATTENDED_SECONDS = 5  # CI kills a cancelled job soon after that


class Progress:
    """Hears how a run is going. This one keeps quiet."""

    def start(self, stop: Callable[[bool], object]) -> None:
        """Any thread may call `stop`. Unless it is given True, answers under way are waited for."""

    def finish(self, result: CaseResult) -> None:
        """A case of the last version has its result, not yet reviewed or compared."""

    def advance(self, done: int, total: int) -> None:
        """Some cases have their results."""

    def tell(self, news: str) -> None:
        """The run is waiting for something."""


async def answer_and_grade(
    plan: Plan, store: Store, client: Client, progress: Progress
) -> list[Run]:
    cases, started = plan.cases, time.monotonic()
    held: dict[str, Held] = {}
    if isinstance(sheet := plan.targets[-1], SheetTarget):
        held = held_answers(plan.suite, store, plan.chosen, sheet)
        sheet.found = {case_id: each.answers for case_id, each in held.items()}
    runs = [_new_run(plan, target, held) for target in plan.targets]
    finished: list[list[CaseResult]] = [[] for _ in runs]
    total = len(cases) * len(runs)
    progress.advance(0, total)
    grader = plan.grader
    grader.workers.expect(sum(target.attempts(case) for target in plan.targets for case in cases))

    async def run_version(index: int, target: Target) -> Run:
        def on_result(result: CaseResult) -> None:
            finished[index].append(result)
            if target is plan.targets[-1]:
                progress.finish(result)
            progress.advance(sum(map(len, finished)), total)

        results, stopped = await run_cases(client, target, grader, cases, on_result)
        seconds = round(time.monotonic() - started, 2)
        return replace(_with_results(runs[index], results, held), stopped=stopped, seconds=seconds)

    async def write_as_they_come() -> None:
        shown, pause = 0, plan.suite.results.live_seconds
        while pause and not has_ended.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(has_ended.wait(), pause)
            if not has_ended.is_set() and len(finished[-1]) > shown:
                shown = len(finished[-1])
                so_far = _with_results(runs[-1], finished[-1], held)
                await asyncio.to_thread(_write_so_far, plan, so_far)

    def stop(at_once: bool) -> None:
        client.stopped = client.stopped or RunStopped(INTERRUPTED)
        if at_once:
            answering.cancel()

    has_ended = asyncio.Event()
    live = asyncio.create_task(write_as_they_come())
    warming = asyncio.create_task(warm_up(plan))
    tasks = [asyncio.create_task(run_version(*each)) for each in enumerate(plan.targets)]
    answering = asyncio.gather(*tasks)
    loop = asyncio.get_running_loop()
    progress.start(lambda at_once: loop.call_soon_threadsafe(stop, at_once))
    is_paid = not all(model.is_free for model in plan.models)
    with (
        gentle_interrupt(stop, progress) if is_paid else nullcontext(),
        suppress(asyncio.CancelledError),  # each task hands back what it has
    ):
        await answering
    try:
        return [await task for task in tasks]
    finally:
        warming.cancel()
        has_ended.set()
        await grader.workers.aclose()
        await live


@contextmanager
def gentle_interrupt(stop: Callable[[bool], None], progress: Progress) -> Iterator[None]:
    """The first Ctrl-C waits for the replies under way, which are paid for. The second does not."""
    previous, loop = signal.getsignal(signal.SIGINT), asyncio.get_running_loop()
    if threading.current_thread() is not threading.main_thread() or not callable(previous):
        yield
        return
    timers = []

    def wind_down() -> None:
        stop(False)
        news = tr("Waiting for the answers that are already paid for. Ctrl-C again stops at once.")
        timers.append(loop.call_later(NOTICE_SECONDS, progress.tell, news))
        if not sys.stderr.isatty():  # nobody is there to press it again
            timers.append(loop.call_later(UNATTENDED_SECONDS, stop, True))

    def on_interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, previous)
        loop.call_soon_threadsafe(wind_down)

    signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        for timer in timers:
            timer.cancel()


def _write_so_far(plan: Plan, run: Run) -> None:
    # The last write tries again, and reports a failure.
    with suppress(UserError), open_store(plan.suite.store_path) as store:
        run = replace(run, stopped=tr("the run has not ended"))
        write_results(plan.suite, store, reconcile(run, None, store))


def _new_run(plan: Plan, target: Target, held: Mapping[str, Held]) -> Run:
    settings, now = plan.settings, datetime.now(UTC)
    model, params = target.name, target.shown_params
    # Grading a model's answers again is still a run of that model.
    by_models = [each for each in held.values() if each.model != PASTED]
    if isinstance(target, SheetTarget):
        makers = {each.model for each in held.values() if each.model != PASTED or each.is_pasted}
        model = ", ".join(sorted(makers)) or PASTED
        params = (by_models[0].params or {}) if by_models and len(makers) == 1 else {}
    return Run(
        id=new_run_id(now),
        started=now.replace(microsecond=0),
        suite=plan.suite.name,
        prompt=target.prompt,
        model=model,
        params=params,
        judge=plan.grader.judge.name if plan.grader.judge else "",
        columns=target.columns,
        stage=settings.stage or "",
        shard=settings.shard or "",
        selection=plan.selection,
        gates=settings.gates,
        source=local_name(plan.suite.source) if plan.suite.source else "",
        results_at=plan.suite.results.location,
        tab=plan.rows.table.tab,
        rules=RULES,
        regraded=bool(by_models),
    )


def _with_results(run: Run, results: Sequence[CaseResult], held: Mapping[str, Held]) -> Run:
    """Each result carries the model and the prompt that made its answers."""
    version = run.prompt.version

    def labelled(result: CaseResult) -> CaseResult:
        if each := held.get(result.case.id):
            return replace(result, model=each.model, prompt=each.prompt or version)
        return replace(result, model=run.model, prompt=version)

    return replace(run, results=tuple(map(labelled, results)))
