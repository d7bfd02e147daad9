"""The model that `cluster` and `suggest` ask to sort and to draft. Code does the counting."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from csv_evals.engine.chat import is_chat
from csv_evals.errors import UserError, raise_all
from csv_evals.language import tr
from csv_evals.llm import Client, Model, Request, RunStopped, check_ready, parse_model
from csv_evals.llm.request import closed_object
from csv_evals.records import INTERRUPTED, Answer, Message, total_cost
from csv_evals.run.answer import gentle_interrupt
from csv_evals.run.run import Progress, run_async
from csv_evals.settings import APPLICATIONS, Settings
from csv_evals.store import STORE, Store, open_store

T = TypeVar("T")
TEXT = {"type": "string"}
TEXTS_AT_ONCE = 20


class TaskModel:
    def __init__(self, client: Client, model: Model) -> None:
        self.client, self.model = client, model
        self.calls: list[Answer] = []

    async def ask(
        self, task: str, data: object, shape: dict[str, Any], read: Callable[[Any], T | None]
    ) -> T | None:
        """`task` names a prompt file. `read` gives None, or raises, for an unfit reply."""

        def parse(text: str) -> T | None:
            try:
                return read(msgspec.json.decode(text.strip().strip("`").removeprefix("json")))
            except (msgspec.MsgspecError, LookupError, TypeError, AttributeError):
                return None

        folder = Path(__file__).with_name("prompts")
        parts = ((folder / f"{name}.md").read_text(encoding="utf-8") for name in (task, "data"))
        # As JSON strings, notes and logs cannot close their own quotes and speak as us.
        quoted = msgspec.json.encode(data).decode()
        messages = (Message("system", "\n".join(parts)), Message("user", quoted))
        request = Request(self.model, messages, schema=closed_object(shape))
        try:
            reply = await self.client.complete(request, lambda text: parse(text) is not None)
        except RunStopped:
            return None  # raised now, it would drop the other replies, which are paid for
        self.calls.append(reply)
        return None if reply.error else parse(reply.text)

    async def choose(
        self,
        task: str,
        texts: Sequence[str],
        choices: Sequence[str],
        context: Callable[[Sequence[str]], dict[str, Any]],
    ) -> list[str | None]:
        """One of `choices` for each text, or None where the model gave none."""
        by_spelling = {choice.casefold(): choice for choice in choices}

        async def some(batch: Sequence[str]) -> Sequence[str | None]:
            numbered = {f"t{number}": text for number, text in enumerate(batch, 1)}
            chosen = await self.ask(
                task,
                context(batch) | {"texts": numbered},
                {key: {**TEXT, "enum": list(choices)} for key in numbered},
                lambda reply: [by_spelling[reply[key].strip().casefold()] for key in numbered],
            )
            return chosen or [None] * len(batch)

        distinct = list(dict.fromkeys(texts))
        starts = range(0, len(distinct), TEXTS_AT_ONCE)
        batches = await asyncio.gather(*(some(distinct[s : s + TEXTS_AT_ONCE]) for s in starts))
        chosen = dict(zip(distinct, (each for batch in batches for each in batch), strict=True))
        return [chosen[text] for text in texts]


def one_line(text: str) -> str:
    """A model's words, fit for a cell: one criterion, with no bullet and no formula sign."""
    line = re.sub(r"^[\W_]+(?<![\"«(])", "", " ".join(text.split()))
    return line if any(map(str.isalpha, line)) else ""


def provider_models(names: Iterable[object], settings: Settings) -> list[Model]:
    """Those of the names that are a provider's model, and not an application or a chat window."""
    texts = (name for name in names if name and isinstance(name, str))
    models = (name for name in texts if not (name.startswith(APPLICATIONS) or is_chat(name)))
    return [parse_model(name, settings.providers) for name in models]


def choose_model(named: str | None, settings: Settings) -> Model | None:
    """The one named, else the settings' judge, as that is the abler one, else their model."""
    if named:
        return parse_model(named, settings.providers)
    return next(iter(provider_models((settings.judge, *settings.model), settings)), None)


@asynccontextmanager
async def open_client(
    store: Store, settings: Settings, progress: Progress
) -> AsyncIterator[Client]:
    """As in a run, Ctrl-C first waits for the replies under way, which are paid for."""
    task = asyncio.current_task()

    def stop(at_once: bool) -> None:
        client.stopped = RunStopped(INTERRUPTED)
        if at_once and task:
            task.cancel()

    async with Client(store, settings, tell=progress.tell) as client:
        with gentle_interrupt(stop, progress), suppress(asyncio.CancelledError):
            yield client
    if client.stopped and client.stopped.what == INTERRUPTED:
        raise KeyboardInterrupt


def with_model(
    model: Model | None,
    settings: Settings,
    progress: Progress | None,
    work: Callable[[TaskModel], Awaitable[T]],
    store_path: Path = STORE,
) -> tuple[T, list[str], float | None]:
    """The work's result, what went wrong, and what was paid."""
    if model is None:
        raise UserError(
            tr("this needs a model."), tr("Name one, such as: --model openai:gpt-6.2-sol")
        )
    raise_all(check_ready([model], settings))

    async def start() -> tuple[T, list[str], float | None]:
        with open_store(store_path) as store:
            async with open_client(store, settings, progress or Progress()) as client:
                asked = TaskModel(client, model)
                done = await work(asked)
        if client.stopped:
            raise client.stopped
        errors = list(dict.fromkeys(call.error for call in asked.calls if call.error))
        return done, errors, total_cost(call.cost for call in asked.calls if not call.reused)

    return run_async(start)
