"""What gives the answers: a model, a function, a program, a deployed bot, or the sheet itself."""

import asyncio
import inspect
import os
import re
import shlex
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from csv_evals.checks.placeholders import PLACEHOLDER
from csv_evals.display import shorten
from csv_evals.engine.functions import load_functions
from csv_evals.errors import UserError, did_you_mean
from csv_evals.language import tr
from csv_evals.llm import Client, Model, Request, RunStopped, parse_model
from csv_evals.llm.answers import split_answer
from csv_evals.llm.bots import map_strings, with_variables
from csv_evals.llm.files import as_base64
from csv_evals.llm.keys import mask_answer, mask_command, mask_keys, mask_params
from csv_evals.llm.tools import load_tools, pair_tool_turns
from csv_evals.records import Answer, Case, File, Message, Prompt, fingerprint, text_fingerprint
from csv_evals.settings import APPLICATION_CONCURRENCY, Settings
from csv_evals.sheets.columns import normalise
from csv_evals.suite.prompts import (
    build_messages,
    fills,
    placeholders,
    transcript,
    used_columns,
)

BOT_FIELDS = ("input", "system", "history", "messages", "case_id", "files")


class Target:
    name: str

    def __init__(self, prompt: Prompt, settings: Settings) -> None:
        self.prompt, self.settings = prompt, settings
        self.columns: tuple[str, ...] = ()  # those that reach it other than through the prompt

    @property
    def used_columns(self) -> Collection[str]:
        return used_columns(self.prompt).union(self.columns)

    @property
    def shown_params(self) -> dict[str, Any]:
        """The parameters as they may be shown and stored."""
        return dict(mask_params(self.settings.params))

    def problems(self, own_columns: Collection[str]) -> list[UserError]:
        """Why it cannot answer a sheet with these columns."""
        return []

    def asked(self, case: Case) -> str:
        """A fingerprint of the question, to tell later whether an answer still belongs to it."""
        values = [case.variables[name] for name in self.columns if name in case.variables]
        values += [file.digest for file in case.files]
        return text_fingerprint("\n".join([transcript(build_messages(self.prompt, case)), *values]))

    def attempts(self, case: Case) -> int:
        return case.repeats or self.settings.repeats

    async def answer(self, client: Client, case: Case, attempt: int) -> Answer | str:
        """The answer, or why there is none to grade."""
        raise NotImplementedError


class ModelTarget(Target):
    def __init__(self, name: str, prompt: Prompt, settings: Settings) -> None:
        super().__init__(prompt, settings)
        self.model = parse_model(name, settings.providers)
        self.name = str(self.model)
        self.tools = load_tools(settings.tools)

    @property
    def shown_params(self) -> dict[str, Any]:
        if not self.tools:
            return super().shown_params
        # The fingerprint lets a comparison name a changed description as the difference.
        names = ", ".join(tool.name for tool in self.tools)
        return super().shown_params | {"tools": f"{names} ({fingerprint(self.tools, length=6)})"}

    def request(self, case: Case, attempt: int) -> Request:
        messages, params = self._messages(case), self.settings.params
        return Request(self.model, messages, params, repeat=attempt, tools=self.tools)

    def _messages(self, case: Case) -> tuple[Message, ...]:
        """A history's tool turns go as such only where tools are offered, and otherwise as text."""
        if self.tools and not fills(self.prompt, "history"):
            case = replace(case, history=pair_tool_turns(case.tool_history) or case.history)
        *earlier, question = build_messages(self.prompt, case)
        if case.files:
            return (*earlier, replace(question, files=case.files))
        is_blank = not (case.input.strip() or case.attachment)
        if is_blank and earlier and earlier[-1].role == "tool":
            return tuple(earlier)  # the model is to answer the tool's result
        return (*earlier, question)

    async def answer(self, client: Client, case: Case, attempt: int) -> Answer:
        return await client.complete(self.request(case, attempt))


class SheetTarget(Target):
    """Grades what `output` already holds."""

    name = "pasted"
    found: Mapping[str, Sequence[Answer | str]] = {}

    def attempts(self, case: Case) -> int:
        return len(self.found[case.id])

    async def answer(self, client: Client, case: Case, attempt: int) -> Answer | str:
        found = self.found[case.id][attempt]
        if isinstance(found, str):
            return found
        # The text stays the cell's, thinking and all, as a person's verdict is on that.
        split = split_answer(found)
        return found if split is found else replace(split, text=found.text)


