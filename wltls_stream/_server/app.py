"""HTTP: the guard before each route, and a status for each way in which it can end."""

import functools
import json
import time
from collections.abc import Awaitable, Callable
from typing import Any

import prometheus_client
from fastapi import FastAPI, Request, Response

from .guard import Denied, Guard
from .log import InDoubt, Refused, Unavailable
from .meters import Meters
from .routes import REVISIONS, Routes
from .writer import Writer

Route = Callable[[bytes], Awaitable[Any]]
NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode  # ASCII, so safe in a terminal too.


def _reply(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    response = Response(_as_json(content), status, headers, "application/json")
    response.raw_headers.append(NO_SNIFFING)
    return response


def _failure(error: Exception) -> Response:
    if isinstance(error, Denied):
        headers = {"www-authenticate": "Bearer"} if error.status == 401 else None
        return _reply({"detail": str(error)}, error.status, headers)
    if isinstance(error, InDoubt):
        advice = "the change may have been made; send it again with these ids, and it counts once"
        return _reply({"detail": f"{error}; {advice}", "ids": getattr(error, "ids", [])}, 504)
    if isinstance(error, Unavailable | MemoryError):
        return _reply({"detail": f"{str(error) or 'out of memory'}; nothing was changed"}, 503, {"retry-after": "1"})
    return _reply({"detail": str(error)}, 422)


async def _body_of(request: Request, guard: Guard) -> bytes:
    pieces, size = [], 0
    while True:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise Denied(400, "the client hung up")
        size += len(message.get("body", b""))
        guard.check_size(size)  # A body in chunks states no length.
        pieces.append(message.get("body", b""))
        if not message.get("more_body"):
            return b"".join(pieces)


def make_app(writer: Writer, guard: Guard) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)  # Its pages would load scripts from elsewhere.
    routes, meters = Routes(writer), Meters(writer)

    def add(method: str, path: str, route: Route) -> None:
        async def endpoint(request: Request) -> Response:
            began = time.perf_counter()
            try:
                guard.check(method, path, dict(request.scope["headers"]))
                answer = await route(await _body_of(request, guard) if method == "POST" else b"")
                response = answer if isinstance(answer, Response) else _reply(answer)
            except (Denied, Refused, Unavailable, MemoryError) as error:
                response = _failure(error)
            meters.seconds_of(path, response.status_code).observe(time.perf_counter() - began)
            return response

        # Not a typed route, which would read the body before the guard, and quote it in its errors.
        app.add_route(path, endpoint, [method])

    async def metrics(_: bytes) -> Response:
        text = prometheus_client.generate_latest(meters.registry)
        return Response(text, media_type=prometheus_client.CONTENT_TYPE_LATEST)

    add("POST", "/predict", routes.predict)
    add("POST", "/learn", routes.learn)
    add("POST", "/undo", routes.undo)
    add("GET", "/classes", routes.classes)
    for kind in REVISIONS:
        add("POST", f"/classes/{kind}", functools.partial(routes.revise, kind))
    add("GET", "/stats", routes.stats)
    add("GET", "/health", routes.health)
    add("GET", "/metrics", metrics)
    return app
