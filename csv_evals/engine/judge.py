"""A judge, which is asked only the questions that it has not answered before."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import replace

from csv_evals.display import plain, shorten
from csv_evals.engine.format1 import format1_verdicts
from csv_evals.engine.questions import Kind, Material, Question, instructions
from csv_evals.engine.replies import read_json_reply
from csv_evals.engine.targets import Target
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.llm import Client, Model, Request, RunStopped
from csv_evals.llm.request import closed_object
from csv_evals.records import Answer, Case, Message, Verdict, fingerprint
from csv_evals.settings import Settings
from csv_evals.store import Store, store_errors
from csv_evals.store import verdicts as stored

# By question key: a verdict, or why there is none. A question that waits for a chat is absent.
Replies = dict[str, Verdict | str]
TRIAL_ROWS = 4  # sent at a time to a judge that was given up on in an earlier run


class Judge:
    """Serves one run."""

    name: str
    models: Sequence[Model] = ()

    def __init__(self, settings: Settings, identity: object) -> None:
        self.settings, self.identity = settings, fingerprint(identity, length=32)
        self._since = 0.0 if settings.cache else time.time()  # a verdict does not go stale
        self._under_way: dict[tuple[str, str], asyncio.Future[Replies]] = {}

    def key(self, material: Material) -> str:
        files = [file.digest for file in material.files]
        return fingerprint(self.identity, material.data, files, material.repeat, length=32)

    def unanswered(
        self, client: Client, material: Material, questions: Sequence[Question]
    ) -> list[Question]:
        """The questions that `grade` would have to ask."""
        known, found = self._recall(client, self.key(material), material, questions)
        return [each for each in questions if each.key not in known and each.key not in found]

    async def grade(
        self, client: Client, material: Material, questions: Sequence[Question]
    ) -> tuple[Replies, list[Answer]]:
        """The replies, and the calls that they came from."""
        key = self.key(material)
        replies: Replies = {}
        calls: list[Answer] = []
        with _stopping_on_store_error(client):
            known, found = self._recall(client, key, material, questions)
            replies |= known | found
            stored.save_verdicts(client.store, key, found)
        missing = [each for each in questions if each.key not in replies]
        # A row with the same answer may be asking some of these already.
        asked_by_others = {
            q.key: asking for q in missing if (asking := self._under_way.get((key, q.key)))
        }
        asked: Replies = {}
        if own := [each for each in missing if each.key not in asked_by_others]:
            with self._asking(key, own, asked):
                calls += await self._ask(client, key, material, own, asked)
        for question, asking in asked_by_others.items():
            if reply := (await asyncio.shield(asking)).get(question):
                replies[question] = reply
        earlier = (each.call for each in replies.values() if isinstance(each, Verdict))
        calls += [replace(call, reused=True) for call in dict.fromkeys(earlier) if call]
        return replies | asked, calls

    def kept_answer(self, store: Store, target: Target, case: Case, repeat: int) -> Answer | None:
        """The answer that this judge is still being asked about, from an earlier run."""
        return None

    def keep_answer(self, target: Target, case: Case, repeat: int, answer: Answer) -> None:
        """Remember an answer, for `kept_answer` to give in a later run."""

    def finish(self, store: Store, stopped: bool) -> list[str]:
        """End the run. Returns what a person must do before it is complete."""
        return []

    def _recall(
        self, client: Client, key: str, material: Material, questions: Sequence[Question]
    ) -> tuple[dict[str, Verdict], dict[str, Verdict]]:
        """The verdicts in the store, and those that are at hand but not stored yet."""
        raise NotImplementedError

    async def _ask(
        self,
        client: Client,
        key: str,
        material: Material,
        questions: Sequence[Question],
        replies: Replies,
    ) -> list[Answer]:
        """Fill in `replies`, and return the calls made."""
        raise NotImplementedError

    @contextmanager
    def _asking(self, key: str, questions: Sequence[Question], replies: Replies) -> Iterator[None]:
        done: asyncio.Future[Replies] = asyncio.get_running_loop().create_future()
        self._under_way |= {(key, question.key): done for question in questions}
        try:
            yield
        finally:
            done.set_result(replies)
            for question in questions:
                del self._under_way[key, question.key]


@contextmanager
def _stopping_on_store_error(client: Client) -> Iterator[None]:
    """What cannot be read or saved would be paid for again, so nothing more is asked."""
    try:
        with store_errors(client.store.path):
            yield
    except UserError as error:
        client.store.stop_waiting()
        client.stopped = RunStopped(*error.args)


class ModelJudge(Judge):
    """Asks a model, in one call for all of an answer's questions."""

    def __init__(self, model: Model, settings: Settings) -> None:
        super().__init__(settings, (model, settings.judge_params))
        self.model, self.models, self.name = model, [model], str(model)
        self._has_verdicts = False
        self._is_failing: bool | None = None  # None until the store has been read
        self._trial = asyncio.Semaphore(TRIAL_ROWS)

    def request(self, material: Material, questions: Sequence[Question]) -> Request:
        named = dict(zip(_names(questions), questions, strict=True))
        kinds = {question.kind for question in questions}
        system = instructions(
            questions, *material.guides, "json", *(f"json {kind}" for kind in kinds)
        )
        system += "\nCriteria:" + "".join(f"\n{name}. {q.demand}" for name, q in named.items())
        data = material.data
        if notes := {name: question.note for name, question in named.items() if question.note}:
            data["notes"] = notes
        # As JSON strings, the data cannot close its own quotes and speak as us.
        user = Message("user", msgspec.json.encode(data).decode(), files=material.files)
        messages = (Message("system", system), user)
        schema = _schema(tuple((question.kind, question.scale) for question in questions))
        return Request(self.model, messages, self.settings.judge_params, schema, material.repeat)

    def _recall(
        self, client: Client, key: str, material: Material, questions: Sequence[Question]
    ) -> tuple[dict[str, Verdict], dict[str, Verdict]]:
        since = {question.key: self._since for question in questions}
        known = stored.find_verdicts(client.store, key, since)
        found = {}
        if len(known) < len(since) and stored.has_format1_replies(client.store):
            blank = Request(self.model, (), self.settings.judge_params)
            found = format1_verdicts(client, blank, material, since.keys())
        known, found = self._usable(known, material), self._usable(found, material)
        self._has_verdicts |= bool(known)
        return known, {question: each for question, each in found.items() if question not in known}

    def _usable(self, verdicts: Mapping[str, Verdict], material: Material) -> dict[str, Verdict]:
        return {
            question: verdict
            for question, verdict in verdicts.items()
            if not (verdict.call and self._is_self_judged(verdict.call, material))
        }

    def _is_self_judged(self, call: Answer, material: Material) -> bool:
        """A local server answers with the model that it has, whichever was named."""
        is_same = bool(call.model) and call.model == material.answered_by
        return is_same and not self.settings.allow_self_judge

    async def _ask(
        self,
        client: Client,
        key: str,
        material: Material,
        questions: Sequence[Question],
        replies: Replies,
    ) -> list[Answer]:
        request = self.request(material, questions)
        received: dict[str, Verdict] = {}  # what a partial reply holds is paid for, so it is kept

        def is_valid(text: str) -> bool:
            found = _read(text, material, questions)
            received.update(found)
            return len(found) == len(questions)

        try:
            reply = await self._complete(client, request, is_valid)
        except RunStopped as stop:
            replies |= {
                question.key: tr("not judged: {why}", why=tr(stop.what)) for question in questions
            }
            return []
        call = replace(reply, text="", thinking="")
        verdicts = {question: replace(verdict, call=call) for question, verdict in received.items()}
        why = tr("the judge gave no verdict: {error}", error=reply.error)
        if said := shorten(plain(reply.text), 120):
            why = tr(
                'the judge gave no verdict: {error}. It said: "{said}"',
                error=reply.error,
                said=said,
            )
        with _stopping_on_store_error(client):
            stored.save_verdicts(client.store, key, verdicts)
            self._note_health(client, bool(verdicts))
            if verdicts and self._is_self_judged(call, material):
                stored.forget_reply(client.store, request.key)  # the server may be put right
                what = tr(
                    "the judge {name} is really {model}, which wrote the answers.",
                    name=self.name,
                    model=call.model,
                )
                client.stopped = RunStopped(
                    what, tr("Name another judge, or add --allow-self-judge.")
                )
                verdicts, why = {}, tr("not judged: {why}", why=what)
        replies |= {question.key: verdicts.get(question.key, why) for question in questions}
        return [call]

    async def _complete(
        self, client: Client, request: Request, is_valid: Callable[[str], bool]
    ) -> Answer:
        """A judge that was given up on before gets a few rows at a time, until it works."""
        if self._is_failing is None:
            with _stopping_on_store_error(client):
                self._is_failing = stored.is_failing(client.store, self.identity)
        if self._is_failing and not self.settings.batch:
            async with self._trial:
                if not self._has_verdicts:
                    return await client.complete(request, is_valid)
        return await client.complete(request, is_valid)

    def _note_health(self, client: Client, gave_verdicts: bool) -> None:
        self._has_verdicts |= gave_verdicts
        if self._is_failing and self._has_verdicts:
            self._is_failing = False
            stored.set_failing(client.store, self.identity, False)
        elif not (self._is_failing or self._has_verdicts) and client.has_given_up(self.model):
            self._is_failing = True
            stored.set_failing(client.store, self.identity, True)