class Application(Target):
    """The user's own program. It is never cached, as its code may have changed."""

    def __init__(self, prompt: Prompt, settings: Settings) -> None:
        super().__init__(prompt, settings)
        self._slots = asyncio.Semaphore(settings.concurrency or APPLICATION_CONCURRENCY)

    def question(self, case: Case) -> str:
        """The user's message. An application gets an empty input as it is."""
        if case.attachment or placeholders(self.prompt.text):
            return build_messages(self.prompt, case)[-1].content
        return case.input

    def fields(self, case: Case) -> dict[str, Any]:
        """What an application may ask for by name, besides the user's message."""
        messages = build_messages(self.prompt, case)
        history = [] if fills(self.prompt, "history") else list(case.history)
        return {
            "files": [self.file(each) for each in case.files],
            **case.variables,
            "case_id": case.id,
            "system": messages[0].content if messages[0].role == "system" else "",
            "history": msgspec.to_builtins(history),
            "messages": msgspec.to_builtins(list(messages)),
        }

    def file(self, file: File) -> Any:
        return str(Path(file.path).resolve())

    def attachment_error(self, case: Case) -> Answer | None:
        """An answer given without the case's picture would be graded as if it had been seen."""
        if not case.files or "files" in self.columns:
            return None
        what = tr(
            "{name} does not take `files`, so it cannot be given the attachment", name=self.name
        )
        return Answer(error=what)

    async def call(self, case: Case) -> str:
        raise NotImplementedError

    async def answer(self, client: Client, case: Case, attempt: int) -> Answer:
        if attachment_error := self.attachment_error(case):
            return attachment_error
        async with self._slots:
            if client.stopped:
                raise RunStopped(*client.stopped.args)
            started = time.monotonic()
            try:
                async with asyncio.timeout(self.settings.timeout):
                    text = await self.call(case)
            except TimeoutError:
                return Answer(error=tr("{name} gave no answer in time", name=self.name), cost=None)
            except Exception as error:
                what = shorten(mask_keys(f"{type(error).__name__}: {error}"[:5000]), 300)
                what = tr("{name} failed: {what}", name=self.name, what=what)
                return Answer(error=what, cost=None)
            # Lone surrogates can be neither stored nor written.
            text = mask_answer(text.encode("utf-8", "replace").decode())
            latency = round(time.monotonic() - started, 3)
            return split_answer(Answer(text, cost=None, latency=latency))


class FunctionTarget(Application):
    """Called with the user's message, and by name with whatever else it asks for."""

    def __init__(self, name: str, function: Any, prompt: Prompt, settings: Settings) -> None:
        super().__init__(prompt, settings)
        self.name, self.function = name, function
        with suppress(ValueError):  # some built-ins have no signature
            self.columns = tuple(inspect.signature(function).parameters)[1:]

    async def call(self, case: Case) -> str:
        fields = self.fields(case) if self.columns else {}
        named = {name: fields[name] for name in self.columns if name in fields}
        call = partial(self.function, self.question(case), **named)
        reply = await asyncio.wrap_future(_in_background(call))
        if inspect.isawaitable(reply):
            reply = await reply
        if reply is None:
            raise TypeError("it returned None")
        if isinstance(reply, str):
            return reply
        if isinstance(reply, bytes):  # JSON would hold it as base64
            return reply.decode(errors="replace")
        return msgspec.json.encode(reply, enc_hook=_as_builtins).decode()


def _as_builtins(value: Any) -> Any:
    """The SDKs' tool calls and LangChain's documents are Pydantic models."""
    if not hasattr(value, "model_dump"):
        raise TypeError(f"it returned a {type(value).__name__}, which is neither text nor JSON")
    return value.model_dump(mode="json")


