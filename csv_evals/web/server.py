"""A server for one person on this machine. A page gives it the routes to answer."""

import re
import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeVar

import msgspec
import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from csv_evals.errors import UserError, explain_os_error
from csv_evals.language import tr

LOOPBACK = "127.0.0.1"
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Body = TypeVar("Body")


class Call(NamedTuple):
    body: bytes
    query: Mapping[str, str]
    headers: Mapping[str, str]


Route = Callable[[Call], Response]  # it is called in a worker thread


def page(render: Callable[[], str]) -> Route:
    return lambda call: HTMLResponse(render())


def action(body_type: type[Body], act: Callable[[Body], object]) -> Route:
    """JSON in and out. A `UserError` reaches the page as status 400 and `{"error": text}`."""
    return lambda call: _json(act(msgspec.json.decode(call.body, type=body_type)))


class Server:
    """Takes its port at once; port 0 is any that is free. Only `url` holds the secret."""

    def __init__(self, routes: Mapping[str, Route], port: int = 0) -> None:
        """`routes` are keyed by method and path: "GET /"."""
        self._routes = routes
        self._secret = secrets.token_hex(16)
        try:
            self._listener = socket.create_server((LOOPBACK, port))
        except OSError as error:
            what = f"Port {port} cannot be used: {str(error.strerror).split(' (')[0]}."
            raise UserError(what, "Leave out --port to take a free one.") from None
        # asyncio leaves this out on a socket that it did not make, and replies then wait 40 ms.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{LOOPBACK}:{self._listener.getsockname()[1]}/?token={self._secret}"

    def serve(self, announce: Callable[[str], object], open_browser: bool) -> None:
        """Give the address to `announce`, and return at Ctrl-C or when the terminal is closed."""
        for ending in filter(None, (signal.SIGTERM, getattr(signal, "SIGHUP", None))):
            if signal.getsignal(ending) != signal.SIG_IGN:
                signal.signal(ending, signal.default_int_handler)
        config = uvicorn.Config(
            self, log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=5
        )
        with self._listener, suppress(KeyboardInterrupt):
            announce(self.url)
            if open_browser:
                # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()
            uvicorn.Server(config).run([self._listener])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        route = self._routes.get(f"{request.method} {scope['path']}")
        response: Response
        if not (self._knows_secret(request) and _is_from_our_page(request)):
            response = PlainTextResponse(tr("Open the whole address that csv-evals printed."), 403)
        elif route is None:
            response = PlainTextResponse(tr("There is no such page."), 404)
        else:
            call = Call(await request.body(), request.query_params, request.headers)
            response = await run_in_threadpool(_respond, route, call)
        response.headers.update(HEADERS)
        await response(scope, receive, send)

    def _knows_secret(self, request: Request) -> bool:
        # Not a cookie, which a browser would also send to every other port of this machine.
        given = request.query_params.get("token", "")
        return secrets.compare_digest(given.encode(), self._secret.encode())


def _is_from_our_page(request: Request) -> bool:
    """Any site that the person visits can send requests here, even under a name of its own."""
    host = request.headers.get("host", "")
    return (
        re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host) is not None
        and request.headers.get("origin", f"http://{host}") == f"http://{host}"
    )


def _respond(route: Route, call: Call) -> Response:
    try:
        return route(call)
    except OSError as error:
        return _json({"error": str(explain_os_error(error))}, 400)
    except (UserError, msgspec.DecodeError, UnicodeDecodeError) as error:
        return _json({"error": str(error)}, 400)


def _json(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")
