"""Completing a request: from the store if it is there, else now or in a batch."""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from csv_evals.language import tr
from csv_evals.llm.answers import calls_as_text, without_thinking
from csv_evals.llm.context import RunContext
from csv_evals.llm.errors import RequestError, RunStopped
from csv_evals.llm.keys import mask_params
from csv_evals.llm.prices import cost_of_usage
from csv_evals.llm.providers import Model
from csv_evals.llm.replies import Reply, Usage
from csv_evals.llm.request import Request
from csv_evals.llm.truncation import is_plainly_cut, truncation_error
from csv_evals.records import Answer
from csv_evals.settings import Settings
from csv_evals.store import Store, StoreError, explain
from csv_evals.store.answers import RequestLocks, find_answer, save_answer
from csv_evals.store.batches import any_batched, find_batched, forget_batched

if TYPE_CHECKING:
    from csv_evals.llm.batch import BatchSender
    from csv_evals.llm.direct import DirectSender

Validator = Callable[[str], bool]
REUSE_SECONDS = 24 * 3600
MOST_ASKS = 2  # of one request, when its reply is invalid or broken off
MOST_INVALID = 8  # replies, with no valid one, after which a model is given up on
ROWS_AT_ONCE = 1000  # enough to keep every model busy
LOCK_POLL = 0.25  # seconds


class Client:
    """Use as `async with Client(store, settings) as client`."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        since: float | None = None,
        tell: Callable[[str], None] = lambda news: None,
    ) -> None:
        """`since` is the time of the oldest answer to reuse. `tell` gets news of long waits."""
        self.store, self.settings = store, settings
        self.since = time.time() - REUSE_SECONDS if since is None else since
        self.rows_at_once = sys.maxsize if settings.batch else ROWS_AT_ONCE
        self._context = RunContext(settings, tell)
        self._direct, self._batches = cache(self._direct_sender), cache(self._batch_sender)
        self._has_batches = settings.batch or any_batched(store)
        self._in_flight: dict[str, asyncio.Event] = {}
        self._failed: dict[str, Answer] = {}
        self._locks = RequestLocks(store)
        self._has_waited = False
        self._invalid_replies: Counter[Model] = Counter()
        self._has_valid_reply: set[Model] = set()
        mask_params([settings.params, settings.judge_params])  # a server may repeat a key in them

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._context.close()
        self._locks.close()

    @property
    def stopped(self) -> RunStopped | None:
        """Why no more requests are sent. Setting it stops them."""
        return self._context.stop.reason

    @stopped.setter
    def stopped(self, reason: RunStopped) -> None:
        self._context.stop.set(reason)

    def has_given_up(self, model: Model) -> bool:
        """If so, requests with `is_valid` are no longer sent to it."""
        return self._invalid_replies[model] >= MOST_INVALID and model not in self._has_valid_reply

    def stored(self, request: Request) -> Answer | None:
        """The answer that `complete` would give for nothing."""
        return self._stored(request, request.key, None)

    async def complete(self, request: Request, is_valid: Validator | None = None) -> Answer:
        """A failure comes back in `Answer.error`; RunStopped means that all others would fail.

        A reply that `is_valid` turns down is asked for again, and never stored.
        """
        key = request.key
        try:
            while same_request := self._in_flight.get(key):
                await same_request.wait()
                if failed := self._failed.get(key):
                    return replace(failed, reused=True)
            if answer := self._stored(request, key, is_valid):
                return answer
            self._failed.pop(key, None)
            self._in_flight[key] = asyncio.Event()
            try:
                answer = await self._fetch(request, key, is_valid)
            finally:
                self._locks.release(key)
                self._in_flight.pop(key).set()
        except StoreError as error:
            raise self._stop_for(error) from None
        except RunStopped as reason:
            raise self._context.stop.set(reason) from None
        if answer.error:
            self._failed[key] = answer
        return answer

    async def ask_bot(self, request: Request) -> Answer:
        """With a model's pacing and retries, but never from the store."""
        try:
            reply = await self._direct(request.model).ask(request)
        except RequestError as error:
            return Answer(error=str(error), cost=None)
        except RunStopped as reason:
            raise self._context.stop.set(reason) from None
        assert reply
        return Answer(reply.text, cost=None, latency=reply.latency)

    def _direct_sender(self, model: Model) -> "DirectSender":
        from csv_evals.llm.direct import DirectSender

        return DirectSender(model, self._context)

    def _batch_sender(self, model: Model) -> "BatchSender":
        from csv_evals.llm.batch import BatchSender

        return BatchSender(model, self._context, self.store)

    def _stored(self, request: Request, key: str, is_valid: Validator | None) -> Answer | None:
        if not self.settings.cache:
            since = self._context.opened
        else:
            # A verdict on an unchanged answer does not go stale.
            since = 0 if request.schema or self.settings.cache == "forever" else self.since
        answer = find_answer(self.store, key, since)
        # A window that cut the prompt may have been raised since.
        if answer is None or is_plainly_cut(request, answer.tokens_in):
            return None
        answer = _validated(request, answer, is_valid)
        return None if is_valid and answer.error else replace(answer, reused=True)

    async def _fetch(self, request: Request, key: str, is_valid: Validator | None) -> Answer:
        self._context.cache_misses += 1
        answer, asks = Answer(), 0
        while asks < MOST_ASKS:
            try:
                reply = await self._ask(request, key, is_valid)
            except RequestError as error:
                is_free = cost_of_usage(request.model, None, self.settings.prices) == 0
                cost = None if error.may_be_paid and not is_free else answer.cost
                return replace(answer, error=str(error), cost=cost)
            if reply is None:
                if found := self._stored(request, key, is_valid):  # another run has got it
                    return found
                continue
            asks += 1
            answer = _answer_from(reply, answer)
            if reply.is_prompt_cut or is_plainly_cut(request, reply.tokens_in):
                answer = replace(answer, error=truncation_error(request, reply.tokens_in))
                asks, is_final = MOST_ASKS, False
            elif is_valid:
                answer = _validated(request, answer, is_valid)
                is_final = not answer.error
                if is_final:
                    self._has_valid_reply.add(request.model)
                else:
                    self._invalid_replies[request.model] += 1
            else:
                answer = without_thinking(answer)
                # A refusal, or thinking alone, is the model's answer: asking again would pay again.
                is_final = reply.is_refused or not reply.error
            try:
                if is_final:
                    answer = replace(answer, request=key, at=int(time.time()))
                    save_answer(self.store, key, answer)
                if self._has_batches:
                    forget_batched(self.store, key)
            except StoreError as error:
                self._stop_for(error)  # but this answer is paid for, so it is handed on
                break
            if is_final:
                break
        return answer

    async def _ask(self, request: Request, key: str, is_valid: Validator | None) -> Reply | None:
        """None means that the answer may be in the store by now."""
        model = request.model
        if self.settings.batch:
            if not find_batched(self.store, key):
                self._refuse_if_given_up(model, is_valid)
            return await self._batches(model).ask(request, key)
        if self._has_batches and (reply := await self._batches(model).collect(key)):
            return reply
        self._locks.release(key)  # two runs that held locks while waiting for slots could deadlock
        return await self._direct(model).ask(
            request, partial(self._lock_request, request, key, is_valid)
        )

    async def _lock_request(self, request: Request, key: str, is_valid: Validator | None) -> bool:
        """Wait for any other run that is asking the same. False if one has got the answer."""
        self._refuse_if_given_up(request.model, is_valid)
        if not self.settings.cache:
            return True
        while not self._locks.acquire(key):
            if not self._has_waited:
                self._has_waited = True
                self._context.tell(tr("Another run is asking the same. Waiting, not to pay twice."))
            await self._context.stop.sleep(LOCK_POLL)
        return self._stored(request, key, is_valid) is None

    def _refuse_if_given_up(self, model: Model, is_valid: Validator | None) -> None:
        if is_valid and self.has_given_up(model):
            what = tr(
                "{model} was given up on, as its first {n} replies were not in the form asked for",
                model=model,
                n=MOST_INVALID,
            )
            raise RequestError(what)

    def _stop_for(self, error: StoreError) -> RunStopped:
        """What cannot be saved would be paid for again, so nothing more is asked."""
        self.store.stop_waiting()
        return self._context.stop.set(explain(error, self.store.path))