def _in_background(call: Callable[[], Any]) -> Future[Any]:
    """A pool would wait at exit for a function that hangs; a daemon thread does not."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(call())
        except (SystemExit, StopIteration) as error:  # a future cannot carry these
            future.set_exception(RuntimeError(repr(error)))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


class CommandTarget(Application):
    """The user's message goes to standard input, so no cell is ever part of a command line."""

    def __init__(self, name: str, prompt: Prompt, settings: Settings) -> None:
        super().__init__(prompt, settings)
        line = name.removeprefix("command:")
        try:
            words = shlex.split(line.replace("\\", "/") if os.name == "nt" else line) or [""]
        except ValueError as error:
            raise UserError(
                tr("the command cannot be read: {error}.", error=error), tr("Check its quotes.")
            ) from None
        self.name = mask_command(name, words)
        if not (program := shutil.which(words[0])):
            what = tr('the program "{word}" was not found.', word=mask_keys(words[0]))
            raise UserError(what, tr("Check its name and path."))
        self.words = [program, *words[1:]]

    def attachment_error(self, case: Case) -> None:
        """Whether a program reads its environment cannot be known."""

    async def call(self, case: Case) -> str:
        fields = self.fields(case)
        environment = {"PYTHONUTF8": "1", **os.environ, "CSV_EVALS_CASE_ID": case.id}
        environment["CSV_EVALS_SYSTEM"] = fields["system"]
        environment["CSV_EVALS_HISTORY"] = msgspec.json.encode(fields["history"]).decode()
        environment["CSV_EVALS_FILES"] = msgspec.json.encode([*map(self.file, case.files)]).decode()
        pipe = subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *self.words, stdin=pipe, stdout=pipe, stderr=pipe, env=environment
        )
        try:
            output, errors = await process.communicate(self.question(case).encode())
        finally:
            if process.returncode is None:
                process.kill()
        if process.returncode:
            last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
            code = process.returncode
            raise RuntimeError(
                tr("exit code {returncode}. {last_line}", returncode=code, last_line=last_line)
            )
        return output.decode(errors="replace").rstrip("\r\n")


class BotTarget(Application):
    """A deployed application. A cell goes into its request as a JSON value, and nowhere else."""

    def __init__(self, name: str, prompt: Prompt, settings: Settings) -> None:
        super().__init__(prompt, settings)
        self.name, section = name, name.removeprefix("bot:")
        if section not in settings.bots:
            fix = did_you_mean(section, settings.bots) or tr(
                "Add [bots.{section}] to the settings.", section=section
            )
            raise UserError(tr('there is no bot "{section}".', section=section), fix)
        bot = with_variables(section, settings.bots[section])
        self._model, self._body = Model("bot", section, bot.url), bot.body
        self._where = f"[bots.{section}]"
        self.columns = tuple(sorted(placeholders(msgspec.json.encode(bot.body).decode())))
        if not self.columns:
            fix = tr('Write it as: body = { message = "{{input}}" }')
            raise UserError(tr("`body` holds nothing of the case."), fix, self._where)
        if (bot.context or bot.tool_calls) and not bot.answer:
            fix = tr('Give its path in the reply, such as: answer = "reply.text"')
            raise UserError(tr("`answer` is missing."), fix, self._where)

    def problems(self, own_columns: Collection[str]) -> list[UserError]:
        known = [*BOT_FIELDS, *own_columns]
        return [
            UserError(
                tr("{name} is not a column.", name=f"{{{{{name}}}}}"),
                did_you_mean(name, known),
                self._where,
            )
            for name in self.columns
            if name not in known
        ]

    def file(self, file: File) -> Any:
        return {
            "name": Path(file.path).name,
            "media_type": file.media_type,
            "data": as_base64(file),
        }

    async def answer(self, client: Client, case: Case, attempt: int) -> Answer:
        if attachment_error := self.attachment_error(case):
            return attachment_error
        values = self.fields(case) | {"input": self.question(case)}

        def as_text(placeholder: re.Match[str]) -> str:
            value = values[normalise(placeholder[1])]
            return value if isinstance(value, str) else msgspec.json.encode(value).decode()

        def fill(text: str) -> Any:
            """A placeholder that stands alone keeps its type, so `history` stays a list."""
            if alone := PLACEHOLDER.fullmatch(text):
                return values[normalise(alone[1])]
            return PLACEHOLDER.sub(as_text, text)

        request = Request(self._model, (), map_strings(self._body, fill))
        return split_answer(await client.ask_bot(request))


def make_target(model: Any, prompt: Prompt, settings: Settings) -> Target:
    if model is None:
        return SheetTarget(prompt, settings)
    if callable(model):
        name = f"python:{getattr(model, '__name__', type(model).__name__)}"
        return FunctionTarget(name, model, prompt, settings)
    if str(model).startswith("python:"):
        file, _, name = model.removeprefix("python:").rpartition(":")
        if not file:
            raise UserError(
                tr('"{model}" names no function.', model=model),
                tr("Write it as python:FILE.py:FUNCTION."),
            )
        functions = load_functions(file)
        if name not in functions:
            raise UserError(
                tr('has no function "{name}".', name=name), did_you_mean(name, functions), file
            )
        return FunctionTarget(model, functions[name], prompt, settings)
    if str(model).startswith("command:"):
        return CommandTarget(model, prompt, settings)
    if str(model).startswith("bot:"):
        return BotTarget(model, prompt, settings)
    return ModelTarget(str(model), prompt, settings)
