"""What a provider's error means: try again, give up on this row, or stop the run."""

import asyncio
import random
import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from csv_evals.checks.patterns import lazy
from csv_evals.display import plain, shorten
from csv_evals.errors import UserError
from csv_evals.language import tr
from csv_evals.llm.keys import ANSWER_MASK, MASK, mask_keys
from csv_evals.llm.providers import PROVIDERS, Model, url_variable

FIRST_BACKOFF = 0.1  # seconds; nine tries then span about ten
RETRY_SECONDS = 25  # seconds of failing, after which there is no further try
SHORTEST_KEY = 10  # a local server's key may be a plain word, such as "test"
NO_CREDIT = lazy(
    r"insufficient_quota|credit.balance|(spend|usage)_limit_(exceeded|reached)|billing_"
    r"|specified (workspace )?api usage limits|(any|all available) credits"
)
TOO_LONG = lazy(
    r"context.(length|size|window|limit)|too.(long|large)|string_above_max|values_limit_exceeded"
)
WRONG_COUNTRY = lazy(
    r"(country|region|location|territory)[\w ,]{0,30}not (supported|available)|unsupported_country"
    r"|'request not allowed'"  # Anthropic's whole message
    r"|check your network settings"  # Groq's
)
ROW_REFUSED = lazy(
    r"invalid_prompt|content.(policy|filter|management)|flagged|moderation"
    r"|tool_use_failed"  # Groq's, for a call that the model wrote badly
)
WRONG_SETUP = lazy(
    r"(unsupported|unknown|unrecognized).(parameter|value|request argument)|model_not_found"
    r"|(invalid|not a valid|unknown) model|api.key|'error_code'"
)
# What we add to a request unasked, and the words in which a server turns it down.
FEATURES = {
    "schema": lazy(
        r"response_format|json.schema|output_config\.format|structured.output"
        r"|grammar|schema[\w ]{0,30}too (complex|large|many)"
    ),
    "cache marks": lazy(r"cache_control|prompt_cache"),
}


class RunStopped(UserError):
    """No further request can succeed, or may be paid for."""


class RequestError(Exception):
    """One request failed, and may do better next time."""

    tries = 9
    may_be_paid = False

    def __init__(self, what: str, wait: float | None = None) -> None:
        super().__init__(what)
        self.wait = wait  # as the service asked

    def backoff(self, tries: int) -> float:
        own = random.uniform(0.5, 1) * FIRST_BACKOFF * min(2.0 ** (tries - 1), 40)
        return min(max(own, self.wait or 0), RETRY_SECONDS - 1)


class Unreachable(RequestError):
    pass


class Dropped(Unreachable):
    """The connection was lost after the request had gone out."""

    may_be_paid = True


class BadReply(RequestError):
    """What came back is cut short, or is not an answer."""

    tries = 3
    may_be_paid = True


class WebPage(BadReply):
    """A proxy or a sign-in page answered, and not the model."""

    may_be_paid = False


class TimedOut(RequestError):
    tries = 2
    may_be_paid = True

    def __init__(self, model: Model, seconds: float) -> None:
        what = tr("{model} gave no answer in {seconds:g} s", model=model, seconds=seconds)
        super().__init__(what)


class RateLimited(RequestError):
    """A rate limit, which is waited out."""

    def __init__(self, what: str, headers: Mapping[str, str]) -> None:
        super().__init__(what, _retry_after(headers))
        self.headers = headers


class Rejected(RequestError):
    """The request is at fault, or else every request is."""

    tries = 1


class BadInput(Rejected):
    """This request alone is at fault."""


class Unsupported(Rejected):
    """The server turned down one of FEATURES, so the request is sent again without it."""

    tries = 2

    def __init__(self, what: str, feature: str) -> None:
        super().__init__(what)
        self.feature = feature


class NotFound(RunStopped):
    """The model, the address or the batch."""


class StopSignal:
    """Stops every request that has not been sent yet, and wakes those that wait."""

    def __init__(self) -> None:
        self.reason: RunStopped | None = None
        self._event = asyncio.Event()

    def set(self, reason: UserError) -> RunStopped:
        """The first reason stands."""
        self.reason = self.reason or RunStopped(*reason.args)
        self._event.set()
        return RunStopped(*self.reason.args)  # a copy, as each raising lengthens the traceback

    def check(self) -> None:
        if self.reason:
            raise self.set(self.reason)

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._event.wait()
        self.check()


def then_run_again(fix: str) -> str:
    return f"{fix} {tr('Then run the same command again: what was answered is kept.')}"


