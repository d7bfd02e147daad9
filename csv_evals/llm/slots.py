"""How many requests a model is sent at once, and how long each is waited for."""

import asyncio
import math
import sys
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache

INITIAL_CONCURRENCY = 16
MAX_CONCURRENCY = 400
DOUBLE_SECONDS = 0.1
SLOW_SECONDS = 1  # a shorter queue does no harm


class ConcurrencyLimiter:
    """The limit grows while the service keeps up, and shrinks if it only queues the requests."""

    def __init__(self, ceiling: int | None, is_local: bool) -> None:
        self.most = min(ceiling or MAX_CONCURRENCY, _most_sockets())
        self.limit = min(self.most, 4 if is_local else min(ceiling or INITIAL_CONCURRENCY, 64))
        self.replies = 0
        self._deadlines: set[asyncio.Timeout] = set()  # of the requests under way
        self._busy_since = 0.0
        self.failed = 0  # requests that have failed since the last reply
        self._taken = self._peak = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._should_ramp_up, self._has_queued = not is_local, False
        self.last_reply = -math.inf
        # Recent depths (requests under way) and latencies, by the depth's power of two.
        self._latencies: dict[int, deque[tuple[int, float]]] = {}

    @property
    def in_flight(self) -> int:
        return len(self._deadlines)

    def silent_for(self) -> float:
        """Seconds for which requests have been under way with no reply to any."""
        now = asyncio.get_running_loop().time()
        return now - max(self._busy_since, self.last_reply) if self._deadlines else 0.0

    def expire_all(self) -> None:
        for deadline in self._deadlines:
            _expire(deadline)

    async def __aenter__(self) -> None:
        if self._taken < self.limit:
            self._taken += 1
            return
        waiter = asyncio.get_running_loop().create_future()
        self._waiting.append(waiter)
        try:
            await waiter
        except asyncio.CancelledError:
            if not waiter.cancelled():
                await self.__aexit__()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._taken -= 1
        self._resize(self.limit)

    @asynccontextmanager
    async def timed(self, timeout: float) -> AsyncIterator[None]:
        """Around one request. Time spent in a server's queue does not count towards `timeout`."""
        loop = asyncio.get_running_loop()
        if self._should_ramp_up:
            self._should_ramp_up = False
            loop.call_later(DOUBLE_SECONDS, self._ramp_up)
        if not self._deadlines:
            self._busy_since = loop.time()
        self._deadlines.add(deadline := asyncio.timeout(None))
        self._peak = max(self._peak, self.in_flight)
        started, depth, replies = loop.time(), self.in_flight, self.replies
        timer: asyncio.TimerHandle

        def expire() -> None:
            nonlocal timer
            is_moving = self.last_reply + timeout > loop.time()
            if is_moving and self.replies - replies < self._peak:
                timer = loop.call_at(self.last_reply + timeout, expire)
            else:
                _expire(deadline)

        timer = loop.call_later(timeout, expire)
        try:
            async with deadline:
                yield
        except TimeoutError:
            self._resize(min(self.limit, max(depth, self.in_flight) // 2))
            raise
        finally:
            timer.cancel()
            self._deadlines.remove(deadline)
        self.replies, self.failed, self.last_reply = self.replies + 1, 0, loop.time()
        self._adapt(depth, self.last_reply - started)

    def _ramp_up(self) -> None:
        """Double the limit until the first answer: errors come at once, so silence is good."""
        if self.replies or self.limit == self.most:
            return
        if self._waiting and 2 * self.failed < self.limit:
            self._resize(2 * self.limit)
        asyncio.get_running_loop().call_later(DOUBLE_SECONDS, self._ramp_up)

    def _adapt(self, depth: int, latency: float) -> None:
        """In a queue, twice the requests take twice as long. Slow or uneven answers do not."""
        step = depth.bit_length()
        self._latencies.setdefault(step, deque(maxlen=16)).append((depth, latency))
        is_suspect = latency > SLOW_SECONDS and step > 3 and self._latency_rises(step)
        if is_suspect and (self._has_queued or self._latency_rises(step - 1)):
            self._has_queued = True
            self._resize(min(self.limit, 2 ** (step - 1) - 1))
        elif self._waiting and self.limit / 2 <= self.in_flight + 1 <= self.limit:
            self._resize(self.limit + (1 if self._has_queued else 2))

    def _latency_rises(self, step: int) -> bool:
        if step - 1 not in self._latencies or step not in self._latencies:
            return False
        (few, quick), (many, slow) = (
            [sum(column) / len(column) for column in zip(*self._latencies[each], strict=True)]
            for each in (step - 1, step)
        )
        return bool(slow > quick * (many / few) ** 0.6)

    def _resize(self, limit: int) -> None:
        self.limit = max(1, min(limit, self.most))
        while self._waiting and self._taken < self.limit:
            if not (waiter := self._waiting.popleft()).cancelled():
                self._taken += 1
                waiter.set_result(None)


def _expire(deadline: asyncio.Timeout) -> None:
    if not deadline.expired():
        deadline.reschedule(asyncio.get_running_loop().time())


@cache
def _most_sockets() -> int:
    """For each model, a quarter of the open files allowed. macOS allows 256 unless asked."""
    wanted = 4096
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < wanted:
            wanted = min(wanted, hard) if hard > 0 else wanted
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            wanted = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return wanted // 4
