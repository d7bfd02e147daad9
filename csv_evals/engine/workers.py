"""Applying the rules on the computer's other cores, in a run that has much to check.

`multiprocessing` will not do: on Windows and macOS, each worker runs the caller's script again.
"""

import asyncio
import gc
import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from csv_evals.checks import CheckError, Criterion, Finding, Resources, Subject, case_criteria
from csv_evals.language import current_wording, own_wording

Findings = list[Finding | CheckError]

MOST_WORKERS = 4  # the main process cannot keep more of them busy
SAMPLE_ROWS = 9  # that are timed. Their median leaves out the loading of word lists
LEAST_ROW_SECONDS = 0.0003  # a quicker row costs about as much to send as to check
SECONDS_PER_WORKER = 0.5  # of work left, for a worker to be worth starting
ROWS_IN_FLIGHT = 8  # for each worker, so that it never waits for the next
READY = f"{__file__!a} is ready\n".encode()  # another installed copy would never say so
SIZE_BYTES = 8


def apply_rule(rule: Criterion, subject: Subject) -> Finding | CheckError:
    try:
        return rule.check(subject)
    except CheckError as error:
        return error


class Workers:
    """Starts them once the first rows show that it pays. This process takes its share of rows."""

    def __init__(self, rows: int = 0) -> None:
        self._rows, self._timings = rows, list[float]()
        self._tasks: list[asyncio.Task[None]] = []
        self._free: asyncio.Queue[_Worker | None] = asyncio.Queue()  # None is this process
        self._free.put_nowait(None)

    async def apply_rules(
        self, rules: Sequence[Criterion], subject: Subject, skip_judge_column: bool
    ) -> Findings:
        """`rules` are the case's criteria that are not slow. A worker reads them anew."""
        if not self._tasks:
            started = time.perf_counter()
            findings = [apply_rule(each, subject) for each in rules]
            if len(self._timings) < SAMPLE_ROWS:
                self._note_time(time.perf_counter() - started, subject.resources)
            return findings
        worker = await self._free.get()
        try:
            if worker and (done := await worker.apply_rules(subject, skip_judge_column)):
                return done
            await asyncio.sleep(0)  # lets the workers' replies in
            return [apply_rule(each, subject) for each in rules]
        finally:
            if not (worker and worker.has_ended):
                self._free.put_nowait(worker)

    def _note_time(self, seconds: float, resources: Resources) -> None:
        self._timings.append(seconds)
        if len(self._timings) == SAMPLE_ROWS:
            count = _workers_for(self._rows - SAMPLE_ROWS, sorted(self._timings)[SAMPLE_ROWS // 2])
            runs = (_Worker().run(self._free, resources.database) for _ in range(count))
            self._tasks = list(map(asyncio.create_task, runs))

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


def _workers_for(rows: int, seconds_each: float) -> int:
    # A program that embeds Python would start a copy of itself.
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    if seconds_each < LEAST_ROW_SECONDS or not is_python:
        return 0
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(int(rows * seconds_each / SECONDS_PER_WORKER), cores - 1, MOST_WORKERS)


class _Worker:
    """If it cannot start, or dies, its rows are checked here."""

    def __init__(self) -> None:
        self.has_ended = False
        self._replies: deque[asyncio.Future[Findings | None]] = deque()
        self._pipe: asyncio.StreamWriter | None = None

    async def run(self, free: "asyncio.Queue[_Worker | None]", database: Path | None) -> None:
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",  # nothing in the working folder is imported
            "-c",
            f"from {__name__} import serve; serve()",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for this process to handle
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert process.stdin and process.stdout
        try:
            await process.stdout.readuntil(READY)
            self._pipe = process.stdin
            self._pipe.write(pickle.dumps((current_wording(), database, gc.get_threshold())))
            for _ in range(ROWS_IN_FLIGHT):
                free.put_nowait(self)
            while True:
                size = int.from_bytes(await process.stdout.readexactly(SIZE_BYTES))
                self._reply(pickle.loads(await process.stdout.readexactly(size)))
        finally:
            self.has_ended = True
            while self._replies:
                self._reply(None)
            process.stdin.close()
            if not process.stdout.at_eof():
                with suppress(ProcessLookupError):
                    process.kill()
            await process.communicate()

    def _reply(self, findings: Findings | None) -> None:
        if not (reply := self._replies.popleft()).cancelled():
            reply.set_result(findings)

    async def apply_rules(self, subject: Subject, skip_judge_column: bool) -> Findings | None:
        if self.has_ended or not self._pipe or self._pipe.is_closing():
            return None
        self._pipe.write(pickle.dumps((replace(subject, resources=Resources()), skip_judge_column)))
        self._replies.append(reply := asyncio.Future[Findings | None]())
        return await reply


def serve() -> None:
    """A worker's whole life. It ends when its input does."""
    requests, replies, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    replies.write(READY)
    replies.flush()
    wording, database, thresholds = pickle.load(requests)
    gc.set_threshold(*thresholds)
    resources = Resources(database)
    with own_wording(*wording):
        while True:
            subject, skip_judge_column = pickle.load(requests)
            subject = replace(subject, resources=resources)
            criteria = case_criteria(subject.case, skip_judge_column)
            reply = pickle.dumps([apply_rule(c, subject) for c in criteria if not c.is_slow])
            replies.write(len(reply).to_bytes(SIZE_BYTES) + reply)
            replies.flush()
