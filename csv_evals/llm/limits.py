"""A model's rate limits, learnt from its headers and from its refusals."""

import asyncio
import math
import re
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from csv_evals.language import tr
from csv_evals.llm.errors import RateLimited, RunStopped, StopSignal, then_run_again
from csv_evals.llm.replies import Usage

# What is limited, and its headers, with a gap for "limit", "remaining" or "reset".
HEADERS = (
    ("requests", "x-ratelimit-{}-requests"),
    ("tokens", "x-ratelimit-{}-tokens"),
    ("requests", "anthropic-ratelimit-requests-{}"),
    ("input", "anthropic-ratelimit-input-tokens-{}"),
    ("output", "anthropic-ratelimit-output-tokens-{}"),
)
SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
LONGEST_WAIT = 120  # seconds; a limit by the minute has lifted well before
STARTED_TOGETHER = 8  # requests in one turn of the event loop
NOTIFY_AFTER = 5  # seconds of waiting


@dataclass(slots=True)
class Bucket:
    """A token bucket."""

    size: float
    per_second: float
    level: float
    at: float

    def wait(self, need: float, now: float) -> float:
        self.level = min(self.size, self.level + (now - self.at) * self.per_second)
        self.at = now
        return (min(need, self.size) - self.level) / self.per_second


@dataclass(slots=True)
class RateWindow:
    """The time between two refusals. The requests accepted in it estimate the rate limit."""

    start: float
    taken: int = 0
    end: float = 0
    rate: float = math.inf  # at its end


@dataclass(slots=True)
class Permit:
    """One request that was let through."""

    at: float
    size: int
    number: int
    bytes_so_far: int
    window: RateWindow


class RateLimiter:
    def __init__(self, stop: StopSignal, tell: Callable[[str], None]) -> None:
        self._stop, self._tell = stop, tell
        self._queue = asyncio.Lock()
        self._buckets: dict[str, Bucket] = {}
        self._sent = self._bytes = self._newest_read = 0
        self._used: Counter[str] = Counter()  # by answered requests, to convert bytes to tokens
        # Once refused, requests are spread evenly: a limit stated by the minute is often enforced
        # by the second.
        self._pace: Bucket | None = None
        self._fastest = math.inf
        self._window: RateWindow | None = None
        self._last_window: RateWindow | None = None
        self._resume_at = self._notified_at = 0.0
        self._refused_since: float | None = None

    async def acquire(self, size: int) -> Permit:
        """Wait until a request of this many bytes may be sent."""
        async with self._queue:
            # If the first wave started together, each request would wait for the others to be built
            # and connected, and that would count in its latency. Replies space out the later ones.
            if not self._newest_read and self._sent % STARTED_TOGETHER == 0:
                await asyncio.sleep(0)
            while (wait := self._wait(size)) > 0:
                if wait > NOTIFY_AFTER and clock() > self._notified_at + 60:
                    self._notified_at = clock()
                    self._tell(tr("Waiting {wait:.0f} s for the provider's rate limit.", wait=wait))
                await self._stop.sleep(min(wait, 1))  # a reply may lift the limit sooner
        for kind, bucket in self._buckets.items():
            bucket.level -= self._need(kind, 1, size)
        if self._pace:
            self._pace.level -= 1
        self._window = self._window or RateWindow(clock())
        self._window.taken += 1
        self._sent += 1
        self._bytes += size
        return Permit(clock(), size, self._sent, self._bytes, self._window)

    def answered(self, permit: Permit, headers: Mapping[str, str], usage: Usage | None) -> None:
        self._refused_since = None
        if usage:
            self._used["bytes"] += permit.size
            self._used["input"] += usage.tokens_in - usage.cache_read
            self._used["output"] += usage.tokens_out
            self._used["tokens"] += usage.tokens_in + usage.tokens_out
        self._read_headers(permit, headers)
        if self._pace and permit.window is self._window:
            # Creep upwards, and faster the longer that all goes well: the limit may have lifted.
            self._set_pace(self._pace.per_second + min(1, (clock() - permit.window.start) / 50))

    def refused(self, permit: Permit, refusal: RateLimited, others_in_flight: bool) -> None:
        now, window = clock(), permit.window
        self._refused_since = self._refused_since or now
        refused_for = now - self._refused_since
        wait = min(8, 0.25 + refused_for) if refusal.wait is None else max(0.01, refusal.wait)
        if wait + (0 if others_in_flight else refused_for) > LONGEST_WAIT:
            minutes = math.ceil(wait / 60)
            fix = tr("Wait about {minutes} min, or raise the rate limit.", minutes=minutes)
            raise RunStopped(str(refusal), then_run_again(fix))
        self._resume_at = max(self._resume_at, now + wait)
        self._read_headers(permit, refusal.headers)
        window.taken -= 1
        if window is self._window:
            window.end, window.rate = now, self._pace.per_second if self._pace else math.inf
            self._last_window, self._window = window, RateWindow(now)
        if window is not self._last_window:
            return
        # Each refusal of the same wave corrects the measure.
        shortest = 1 if window.rate == math.inf else 0.1  # a first burst is a second's worth
        measured = window.taken / max(shortest, window.end - window.start)
        stated = self._buckets["requests"].size / 60 if "requests" in self._buckets else 0
        self._fastest = stated if stated > 0.4 * measured else math.inf
        self._pace = None
        # A service that takes nothing says nothing of its rate.
        if (rate := min(0.95 * measured, 0.9 * window.rate) or window.rate) < math.inf:
            self._pace = Bucket(1, rate, 0, now)
            if window.taken:  # else the bucket holds one request, until that is answered
                self._set_pace(rate)

    def _set_pace(self, rate: float) -> None:
        assert self._pace
        self._pace.per_second = max(0.05, min(rate, self._fastest))
        self._pace.size = max(1, 0.9 * self._pace.per_second)

    def _wait(self, size: int) -> float:
        now = clock()
        waits = [each.wait(self._need(kind, 1, size), now) for kind, each in self._buckets.items()]
        return max(self._resume_at - now, self._pace.wait(1, now) if self._pace else 0, *waits)

    def _need(self, kind: str, requests: int, size: int) -> float:
        if kind == "requests":
            return requests
        return size * (self._used[kind] / self._used["bytes"] if self._used["bytes"] else 0.25)

    def _read_headers(self, permit: Permit, headers: Mapping[str, str]) -> None:
        if permit.number < self._newest_read:
            return
        self._newest_read = permit.number
        for kind, names in HEADERS:
            size = headers.get(names.format("limit"), "")
            left = size and headers.get(names.format("remaining"), "")
            if size.isdecimal() and left.isdecimal() and int(size):  # Azure may send -1
                full_in = _seconds(headers.get(names.format("reset"), ""))
                per_second = max(int(size) / 60, (int(size) - int(left)) / full_in)
                since = self._need(
                    kind, self._sent - permit.number, self._bytes - permit.bytes_so_far
                )
                self._buckets[kind] = Bucket(int(size), per_second, int(left) - since, permit.at)


def clock() -> float:
    return asyncio.get_running_loop().time()


def _seconds(reset: str) -> float:
    """From `6m0s` or a timestamp."""
    try:
        seconds = datetime.fromisoformat(reset).timestamp() - time.time()
    except ValueError:
        parts = re.findall(r"(\d+\.?\d*)(ms|s|m|h)", reset)
        seconds = sum(float(count) * SECONDS[unit] for count, unit in parts) if parts else 60
    return max(seconds, 0.05)