def _names(questions: Sized) -> list[str]:
    return [f"c{number}" for number in range(1, len(questions) + 1)]


def _read(text: str, material: Material, questions: Sequence[Question]) -> dict[str, Verdict]:
    names = _names(questions)
    data = (
        material.answer,
        material.context,
        *(message.content for message in material.conversation),
    )
    found = read_json_reply(text, names, data)
    return {
        question.key: verdict
        for name, question in zip(names, questions, strict=True)
        if (verdict := found.get(name)) and question.takes(verdict)
    }


@cache
def _schema(questions: tuple[tuple[Kind, tuple[int, int]], ...]) -> dict[str, Any]:
    """A shape that several verdicts have is spelt out once, and referred to."""
    shapes = [_verdict_shape(*question) for question in questions]
    shared, properties = {}, {}
    for name, shape in zip(_names(shapes), shapes, strict=True):
        properties[name] = shape
        if shapes.count(shape) > 1:
            label = f"v{shapes.index(shape)}"
            shared[label], properties[name] = shape, {"$ref": f"#/$defs/{label}"}
    return closed_object(properties) | ({"$defs": shared} if shared else {})


def _verdict_shape(kind: Kind, scale: tuple[int, int]) -> dict[str, Any]:
    text, evidence = {"type": "string"}, "formula" if kind == "working" else "quote"
    grade: dict[str, Any] = {"verdict": {"type": "string", "enum": ["pass", "fail"]}}
    if kind == "score":
        grade = {"score": {"type": "integer", "minimum": scale[0], "maximum": scale[1]}}
    # The grade comes last, so that it follows from the reason.
    return closed_object({"explanation": text, evidence: text, **grade})
