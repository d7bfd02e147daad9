"""One model's endpoint, reached through OpenAI's or Anthropic's official SDK."""

import ssl
from collections.abc import Awaitable, Collection, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import msgspec

from csv_evals.language import tr
from csv_evals.llm.errors import (
    BadReply,
    Dropped,
    RequestError,
    RunStopped,
    Unreachable,
    diagnose,
    sanitize,
)
from csv_evals.llm.preflight import key_problem
from csv_evals.llm.providers import Model, variable
from csv_evals.llm.replies import Reply, read_json, read_reply
from csv_evals.llm.request import Request
from csv_evals.llm.sdk import import_sdk
from csv_evals.llm.wire import request_body

CONNECT_SECONDS = 10
POOL_SIZE = 2048  # above any concurrency, so that neither a request nor a ping waits in the pool
THIS_COMPUTER = ("localhost", "127.0.0.1", "::1")
PLAIN_HEADERS = ("accept", "content-type", "user-agent", "authorization")
# How httpx and aiohttp say that a connection was made, and then lost.
DROPPED = ("ReadError", "RemoteProtocolError", "ServerDisconnectedError", "ClientOSError")


class Connection:
    """The SDK is imported here, so a run from the cache never loads it."""

    def __init__(self, model: Model, busy: bool) -> None:
        """`busy` takes the aiohttp transport, which is slower to load and quicker by request."""
        from urllib.request import getproxies

        import httpx2

        if problem := key_problem(model):
            raise RunStopped(*problem.args)
        is_anthropic = model.provider == "anthropic"
        self._sdk = sdk = import_sdk(model.provider)
        self.model, self._url, self._response = model, model.url, httpx2.Response
        self._path = "/v1/messages" if is_anthropic else "/chat/completions"
        # aiohttp does not speak SOCKS.
        busy = busy and not any(url.startswith("socks") for url in getproxies().values())
        transport = sdk.DefaultAioHttpClient if busy else sdk.DefaultAsyncHttpxClient
        # Given no key, an SDK would look for one elsewhere and send it to this endpoint.
        key = model.secret or "none"
        is_token = is_anthropic and model.key_variable == "ANTHROPIC_AUTH_TOKEN"
        is_sdk_vendor = is_anthropic or (model.provider == "openai" and not model.key_env)
        headers = {name: variable(env) for name, env in model.service.headers.items()}
        headers = {name: value for name, value in headers.items() if value}
        if not is_sdk_vendor:
            headers["Authorization"] = f"Bearer {key}"
        self.client: Any = (sdk.AsyncAnthropic if is_anthropic else sdk.AsyncOpenAI)(
            **{"auth_token" if is_token else "api_key": key},
            base_url=self._url,
            default_headers=headers,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            max_retries=0,  # they would send again what can never succeed, and a batch twice
            http_client=make_transport(transport, model),
        )
        # The SDK adds OpenAI's organisation, project and custom headers from the environment,
        # and no other provider may see those.
        omitted = [
            name
            for name in (*self.client.default_headers, "x-stainless-retry-count")
            if "stainless" in name.lower() or not (is_sdk_vendor or name.lower() in PLAIN_HEADERS)
        ]
        # The SDK computes any option that a call omits, which is a fifth of the call's CPU time.
        self._options = {
            "headers": dict.fromkeys(omitted, sdk.Omit()) | headers,
            "max_retries": 0,
            "timeout": self.client.timeout,
            "params": {},
        }
        if not is_anthropic:
            self._options |= {"security": {"bearer_auth": True}, "idempotency_key": "unsent"}

    async def ask(
        self, request: Request, features: Collection[str], cache_prompt: bool
    ) -> tuple[Reply, Mapping[str, str]]:
        """The reply and its headers. `features` and `cache_prompt` are as in `request_body`."""
        body = request_body(request, features, cache_prompt)
        params = {*request.params, *body.keys() & {"max_tokens", "tools"}}
        # The body is read apart, to tell a reply that was cut from one that never began.
        response = await self.checked(self._post(self._path, body, stream=True), params, features)
        said = read_json(await read_body(self.model, response))
        match said:  # OpenRouter sends 200 at once, and then the real status in the body
            case {"error": {"code": int(status)}} if status >= 400 and not said.get("choices"):
                raise diagnose(self.model, status, said, {}, params, features)
        return read_reply(self.model, said), dict(response.headers.items())

    async def ping(self) -> None:
        """An empty request, which a service that is alive refuses at once, for nothing."""
        with suppress(RequestError, RunStopped):
            await self.post(self._path, {})

    async def post(self, path: str, body: Any) -> Any:
        return await self.checked(self._post(path, body))

    async def get(self, path: str, **query: Any) -> Any:
        call = self.client.get(path, cast_to=self._response, options={"params": query})
        return await self.checked(call)

    async def close(self) -> None:
        await self.client.close()

    async def checked(
        self, call: Awaitable[Any], params: Collection[str] = (), features: Collection[str] = ()
    ) -> Any:
        """Await an SDK call, and turn its errors into a RequestError or RunStopped."""
        try:
            return await call
        except self._sdk.APIStatusError as error:
            body, headers = read_json(error.response.content), dict(error.response.headers.items())
            raise diagnose(self.model, error.status_code, body, headers, params, features) from None
        except Exception as error:  # a transport's own errors are not all wrapped by the SDK
            raise network_error(self.model, error) from None

    def _post(self, path: str, body: Any, stream: bool = False) -> Any:
        return self.client.post(
            self._url + path,
            content=msgspec.json.encode(body),
            cast_to=self._response,
            options=self._options,
            stream=stream,
        )


async def read_body(model: Model, response: Any) -> bytes:
    try:
        data: bytes = await response.aread()
    except BaseException as error:
        await response.aclose()
        if not isinstance(error, Exception):
            raise
        what = tr(
            "the reply of {model} was cut short: {cause}", model=model, cause=_cause(model, error)
        )
        raise BadReply(what) from None
    return data


def network_error(model: Model, error: BaseException) -> Unreachable:
    cause: BaseException | None = error
    while cause:
        if type(cause).__name__ in DROPPED:
            what = tr(
                "{model} closed the connection with no answer: {cause}",
                model=model,
                cause=_cause(model, cause),
            )
            return Dropped(what)
        cause = cause.__cause__
    what = tr(
        "{model} could not be reached at {host}: {cause}",
        model=model,
        host=model.host,
        cause=_cause(model, error),
    )
    return Unreachable(what)


def _cause(model: Model, error: BaseException) -> str:
    cause = error.__cause__ or error
    return sanitize(model, str(cause) or type(cause).__name__)


def make_transport(client_class: Any, model: Model) -> Any:
    import httpx2

    is_secure = model.url.startswith("https")
    try:
        return client_class(
            # Plain HTTP needs no certificates loaded, and a context without them trusts nobody.
            verify=is_secure or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            # A proxy cannot reach this computer.
            trust_env=is_secure or urlsplit(model.url).hostname not in THIS_COMPUTER,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=POOL_SIZE, max_keepalive_connections=POOL_SIZE),
        )
    except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
        # The error's own words may hold the proxy's password.
        what = tr(
            "the proxy or certificate settings cannot be used ({kind}).", kind=type(error).__name__
        )
        raise RunStopped(what, tr("Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.")) from None
