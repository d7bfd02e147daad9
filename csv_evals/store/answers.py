"""Answers that were paid for, by the request that they answer."""

import errno
import os
import sys
import time
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from csv_evals.records import Answer
from csv_evals.store import Store, decoded

_decoder = msgspec.json.Decoder(Answer)


def find_answer(store: Store, request: str, since: float) -> Answer | None:
    query = "SELECT answer, at FROM answers WHERE request = ? AND at >= ?"
    row = store.execute(query, (request, since)).fetchone()
    answer = decoded(_decoder, row[0]) if row else None
    return answer and replace(answer, request=request, at=int(row[1]))


def cost_since(store: Store, since: float) -> float:
    rows = store.execute("SELECT answer FROM answers WHERE at >= ?", (since,))
    answers = (decoded(_decoder, body) for (body,) in rows)
    return sum(answer.cost or 0.0 for answer in answers if answer)


def save_answer(store: Store, request: str, answer: Answer) -> None:
    row = (request, time.time(), msgspec.json.encode(answer))
    store.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", row)


def restore_answer(store: Store, answer: Answer) -> None:
    """Save an answer from a results file, unless the store has a later one."""
    query = (
        "INSERT INTO answers VALUES (?1, ?2, ?3)"
        " ON CONFLICT (request) DO UPDATE SET at = ?2, answer = ?3 WHERE at < ?2"
    )
    if answer.at <= time.time():  # one from the future would never go stale
        store.execute(query, (answer.request, answer.at, msgspec.json.encode(answer)))


class RequestLocks:
    """Which requests other processes are asking right now.

    A request locks one byte of an empty file beside the store. A kill lifts the lock.
    """

    def __init__(self, store: Store) -> None:
        self._path = store.path.absolute().with_suffix(".locks")
        self._file: int | None = None
        self._held: set[str] = set()

    def acquire(self, request: str) -> bool:
        """False if another process has it. A lock that cannot be made is no reason to stop."""
        if self._file is None:
            try:
                self._file = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
            except OSError:
                return True
        try:
            _lock_byte(self._file, request, held=True)
        except OSError as error:
            return error.errno not in (errno.EACCES, errno.EAGAIN)
        self._held.add(request)
        return True

    def release(self, request: str) -> None:
        if self._file is not None and request in self._held:
            self._held.remove(request)
            with suppress(OSError):
                _lock_byte(self._file, request, held=False)

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None


def _lock_byte(file: int, request: str, held: bool) -> None:
    offset = int(request[:7], 16)
    if sys.platform == "win32":
        import msvcrt

        os.lseek(file, offset, os.SEEK_SET)
        msvcrt.locking(file, msvcrt.LK_NBLCK if held else msvcrt.LK_UNLCK, 1)
    else:
        import fcntl

        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN, 1, offset)


def begin_job(store: Store, job: str, since: float) -> float:
    """Return the time of the oldest answer to reuse. A resumed job keeps its first `since`."""
    store.execute("INSERT OR IGNORE INTO unfinished VALUES (?, ?)", (job, since))
    row = store.execute("SELECT since FROM unfinished WHERE job = ?", (job,)).fetchone()
    return float(row[0]) if row else since


def finish_job(store: Store, job: str) -> None:
    store.execute("DELETE FROM unfinished WHERE job = ?", (job,))
