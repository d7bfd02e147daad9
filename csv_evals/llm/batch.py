"""Asking one model through its Batch API. The store knows of a batch before the provider does."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.llm.batch_apis import AnthropicBatches, BatchApi, BatchResults, OpenAIBatches
from csv_evals.llm.context import RunContext
from csv_evals.llm.errors import (
    FEATURES,
    BadReply,
    NotFound,
    RateLimited,
    Rejected,
    RequestError,
    RunStopped,
    TimedOut,
    Unsupported,
    diagnose,
    sanitize,
)
from csv_evals.llm.prices import BATCH_SHARE, cost_of_usage
from csv_evals.llm.providers import Model
from csv_evals.llm.replies import Reply, read_reply
from csv_evals.llm.request import Request
from csv_evals.llm.wire import features_of, is_worth_caching, request_body
from csv_evals.store import Store, store_errors
from csv_evals.store import batches as stored
from csv_evals.store.batches import Batch

T = TypeVar("T")
GATHER_SECONDS = 0.2  # with no new request, before a batch is sent
FIRST_POLL, LONGEST_POLL = 0.2, 30  # seconds
SILENT_SECONDS = 3  # after which the run that was sending a batch is taken for dead
CALL_SECONDS = 900  # for an upload or a download
KEPT_SECONDS = 29 * 24 * 3600  # by the providers
TRIES = 2  # batches, for a request that fails or expires in one


class BatchSender:
    def __init__(self, model: Model, context: RunContext, store: Store) -> None:
        self._model, self._context, self._store = model, context, store
        self._gathered: dict[str, Request] = {}
        self._missed_at: dict[str, float] = {}  # when the store last had no answer to each
        self._next_sent, self._sending = asyncio.Event(), asyncio.Lock()
        self._gather_seconds = GATHER_SECONDS
        self._polling: dict[str, asyncio.Event] = {}
        self._failures: dict[str, RequestError] = {}
        self._tries: Counter[str] = Counter()
        self._unsupported: set[str] = set()
        self._most_queued: int | None = None  # requests, once OpenAI's queue has been too small

    @cached_property
    def _api(self) -> BatchApi:
        kind = AnthropicBatches if self._model.provider == "anthropic" else OpenAIBatches
        return kind(self._context.connect(self._model))

    async def ask(self, request: Request, key: str) -> Reply | None:
        """None means that there is no reply yet: look among the answers, then ask again."""
        budget, cost = self._context.budget, None
        self._missed_at[key] = time.time()
        was_sent = stored.find_batched(self._store, key) is not None
        await budget.reserve(request, was_sent)
        try:
            if not was_sent:
                await self._send_soon(request, key)
            reply = await self.collect(key)
            cost = reply.cost if reply else 0.0
        finally:
            budget.settle(request, cost)
        if reply is None:
            self._context.stop.check()
        if failure := self._failures.pop(key, None):
            self._tries[key] += 1
            if self._tries[key] >= min(TRIES, failure.tries):
                raise failure
        return reply

    async def collect(self, key: str) -> Reply | None:
        """The reply to a request that is in a batch. Only with `--batch` is it waited for."""
        found = stored.find_batched(self._store, key)
        if found and found.reply is None:
            await self._wait_for_batch(found.batch)
            found = stored.find_batched(self._store, key)
        return msgspec.json.decode(found.reply, type=Reply) if found and found.reply else None

    async def _send_soon(self, request: Request, key: str) -> None:
        self._context.stop.check()
        if not self._gathered:
            self._next_sent = self._start(self._send_gathered())
        self._gathered[key] = request
        await self._next_sent.wait()

    async def _wait_for_batch(self, name: str) -> None:
        if name not in self._polling:
            self._polling[name] = self._start(self._poll(name))
        await self._polling[name].wait()

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Event:
        """Work that many requests wait for. If it fails, the run stops."""
        has_ended = asyncio.Event()

        async def guarded() -> None:
            try:
                with store_errors(self._store.path):
                    await work
            except UserError as error:
                self._context.stop.set(error)
            except Exception as error:  # also a reply of a shape that no provider gives
                if self._context.settings.batch or self._context.settings.cache:
                    fix = tr("Run the same command later: it picks up the batches that were sent.")
                    self._context.stop.set(RunStopped(sanitize(self._model, str(error)), fix))
            finally:
                has_ended.set()

        self._context.tasks.append(asyncio.create_task(guarded()))
        return has_ended

    async def _send_gathered(self) -> None:
        seen = 0
        while seen < (seen := len(self._gathered)):
            await asyncio.sleep(self._gather_seconds)
        # Rows that trickle in, as from an application, must not make a batch each.
        self._gather_seconds = min(self._gather_seconds * 2, 2) if seen < 5 else GATHER_SECONDS
        requests, self._gathered = self._gathered, {}
        async with self._sending:
            for entries in self._split(requests):
                if self._most_queued:
                    for has_ended in list(self._polling.values()):
                        await has_ended.wait()
                self._context.stop.check()
                missed_at = {key: self._missed_at[key] for key in entries}
                batch, claimed = stored.begin_batch(self._store, missed_at)
                if claimed:
                    await self._create(batch, [entries[key] for key in claimed])
                    self._polling[batch.name] = self._start(self._poll(batch.name))

    def _split(self, requests: dict[str, Request]) -> Iterator[dict[str, bytes]]:
        uses = Counter(request.system for request in requests.values())
        entries: dict[str, bytes] = {}
        size = 0
        for key, request in requests.items():
            cache_prompt = is_worth_caching(request.system, uses[request.system])
            features = features_of(request, self._unsupported)
            entry = self._api.entry(key, request_body(request, features, cache_prompt))
            is_full = len(entries) >= (self._most_queued or self._api.most_requests)
            if entries and (is_full or size + len(entry) > self._api.most_bytes):
                yield entries
                entries, size = {}, 0
            entries[key] = entry
            size += len(entry) + 1
        yield entries

    async def _create(self, batch: Batch, entries: list[bytes]) -> None:
        may_exist = False

        async def create() -> str:
            nonlocal may_exist
            if may_exist:
                found = await self._find(batch)
                if not found:  # a gateway may give up on a large batch that is still being made
                    await self._context.stop.sleep(SILENT_SECONDS)
                if found := found or await self._find(batch):
                    return found
            may_exist = True
            try:
                return await self._api.create(batch, entries)
            except (RateLimited, Rejected, RunStopped):
                may_exist = False
                raise

        sending = asyncio.create_task(self._with_retries(create))
        self._context.tasks.append(sending)
        while not (await asyncio.wait([sending], timeout=SILENT_SECONDS / 3))[0]:
            stored.touch_batch(self._store, batch.name)
        if sending.exception() and not may_exist:
            stored.end_batch(self._store, batch.name, {})
        if isinstance(sending.exception(), NotFound):
            what = tr("{host} takes no batches.", host=self._model.host)
            raise RunStopped(what, tr("Leave out --batch."))
        stored.touch_batch(self._store, batch.name, sending.result())

    async def _find(self, batch: Batch) -> str | None:
        with suppress(NotFound):
            return await self._api.find(batch, stored.batch_ids(self._store))
        return None

    async def _with_retries(self, call: Callable[[], Awaitable[T]]) -> T:
        tries = 0
        while True:
            tries += 1
            try:
                async with asyncio.timeout(CALL_SECONDS):
                    return await call()
            except TimeoutError:
                raise TimedOut(self._model, CALL_SECONDS) from None
            except RequestError as failure:
                if tries >= failure.tries:
                    raise
                await self._context.stop.sleep(failure.backoff(tries))

    async def _identify(self, name: str) -> Batch | None:
        """A batch with no id is being sent by another run, or its run was killed meanwhile."""
        while (batch := stored.load_batch(self._store, name)) and not batch.id:
            if abs(time.time() - batch.touched) < SILENT_SECONDS:
                await self._context.stop.sleep(FIRST_POLL)
            elif found := await self._with_retries(lambda: self._find(batch)):
                stored.touch_batch(self._store, name, found)
            else:
                return None
        return batch

    async def _poll(self, name: str) -> None:
        settings, tell = self._context.settings, self._context.tell
        batch = await self._identify(name)
        if not batch or not (batch_id := batch.id):
            stored.end_batch(self._store, name, {})
            return
        about = {"id": sanitize(self._model, batch_id), "size": batch.size, "model": self._model}
        for polls in count():
            try:
                if ended := await self._with_retries(lambda: self._api.collect(batch_id)):
                    return self._store_results(batch, ended)
            except NotFound:
                is_old = time.time() - batch.made > KEPT_SECONDS
                is_unwanted = not settings.cache and batch.made < self._context.opened
                if not (is_old or is_unwanted):
                    fix = tr(
                        "Use the key that sent it, or add --no-cache to send its requests again."
                    )
                    what = tr(
                        "Batch {id} ({size:,} for {model}) is not known to the provider.", **about
                    )
                    raise RunStopped(what, fix) from None
                stored.end_batch(self._store, name, {})
                return
            if not (settings.batch or settings.cache):
                return
            if not settings.batch:
                raise RunStopped(
                    tr("Batch {id} ({size:,} for {model}) is not ready.", **about),
                    tr("Add --batch to wait for it, or --no-cache to ask now and pay again."),
                )
            if not polls:
                news = tr(
                    "Batch {id} ({size:,} for {model}) may take up to a day."
                    " You can stop, and run this again later.",
                    **about,
                )
                tell(news)
            await self._context.stop.sleep(min(FIRST_POLL * 1.5 ** min(polls, 20), LONGEST_POLL))

    def _store_results(self, batch: Batch, ended: BatchResults) -> None:
        model, settings = self._model, self._context.settings
        replies, problems = {}, {}
        for key, (status, body) in ended.rows.items():
            try:
                if status == 200:
                    reply = read_reply(model, body)
                    cost = cost_of_usage(model, reply.usage, settings.prices)
                    reply = replace(reply, cost=cost and cost * BATCH_SHARE)
                    replies[key] = msgspec.json.encode(reply)
                else:
                    params = settings.params | settings.judge_params
                    problems[key] = diagnose(model, status, body, {}, params, FEATURES)
            except BadReply as failure:
                problems[key] = failure
        unanswered = stored.end_batch(self._store, batch.name, replies)
        if not settings.batch:
            return
        if "token_limit_exceeded" in ended.refusal and batch.size > 1:
            self._most_queued = batch.size // 2
            return
        if ended.refusal:
            what = tr(
                "{model} refused the batch: {said}",
                model=model,
                said=sanitize(model, ended.refusal),
            )
            raise RunStopped(what, tr("Mend that, or leave out --batch."))
        for key in unanswered:
            problem = problems.get(key) or RequestError(
                tr("the batch expired or left this request out")
            )
            if isinstance(problem, RunStopped):
                raise problem
            if isinstance(problem, Unsupported):
                self._unsupported.add(problem.feature)
            if ended.cancelled:  # by a person, so it is not sent again
                problem = Rejected(tr("the batch was cancelled"))
            self._failures[key] = problem
