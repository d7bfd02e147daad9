"""Asking one model now: pacing, retries, and telling a bad row from a service that is down."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import cached_property

from msgspec.structs import replace

from csv_evals.language import tr
from csv_evals.llm.bots import BotConnection
from csv_evals.llm.connection import Connection
from csv_evals.llm.context import RunContext
from csv_evals.llm.errors import (
    RETRY_SECONDS,
    BadInput,
    RateLimited,
    Rejected,
    RequestError,
    RunStopped,
    TimedOut,
    Unreachable,
    Unsupported,
    then_run_again,
)
from csv_evals.llm.limits import RateLimiter, clock
from csv_evals.llm.prices import cost_of_usage
from csv_evals.llm.providers import Model
from csv_evals.llm.replies import Reply
from csv_evals.llm.request import Request
from csv_evals.llm.slots import ConcurrencyLimiter
from csv_evals.llm.truncation import truncation_probe
from csv_evals.llm.wire import features_of, is_worth_caching
from csv_evals.settings import APPLICATION_CONCURRENCY, DEFAULT_TIMEOUT

CACHE_WAIT = 30  # seconds for the first row to write the prompt cache
QUIET_SECONDS = 20  # with no reply, after which the service is pinged
PING_SECONDS = 20
UPLOADS = 16  # requests with files at once, as each holds its own copy in memory
OUTAGE_FAILURES = 3  # requests that fail together, which is no longer the fault of one row
IsStillNeeded = Callable[[], Awaitable[bool]]


class DirectSender:
    def __init__(self, model: Model, context: RunContext) -> None:
        self._model, self._context, self._settings = model, context, context.settings
        self._stop, self._budget = context.stop, context.budget
        ceiling = context.settings.concurrency
        if model.provider == "bot":
            ceiling = ceiling or APPLICATION_CONCURRENCY
        self._slots = ConcurrencyLimiter(ceiling, model.service.is_local)
        self._uploads = asyncio.Semaphore(UPLOADS)
        self._limits = RateLimiter(context.stop, context.tell)
        self._first_tries = 0  # under way
        self._failing_since = 0.0
        self._has_hung = False
        self._unsupported: set[str] = set()
        self._prompt_uses: Counter[str] = Counter()  # by long system prompt
        self._prompt_cached: dict[str, asyncio.Event] = {}

    async def ask(
        self, request: Request, is_still_needed: IsStillNeeded | None = None
    ) -> Reply | None:
        """Raises a RequestError that is this request's own, or RunStopped.

        `is_still_needed` is asked once the request has its slot. If it says no, nothing is sent.
        """
        system = request.system if "cache marks" in features_of(request, self._unsupported) else ""
        self._prompt_uses[system] += 1
        if system or not self._slots.replies:
            await asyncio.sleep(0)  # the other rows arrive, which shows the size of the job
        if not is_worth_caching(system, self._prompt_uses[system]):
            return await self._with_retries(request, False, is_still_needed)
        if system in self._prompt_cached:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._prompt_cached[system].wait(), CACHE_WAIT)
            return await self._with_retries(request, True, is_still_needed)
        self._prompt_cached[system] = asyncio.Event()
        try:
            return await self._with_retries(request, True, is_still_needed)
        finally:
            self._prompt_cached[system].set()

    async def _with_retries(
        self, request: Request, cache_prompt: bool, is_still_needed: IsStillNeeded | None
    ) -> Reply | None:
        slots = self._slots
        # The slot is kept between tries, so a service that is down gets few requests.
        async with self._uploads if request.pages else nullcontext(), slots:
            if is_still_needed and not await is_still_needed():
                return None
            began, replies, tries, lost = 0.0, 0, 0, 0
            while True:
                tries += 1
                try:
                    reply = await self._try_once(request, cache_prompt, is_first=tries == 1)
                    if reply.is_from_ollama:
                        reply = replace(reply, is_prompt_cut=await self._was_cut(request, reply))
                    # A lost reply to the same request is taken to have cost the same.
                    return replace(reply, cost=reply.cost and reply.cost * (1 + lost))
                except RequestError as failure:
                    if self._has_hung:
                        self._stop.check()
                    lost += failure.may_be_paid
                    failure.may_be_paid = lost > 0
                    if tries == 1:
                        began, replies = clock(), slots.replies
                        self._failing_since = self._failing_since if slots.failed else began
                        slots.failed += not isinstance(failure, BadInput)
                    if isinstance(failure, TimedOut) and self._all_timed_out():
                        raise _hung(failure) from None
                    wait = failure.backoff(tries)
                    if tries >= failure.tries or clock() - began + wait > RETRY_SECONDS:
                        if replies == slots.replies and self._is_down(failure):
                            fix = then_run_again(tr("Check the service and the connection."))
                            raise RunStopped(str(failure), fix) from None
                        raise
                await self._stop.sleep(wait)

    async def _was_cut(self, request: Request, reply: Reply) -> bool:
        """Ollama's hosted models are not probed, as that is paid for and their windows are long."""
        probe = truncation_probe(request, reply.tokens_in)
        if probe is None or self._model.is_ollama_cloud:
            return False
        return (await self._try_once(probe, False, is_first=False)).tokens_in == reply.tokens_in

    def _all_timed_out(self) -> bool:
        """A second round would take as long again, and may be paid for twice."""
        slots, timeout = self._slots, self._settings.timeout
        is_silent = timeout > RETRY_SECONDS and clock() - slots.last_reply >= timeout - 1
        return is_silent and slots.failed + slots.in_flight >= OUTAGE_FAILURES

    def _is_down(self, failure: RequestError) -> bool:
        """Whether the other requests would fail too, given that none was answered meanwhile."""
        slots = self._slots
        if isinstance(failure, Rejected):
            is_common = slots.failed >= max(20, 2 * slots.in_flight)
            return is_common and not slots.replies and not isinstance(failure, BadInput)
        never_reached = isinstance(failure, Unreachable) and not slots.replies
        is_long = slots.failed > 1 and clock() - self._failing_since > RETRY_SECONDS
        return not self._first_tries and (
            slots.failed >= OUTAGE_FAILURES or is_long or never_reached
        )

    async def _try_once(self, request: Request, cache_prompt: bool, is_first: bool) -> Reply:
        """One try, however often a rate limit puts it off."""
        while True:
            await self._budget.reserve(request)
            cost: float | None = 0.0
            try:
                if reply := await self._send(request, cache_prompt, is_first):
                    cost = cost_of_usage(request.model, reply.usage, self._settings.prices)
                    return replace(reply, cost=cost)
            except Unsupported as refusal:
                self._unsupported.add(refusal.feature)
            except RequestError as error:
                cost = None if error.may_be_paid else 0.0
                raise
            finally:
                self._budget.settle(request, cost)

    async def _send(self, request: Request, cache_prompt: bool, is_first: bool) -> Reply | None:
        """None if a rate limit refused the request."""
        model, timeout = self._model, self._settings.timeout
        self._stop.check()
        connection = self._connection
        permit = await self._limits.acquire(request.size)
        self._stop.check()
        features = features_of(request, self._unsupported)
        self._first_tries += is_first
        try:
            async with self._slots.timed(timeout):
                reply, headers = await connection.ask(request, features, cache_prompt)
        except TimeoutError:
            raise TimedOut(model, timeout) from None
        except RateLimited as refusal:
            self._limits.refused(permit, refusal, self._slots.in_flight > 0)
            return None
        finally:
            self._first_tries -= is_first
        self._limits.answered(permit, headers, reply.usage)
        return replace(reply, latency=round(clock() - permit.at, 3))

    @cached_property
    def _connection(self) -> Connection | BotConnection:
        connection = self._context.connect_any(self._model)
        self._context.tasks.append(asyncio.create_task(self._watch_for_silence()))
        return connection

    async def _watch_for_silence(self) -> None:
        """A model may think for minutes. Its service, unless it has hung, still answers a ping."""
        slots, model, timeout = self._slots, self._model, self._settings.timeout
        replies_at_ping = None  # one ping for each silence
        while not self._has_hung:
            await asyncio.sleep(QUIET_SECONDS / 4)
            if slots.silent_for() < QUIET_SECONDS or replies_at_ping == slots.replies:
                continue
            replies_at_ping = slots.replies
            # Some small servers answer nothing while they work. Whoever has one sets `timeout`.
            is_alive = timeout != DEFAULT_TIMEOUT or await self._answers_ping()
            if not is_alive and (seconds := slots.silent_for()) >= QUIET_SECONDS + PING_SECONDS:
                self._has_hung = True
                self._stop.set(_hung(TimedOut(model, round(seconds))))
                slots.expire_all()
            elif not slots.replies:
                news = tr(
                    "{model} has not answered yet. It is given up to {seconds:g} s.",
                    model=model,
                    seconds=timeout,
                )
                self._context.tell(news)

    async def _answers_ping(self) -> bool:
        try:
            async with asyncio.timeout(PING_SECONDS):
                await self._connection.ping()
        except TimeoutError:
            return False
        return True


def _hung(failure: TimedOut) -> RunStopped:
    fix = tr("Check the service, or raise `timeout` in the settings.")
    return RunStopped(str(failure), then_run_again(fix))
