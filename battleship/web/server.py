"""The routes, what every request passes first, and serving them on 127.0.0.1."""

import errno
import json
import mimetypes
import os
import re
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_type_hints

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from battleship.belief import ImpossibleHistory
from battleship.support.errors import BattleshipError
from battleship.support.schema import parse
from battleship.web.api import Api
from battleship.web.match import NoSuchMatch, OutOfTurn
from battleship.web.messages import Json

HOST = "127.0.0.1"
STATIC = Path(__file__).parent / "static"
STATUS: dict[type[Exception], int] = {NoSuchMatch: 404, OutOfTurn: 409}
MAX_BODY = 64 * 1024  # twice a history that covers the largest board
MAX_GAME = 2048 * 1024  # a history with its repeats, which only the turn cap bounds
# Any port, so that the page also works through an SSH tunnel.
LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
HEADERS = [  # of every answer
    ("Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-cache"),
]


def _respond(data: object, status: int = 200) -> Response:
    """A JSON answer, in ASCII because a name or an echoed value may not be valid Unicode."""
    return Response(json.dumps(data, separators=(",", ":")), status, media_type="application/json")


class LocalOnly:
    """Refuses other sites' pages, which a browser lets reach 127.0.0.1 directly or by DNS."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if reason := _objection(Headers(scope=scope)):
            await _respond({"error": reason}, 403)(scope, receive, send)
        else:
            await self.app(scope, receive, send)


def _objection(headers: Headers) -> str | None:
    host = headers.get("host", "")
    if not LOCAL_HOST.fullmatch(host):
        return "This server answers only to the Host 127.0.0.1 or localhost."
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return "This server answers only to its own page, not to another Origin."
    return None


async def _read_json(request: Request, limit: int) -> Any:
    """A request's body, which must be JSON of at most `limit` bytes."""
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise HTTPException(415, "Send JSON, with Content-Type: application/json.")
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise HTTPException(413, f"The request is larger than {limit // 1024} KB.")
        return json.loads(body)
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut short.") from None
    except RecursionError:
        raise HTTPException(400, "The JSON is nested too deeply.") from None
    except ValueError as error:
        raise HTTPException(400, f"The request is not JSON: {error}.") from None


def _route(method: str, path: str, handler: Callable[..., Json], limit: int = MAX_BODY) -> Route:
    """Check the body against the type of the handler's first parameter, then call it."""
    schema = next(iter(get_type_hints(handler).values()))

    async def endpoint(request: Request) -> Response:
        try:
            body = parse(schema, await _read_json(request, limit) if method == "POST" else {})
        except UnicodeEncodeError:  # JSON can spell half a character, which pydantic cannot quote
            raise HTTPException(400, "The request holds text that is not Unicode.") from None
        return _respond(await run_in_threadpool(handler, body, **request.path_params))

    return Route(path, endpoint, methods=[method])


def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _respond({"error": error.detail}, error.status_code)
    if isinstance(error, ImpossibleHistory):
        return _respond({"error": str(error), "turn": error.turn}, 422)
    return _respond({"error": str(error)}, STATUS.get(type(error), 400))


def make_server(api: Api) -> uvicorn.Server:
    """A quiet server of the page and its API, to be started with `run([listener])`."""
    # Windows may have .js registered as plain text, which browsers refuse to run as a module.
    mimetypes.add_type("text/javascript", ".js")
    routes = [
        _route("GET", "/setup", api.setup),
        _route("POST", "/rules", api.setup),
        _route("POST", "/fleet", api.random_fleet),
        _route("POST", "/games", api.new_game),
        _route("GET", "/games/{key}", api.game),
        _route("GET", "/games/{key}/lessons", api.lessons),
        _route("POST", "/games/{key}/shots", api.fire),
        _route("POST", "/games/{key}/resign", api.resign),
        _route("POST", "/watch", api.watch),
        _route("POST", "/replay", api.replay),
        _route("POST", "/heatmap", api.heatmap, MAX_GAME),
        _route("POST", "/posterior", api.odds),
        _route("POST", "/advice", api.advice),
    ]
    app = Starlette(
        routes=[Mount("/api", routes=routes), Mount("/", StaticFiles(directory=STATIC, html=True))],
        exception_handlers={HTTPException: _refuse, BattleshipError: _refuse},
    )
    config = uvicorn.Config(
        LocalOnly(app), log_level="warning", lifespan="off", ws="none", headers=HEADERS
    )
    return uvicorn.Server(config)


def listen(port: int) -> socket.socket:
    """Claim a port, or any free one for 0. A browser that comes early waits for the server."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            cause = "is in use, perhaps by another play.py"
        else:
            cause = f"cannot be used ({os.strerror(error.errno or 0)})"
        raise BattleshipError(
            f"Port {port} {cause}. Choose another with port=N, or any free one with port=0."
        ) from None
    # Connections inherit this. Without it, every answer waits 40 ms for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
