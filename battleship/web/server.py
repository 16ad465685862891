"""The routes, and serving them on 127.0.0.1."""

import errno
import mimetypes
import os
import socket
from collections.abc import Callable
from pathlib import Path
from typing import get_type_hints

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from battleship.belief import ImpossibleHistory
from battleship.support.errors import BattleshipError
from battleship.support.schema import parse
from battleship.web.api import Api
from battleship.web.guard import HEADERS, LocalOnly, read_json, respond
from battleship.web.match import NoSuchMatch, OutOfTurn
from battleship.web.messages import Json

HOST = "127.0.0.1"
STATIC = Path(__file__).parent / "static"
STATUS: dict[type[Exception], int] = {NoSuchMatch: 404, OutOfTurn: 409}


def _route(method: str, path: str, handler: Callable[..., Json]) -> Route:
    """Check the body against the type of the handler's first parameter, then call it."""
    schema = next(iter(get_type_hints(handler).values()))

    async def endpoint(request: Request) -> Response:
        try:
            body = parse(schema, await read_json(request) if method == "POST" else {})
        except UnicodeEncodeError:  # JSON can spell half a character, which pydantic cannot quote
            raise HTTPException(400, "The request holds text that is not Unicode.") from None
        return respond(await run_in_threadpool(handler, body, **request.path_params))

    return Route(path, endpoint, methods=[method])


def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return respond({"error": error.detail}, error.status_code)
    if isinstance(error, ImpossibleHistory):
        return respond({"error": str(error), "turn": error.turn}, 422)
    return respond({"error": str(error)}, STATUS.get(type(error), 400))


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
        _route("POST", "/games/{key}/shots", api.fire),
        _route("POST", "/games/{key}/resign", api.resign),
        _route("POST", "/watch", api.watch),
        _route("POST", "/replay", api.replay),
        _route("POST", "/heatmap", api.heatmap),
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
        busy = error.errno == errno.EADDRINUSE
        cause = (
            "is in use, perhaps by another play.py"
            if busy
            else f"cannot be used ({os.strerror(error.errno or 0)})"
        )
        raise BattleshipError(
            f"Port {port} {cause}. Choose another with port=N, or any free one with port=0."
        ) from None
    # Connections inherit this. Without it, every answer waits 40 ms for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
