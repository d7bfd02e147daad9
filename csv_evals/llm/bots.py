"""A deployed bot: the JSON that it is sent, and the answer in what it sends back."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.llm.connection import make_transport, network_error, read_body
from csv_evals.llm.errors import Rejected, RunStopped, diagnose, sanitize
from csv_evals.llm.keys import SECRET_NAME, mask_answer, mask_params, remember_keys
from csv_evals.llm.providers import Model, how_to_set, is_web_address, variable
from csv_evals.llm.replies import Reply, no_answer, read_json
from csv_evals.llm.request import Request
from csv_evals.settings import Bot

VARIABLE = re.compile(r"\$\{(\w+)\}")


def map_strings(value: Any, change: Callable[[str], Any]) -> Any:
    """Change each string in a JSON value, but not the keys."""
    if isinstance(value, dict):
        return {key: map_strings(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [map_strings(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def with_variables(name: str, bot: Bot) -> Bot:
    """The bot with each ${NAME} filled from the environment. No cell is in it yet."""
    where = f"[bots.{name}]"

    def value(found: re.Match[str]) -> str:
        if not (text := variable(found[1])):
            what = tr("{variable} is not set.", variable=found[1])
            raise UserError(what, how_to_set(found[1]), where)
        # Not a plain word or an address, which an answer may rightly hold.
        if SECRET_NAME.search(found[1]) or re.fullmatch(r"(?=.*\d)[^\s:]+", text):
            remember_keys([text])
        return text

    fields = map_strings(msgspec.to_builtins(bot), lambda text: VARIABLE.sub(value, text))
    mask_params(fields)  # remembers the keys that were typed in as they are
    bot = msgspec.convert(fields, Bot)
    if not is_web_address(bot.url):
        what = tr("`url` is not a web address.")
        fix = tr("Write it as https://HOST/PATH.")
        raise UserError(what, fix, where)
    for header, text in bot.headers.items():
        if not (re.fullmatch(r"[\w-]+", header, re.ASCII) and re.fullmatch(r"[ -~]*", text)):
            fix = tr("Use Latin letters, on one line.")
            what = tr('the header "{header}" holds a character that none may.', header=header)
            raise UserError(what, fix, where)
    return bot


class BotConnection:
    """Used in place of a model's Connection. A request's `params` are the whole body."""

    def __init__(self, model: Model, bot: Bot) -> None:
        import httpx2

        self._model, self._bot = model, with_variables(model.name, bot)
        self._client = make_transport(httpx2.AsyncClient, model)

    async def ask(
        self, request: Request, features: Collection[str], cache_prompt: bool
    ) -> tuple[Reply, Mapping[str, str]]:
        model, client = self._model, self._client
        sent = client.build_request("POST", model.url, json=request.params)
        sent.headers.update(self._bot.headers)
        try:
            response = await client.send(sent, stream=True)
        except Exception as error:
            raise network_error(model, error) from None
        data, headers = await read_body(model, response), dict(response.headers.items())
        if response.has_redirect_location:  # following it could take the headers elsewhere
            what = tr(
                "{model} has moved to {said}",
                model=model,
                said=sanitize(model, headers["location"]),
            )
            raise RunStopped(what, tr("Check `url` in [bots.{name}].", name=model.name))
        if not response.is_success:
            raise diagnose(model, response.status_code, read_json(data), headers)
        if re.match(rb"(?i)\s*<(!doctype html|html)", data):
            raise no_answer(model, response.text)
        text = self._answer_in(read_json(data)) if self._bot.answer else response.text
        return Reply(mask_answer(text).encode(errors="replace").decode()), headers

    async def ping(self) -> None:
        """OPTIONS runs none of the application's own code."""
        with suppress(Exception):  # whatever fails at once does not hang
            await self._client.options(self._model.url)

    async def close(self) -> None:
        await self._client.aclose()

    def _answer_in(self, body: Any) -> str:
        bot = self._bot
        paths = {"context": bot.context, "tool_calls": bot.tool_calls}
        parts = {name: _at(body, path) for name, path in paths.items() if path}
        answer = _at(body, bot.answer)
        if answer is None and not parts.get("tool_calls"):
            said = sanitize(self._model, json.dumps(body, ensure_ascii=False))
            what = tr(
                '{model} sent nothing at "{answer}", but: {said}',
                model=self._model,
                answer=bot.answer,
                said=said,
            )
            raise Rejected(what)
        if parts:
            answer = {"answer": answer, **parts}
        return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


def _at(value: Any, path: str) -> Any:
    """What lies at a path such as `choices[0].text`, or None. `$` is the whole value."""
    for step in re.findall(r"[^.\[\]]+", path.removeprefix("$")):
        try:
            value = value[int(step)] if isinstance(value, list) else value[step]
        except (LookupError, TypeError, ValueError):
            return None
    return value
