"""What every request passes first: who may ask, how much they may send, and how errors look."""

import json
import re
from typing import Any

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_BODY = 64 * 1024  # twice the longest history on the largest board

# Any port, so that the page also works through an SSH tunnel.
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
HEADERS = [  # of every answer
    ("Content-Security-Policy", "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-cache"),
]


def respond(data: object, status: int = 200) -> Response:
    """A JSON answer, in ASCII because a name or an echoed value may not be valid Unicode."""
    return Response(json.dumps(data, separators=(",", ":")), status, media_type="application/json")


class LocalOnly:
    """Refuses other sites' pages, which a browser lets reach 127.0.0.1 directly or by DNS."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reason = _objection(Headers(scope=scope))
        await (respond({"error": reason}, 403) if reason else self.app)(scope, receive, send)


def _objection(headers: Headers) -> str | None:
    host = headers.get("host", "")
    if not _LOCAL_HOST.fullmatch(host):
        return "This server answers only to the Host 127.0.0.1 or localhost."
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return "This server answers only to its own page, not to another Origin."
    return None


async def read_json(request: Request) -> Any:
    """A request's body, which must be JSON of a bounded size."""
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise HTTPException(415, "Send JSON, with Content-Type: application/json.")
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY:
                raise HTTPException(413, f"The request is larger than {MAX_BODY // 1024} KB.")
        return json.loads(body)
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut short.") from None
    except RecursionError:
        raise HTTPException(400, "The JSON is nested too deeply.") from None
    except ValueError as error:
        raise HTTPException(400, f"The request is not JSON: {error}.") from None