def diagnose(
    model: Model,
    status: int,
    body: Any,
    headers: Mapping[str, str],
    params: Collection[str] = (),
    features: Collection[str] = (),
) -> RequestError | RunStopped:
    """`params` are the names that a person set; `features` are those of FEATURES that were sent."""
    error = body[0] if isinstance(body, list) and body else body  # Gemini sends a list
    while isinstance(error, dict) and isinstance(error.get("error"), dict):
        error = error["error"]
    fields = error if isinstance(error, dict) else {}
    message = fields.get("message") or fields.get("error") or fields.get("detail") or error
    said = sanitize(model, str(message or ""))
    what = tr("{model} answered {status}", model=model, status=status)
    if said:
        what += f": {said}"
    words = str(error).lower()

    if status == 402 or (status < 500 and NO_CREDIT.search(words)):
        what = tr("{model} is out of credit or quota: {said}", model=model, said=said)
        fix = then_run_again(tr("Add credit, or raise the account's spending limit."))
        return RunStopped(what, fix)
    if status in (400, 403, 451) and WRONG_COUNTRY.search(words):
        fix = tr(
            "The provider does not serve the country that the request came from, "
            "whatever the key. Use another provider, or a local model."
        )
        return RunStopped(what, fix)
    if status < 500 and model.provider == "anthropic" and re.search(r"workspace.id", words):
        fix = tr(
            "Put ANTHROPIC_WORKSPACE_ID=… in .env: the Claude Console lists it under Workspaces."
        )
        return RunStopped(what, fix)
    for feature in features:
        # Before the test of length, as "the compiled grammar is too large" is not about the input.
        if status not in (401, 403, 429) and FEATURES[feature].search(words):
            return Unsupported(what, feature)
    # "max_tokens is too large" is about every request.
    is_long = TOO_LONG.search(words) and not said.startswith(tuple(params))
    if status == 413 or (status in (400, 422, 429) and is_long):
        return BadInput(tr("the input is too long for {model}: {said}", model=model, said=said))
    if status in (400, 403) and ROW_REFUSED.search(words):
        return BadInput(what)
    is_web_page = isinstance(body, str) and body.lstrip().startswith("<")
    if status == 407 or (status == 403 and is_web_page and model.provider != "bot"):
        fix = tr(
            "A proxy or a firewall refused the request before the key was read. "
            "Check HTTPS_PROXY, and that the provider serves your country."
        )
        return RunStopped(what, fix)
    if status in (401, 403):
        return RunStopped(what, then_run_again(_key_advice(model)))
    if status in (404, 405, 410):
        return NotFound(what, _address_advice(model))
    if status == 429:
        return RateLimited(what, headers)
    if status in (408, 409, 425) or status >= 500:
        if headers.get("x-should-retry") == "false":
            return Rejected(what)
        return RequestError(what, _retry_after(headers))
    named = any(re.search(rf"\b{re.escape(name.lower())}\b", words) for name in params)
    if named or WRONG_SETUP.search(words):
        fix = then_run_again(tr("Check the model's name, its parameters and the key."))
        return RunStopped(what, fix)
    return Rejected(what)


def _key_advice(model: Model) -> str:
    if model.provider == "bot":
        return tr("Check `headers` in [bots.{name}].", name=model.name)
    if not model.key_variable:
        return tr(
            "Name the key's variable as `key_env` in [providers.{provider}].",
            provider=model.provider,
        )
    return tr("Check the key in {key_variable}.", key_variable=model.key_variable)


def _address_advice(model: Model) -> str:
    if model.provider == "bot":
        return tr("Check `url` in [bots.{name}].", name=model.name)
    if model.provider not in PROVIDERS:
        return tr(
            "Check the model's name, and `base_url` in [providers.{provider}].",
            provider=model.provider,
        )
    if model.provider == "azure" or model.host.endswith(".azure.com"):
        return tr(
            "On Azure, a model goes by the name of your deployment. Check that, and the address."
        )
    return tr(
        "Check the model's name, and {variable} if it is set.",
        variable=url_variable(model.provider),
    )


def sanitize(model: Model, text: str) -> str:
    """Shorten a server's message and mask its keys, so that it can be shown and stored."""
    text = without_key(model, text, MASK)
    if secret := model.secret:
        text = re.sub(rf"\b{re.escape(secret)}\b", MASK, text)  # however short it is
    if title := re.search(r"(?i)<title>([^<]*)", text):
        text = tr('the web page "{title}"', title=title[1])
    return plain(shorten(mask_keys(text[:5000]), 300))


def without_key(model: Model, text: str, mask: str = ANSWER_MASK) -> str:
    """Some servers echo the key. Halves of surrogate pairs go too, as they cannot be stored."""
    if len(secret := model.secret) >= SHORTEST_KEY:
        text = text.replace(secret, mask)
    return text.encode(errors="replace").decode()


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+\.?\d*", headers.get(name, "")):
            return float(headers[name]) * unit
    from email.utils import parsedate_to_datetime

    with suppress(ValueError):
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    return None
