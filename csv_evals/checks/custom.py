"""A team's own checks: functions in the file that the local settings name."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from functools import lru_cache, partial
from queue import Empty, SimpleQueue
from typing import Any

from csv_evals.checks.criterion import CheckError, Criterion, Finding, Resources, Subject, Test
from csv_evals.checks.placeholders import NO_ROW, Row
from csv_evals.display import shorten
from csv_evals.errors import UserError, did_you_mean
from csv_evals.language import tr

FUNCTION_SECONDS = 30
QUICK_SECONDS = 0.001  # most functions answer sooner than the event loop could switch tasks


def check_name(name: str, resources: Resources, row: Row = NO_ROW) -> None:
    """The name is never filled from the row: a cell does not choose the code that runs."""
    if name not in resources.functions:
        fix = tr(
            'Write the function in a file, and name that in the settings: python_checks = "my.py"'
        )
        fix = did_you_mean(name, resources.functions) or fix
        raise UserError(tr('there is no Python check "{name}".', name=shorten(name)), fix)


@lru_cache(maxsize=256)
def _parameters(function: Callable[..., Any]) -> list[str]:
    """Those after the answer."""
    return list(inspect.signature(function).parameters)[1:]


def columns_read(function: Callable[..., Any]) -> set[str]:
    """Its parameters and, if it takes the whole case, the names that its code spells out."""
    try:
        names = set(_parameters(function))
    except ValueError:  # some built-ins have no signature
        return set()
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code and "case" in names:
        names.update(each for each in code.co_consts if isinstance(each, str))
    return names


def python(name: str, row: Row = NO_ROW) -> Test:
    def test(subject: Subject) -> Finding:
        if not isinstance(threading.current_thread(), _Worker):
            try:
                return _in_worker(test, subject).result(FUNCTION_SECONDS)
            except TimeoutError:
                raise _too_slow(name) from None
        reply = _call(name, subject.resources.functions[name], subject)
        found, why = reply if isinstance(reply, tuple) and len(reply) == 2 else (reply, "")
        # A forgotten `return` or a message in place of a verdict must not pass for one.
        if type(found).__name__ not in ("bool", "bool_"):  # the second is NumPy's
            raise CheckError(
                tr("{name} gave {reply}, not True or False", name=name, reply=shorten(repr(reply)))
            )
        return Finding(
            bool(found), str(why) or tr("{name} gave {found}", name=name, found=bool(found))
        )

    return test


def _call(name: str, function: Callable[..., Any], subject: Subject) -> Any:
    case = subject.case
    offered: dict[str, Any] = {"context": subject.context, "tool_calls": subject.calls}
    offered |= {**case.variables, "input": case.input, "case": case, "data": subject.data}
    try:
        named = {each: offered[each] for each in _parameters(function) if each in offered}
        reply = function(subject.whole or subject.answer, **named)
        return asyncio.run(reply) if inspect.iscoroutine(reply) else reply
    except (Exception, SystemExit) as error:
        kind = type(error).__name__
        raise CheckError(
            tr("{name} raised {kind}: {error}", name=name, kind=kind, error=error)
        ) from None


async def check_aside(criterion: Criterion, subject: Subject) -> Finding:
    """`criterion.check` for one that `is_slow`, without holding up the event loop."""
    future = _in_worker(criterion.check, subject)
    with suppress(TimeoutError):
        return future.result(QUICK_SECONDS)
    try:
        return await asyncio.wait_for(asyncio.wrap_future(future), FUNCTION_SECONDS)
    except TimeoutError:
        raise _too_slow(criterion.function) from None


def _too_slow(name: str) -> CheckError:
    return CheckError(
        tr("{name} ran for more than {seconds} s", name=name, seconds=FUNCTION_SECONDS)
    )


class _Worker(threading.Thread):
    """Reused like a pool's thread, but Python does not wait at exit for one that is stuck."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.jobs: SimpleQueue[tuple[Callable[[], Finding], Future[Finding]]] = SimpleQueue()
        self.start()

    def run(self) -> None:
        while True:
            self._do(*self.jobs.get())
            _idle.put(self)

    def _do(self, job: Callable[[], Finding], future: Future[Finding]) -> None:
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)


_idle: SimpleQueue[_Worker] = SimpleQueue()


def _in_worker(test: Test, subject: Subject) -> Future[Finding]:
    future: Future[Finding] = Future()
    future.set_running_or_notify_cancel()
    try:
        worker = _idle.get_nowait()
    except Empty:
        worker = _Worker()
    worker.jobs.put((partial(copy_context().run, test, subject), future))
    return future