def _validated(request: Request, answer: Answer, is_valid: Validator | None) -> Answer:
    """The answer without its thinking, and with an error if `is_valid` turns it down."""
    if not is_valid or answer.error:
        return without_thinking(answer)
    answer = without_thinking(answer)
    if answer.error:
        # Held to a schema, some servers put the whole reply where the thinking goes.
        answer = replace(answer, text=answer.thinking, thinking="", error="")
    if answer.cut_off:
        return replace(answer, error=tr("{model} was cut off", model=request.model))
    if not is_valid(answer.text):
        error = tr("{model} did not reply in the form asked for", model=request.model)
        return replace(answer, error=error)
    return answer


def _answer_from(reply: Reply, earlier: Answer) -> Answer:
    """The reply, with the cost of any that was turned down before it."""
    usage = reply.usage or Usage(0, 0)
    answer = Answer(
        reply.text,
        reply.error,
        cut_off=reply.is_cut_off,
        model=reply.model,
        tokens_in=earlier.tokens_in + usage.tokens_in,
        tokens_out=earlier.tokens_out + usage.tokens_out,
        cost=None if reply.cost is None or earlier.cost is None else earlier.cost + reply.cost,
        latency=reply.latency,
        thinking=reply.thinking,
    )
    if not reply.tool_calls:
        return answer
    words = without_thinking(answer)
    return replace(
        answer,
        text=calls_as_text(words.text, reply.tool_calls),
        thinking=words.thinking,
        body=words.text,
        tool_calls=reply.tool_calls,
    )
