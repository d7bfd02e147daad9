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
import weakref
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import msgpack
from msgspec.structs import replace

from csv_evals.checks import (
    CheckError,
    Criterion,
    Finding,
    Resources,
    Subject,
    case_criteria,
    read_criteria,
)
from csv_evals.language import Language, current_language, current_wording, own_wording

if sys.platform == "win32":
    from asyncio.windows_utils import Popen  # whose pipes the event loop can wait on
else:
    from subprocess import Popen

Findings = list[Finding | CheckError]

MOST_WORKERS = 4  # the main process cannot keep more of them busy
SAMPLE_ROWS = 9  # that are timed. Their median leaves out the loading of word lists
LEAST_ROW_SECONDS = 0.0003  # a quicker row costs about as much to send as to check
SECONDS_PER_WORKER = 0.5  # of work left, for a worker to be worth starting
ROWS_IN_FLIGHT = 8  # for each worker, so that it never waits for the next
READY = f"{__file__!a} is ready\n".encode()  # another installed copy would never say so
SIZE_BYTES = 8
WARM_UP_CELLS = {
    "en": "invented numbers; personal data; risk or loss",
    "ru": "выдуманные числа; персональные данные; риск или убыток",
}
WARM_UP_ANSWER = Subject(
    "On 5 May BTC rose 2% to $67,250, a risk. Stop $12,345.", "BTC 66,900 on 2026-05-05"
)

_encode_reply = msgpack.Encoder(enc_hook=str).encode  # an error goes as its message
_decode_reply = msgpack.Decoder(list[Finding | str]).decode


def apply_rule(rule: Criterion, subject: Subject) -> Finding | CheckError:
    try:
        return rule.check(subject)
    except CheckError as error:
        return error


class Workers:
    """Starts them once the first rows show that it pays. This process takes its share of rows."""

    def __init__(self) -> None:
        self._rows, self._timings = 0, list[float]()
        self._started: list[_Worker] = []
        self._tasks: list[asyncio.Task[None]] = []
        self._free: asyncio.Queue[_Worker | None] = asyncio.Queue()  # None is this process

    def start(self, count: int = 1) -> None:
        """Have that many running. One that is started early loads while the sheet is read."""
        # A program that embeds Python would start a copy of itself.
        is_python = Path(sys.executable or "").name.lower().startswith("python")
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        with suppress(OSError):
            while is_python and len(self._started) < min(count, cores - 1, MOST_WORKERS):
                self._started.append(_Worker())

    def expect(self, rows: int) -> None:
        """Begin a run."""
        self._rows, self._timings, self._free = rows, [], asyncio.Queue()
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
            if worker is None or worker.is_ready:
                self._free.put_nowait(worker)

    def _note_time(self, seconds: float, resources: Resources) -> None:
        self._timings.append(seconds)
        usual = sorted(self._timings)[len(self._timings) // 2]
        if len(self._timings) == SAMPLE_ROWS and usual >= LEAST_ROW_SECONDS:
            self.start(int((self._rows - SAMPLE_ROWS) * usual / SECONDS_PER_WORKER))
            runs = (worker.run(self._free, resources.database) for worker in self._started)
            self._tasks = list(map(asyncio.create_task, runs))

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.sleep(0)  # lets the event loop close their pipes
        for worker in self._started:
            worker.end()
        self._tasks, self._started = [], []


class _Worker:
    """If it cannot start, or dies, its rows are checked here."""

    def __init__(self) -> None:
        self._process = process = Popen(
            # With -P, nothing in the working folder is imported.
            [
                sys.executable,
                "-P",
                "-c",
                f"import gc; gc.disable(); from {__name__} import serve; serve()",
                current_language(),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for this process to handle
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.end = weakref.finalize(self, _end, process)
        self._replies: deque[asyncio.Future[Findings | None]] = deque()
        self._requests: asyncio.WriteTransport | None = None

    @property
    def is_ready(self) -> bool:
        return self._requests is not None and not self._requests.is_closing()

    async def run(self, free: "asyncio.Queue[_Worker | None]", database: Path | None) -> None:
        loop, replies = asyncio.get_running_loop(), asyncio.StreamReader()
        protocol = asyncio.StreamReaderProtocol(replies)
        reading, _ = await loop.connect_read_pipe(lambda: protocol, self._process.stdout)
        try:
            await replies.readuntil(READY)
            self._requests, _ = await loop.connect_write_pipe(asyncio.Protocol, self._process.stdin)
            self._requests.write(pickle.dumps((current_wording(), database, gc.get_threshold())))
            for _ in range(ROWS_IN_FLIGHT):
                free.put_nowait(self)
            while True:
                size = int.from_bytes(await replies.readexactly(SIZE_BYTES))
                reply = _decode_reply(await replies.readexactly(size))
                self._reply([CheckError(each) if isinstance(each, str) else each for each in reply])
        finally:
            reading.close()
            if self._requests and self.is_ready:
                self._requests.abort()
            while self._replies:
                self._reply(None)

    def _reply(self, findings: Findings | None) -> None:
        if not (reply := self._replies.popleft()).cancelled():
            reply.set_result(findings)

    async def apply_rules(self, subject: Subject, skip_judge_column: bool) -> Findings | None:
        if not (self._requests and self.is_ready):
            return None
        self._requests.write(
            pickle.dumps((replace(subject, resources=Resources()), skip_judge_column))
        )
        self._replies.append(reply := asyncio.Future[Findings | None]())
        return await reply


def _end(process: "subprocess.Popen[bytes]") -> None:
    with process:  # which closes its pipes, and waits for it
        process.kill()


def _warm_up(language: Language) -> None:
    """Load the word lists and patterns that most sheets need, while the sheet is being read."""
    with own_wording(language, {}):
        for rule in read_criteria("must_not_have", WARM_UP_CELLS[language]):
            rule.check(WARM_UP_ANSWER)


def serve() -> None:
    """A worker's whole life. It ends when its input does."""
    requests, replies, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    _warm_up("ru" if sys.argv[1] == "ru" else "en")
    replies.write(READY)
    replies.flush()
    wording, database, thresholds = pickle.load(requests)
    gc.set_threshold(*thresholds)
    gc.enable()
    resources = Resources(database)
    with own_wording(*wording):
        while True:
            subject, skip_judge_column = pickle.load(requests)
            subject = replace(subject, resources=resources)
            criteria = case_criteria(subject.case, skip_judge_column)
            reply = _encode_reply([apply_rule(c, subject) for c in criteria if not c.is_slow])
            replies.write(len(reply).to_bytes(SIZE_BYTES) + reply)
            replies.flush()
