"""HTTP: the guard before each route, and a status for each way in which it can end."""

import dataclasses
import functools
import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import prometheus_client
from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from .guard import Denied, Guard
from .log import InDoubt, Refused, Unavailable, as_json
from .meters import Meters
from .routes import REVISIONS, Routes
from .writer import Writer

Route = Callable[[bytes], Awaitable[Any]]
Header = tuple[bytes, bytes]
NO_SNIFFING = (b"x-content-type-options", b"nosniff")


class Reply(NamedTuple):
    status: int
    body: bytes
    headers: list[Header]


def _reply(content: Any, status: int = 200, *headers: Header) -> Reply:
    return Reply(status, as_json(content).encode(), [(b"content-type", b"application/json"), *headers])


def _failure(error: Exception) -> Reply:
    if isinstance(error, Denied):
        return _reply({"detail": str(error)}, error.status, *[(b"www-authenticate", b"Bearer")] * (error.status == 401))
    if isinstance(error, InDoubt):
        advice = "the change may have been made; send it again with these ids, and it counts once"
        return _reply({"detail": f"{error}; {advice}", "ids": getattr(error, "ids", [])}, 504)
    if isinstance(error, Unavailable | MemoryError):
        return _reply({"detail": f"{str(error) or 'out of memory'}; nothing was changed"}, 503, (b"retry-after", b"1"))
    return _reply({"detail": str(error)}, 422)


@dataclasses.dataclass(frozen=True)
class Endpoint:
    """Not a typed route, which would read the body before the guard, and quote it in its errors."""

    method: str
    path: str
    route: Route
    guard: Guard
    meters: Meters

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()
        try:
            self.guard.check(self.method, self.path, dict(scope["headers"]))
            answer = await self.route(await self._body(receive) if self.method == "POST" else b"")
            status, body, headers = answer if isinstance(answer, Reply) else _reply(answer)
        except (Denied, Refused, Unavailable, MemoryError) as error:
            status, body, headers = _failure(error)
        self.meters.seconds_of(self.path, status).observe(time.perf_counter() - began)
        headers += (b"content-length", b"%d" % len(body)), NO_SNIFFING
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _body(self, receive: Receive) -> bytes:
        pieces, size = [], 0
        while True:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise Denied(400, "the client hung up")
            size += len(message.get("body", b""))
            self.guard.check_size(size)  # A body in chunks states no length.
            pieces.append(message.get("body", b""))
            if not message.get("more_body"):
                return b"".join(pieces)


def make_app(writer: Writer, guard: Guard) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)  # Its pages would load scripts from elsewhere.
    routes, meters = Routes(writer), Meters(writer)

    def add(method: str, path: str, route: Route) -> None:
        endpoint: Any = Endpoint(method, path, route, guard, meters)
        app.add_route(path, endpoint, [method], name=path)

    async def metrics(_: bytes) -> Reply:
        kind = prometheus_client.CONTENT_TYPE_LATEST.encode()
        return Reply(200, prometheus_client.generate_latest(meters.registry), [(b"content-type", kind)])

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
