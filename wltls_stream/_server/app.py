"""The ASGI application: it checks access, reads the body, calls the route, and maps each error to a status."""

import dataclasses
import functools
import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import prometheus_client
from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from .auth import AccessPolicy, Denied
from .log import InDoubt, Refused, Unavailable, encode_json
from .metrics import Metrics
from .routes import CLASS_EDIT_PARSERS, FEEDBACK_PARSERS, Routes
from .writer import Writer

Route = Callable[[bytes], Awaitable[Any]]
Header = tuple[bytes, bytes]
NO_SNIFFING = (b"x-content-type-options", b"nosniff")


class Response(NamedTuple):
    status: int
    body: bytes
    headers: list[Header]


def _json_response(content: Any, status: int = 200, *headers: Header) -> Response:
    return Response(status, encode_json(content).encode(), [(b"content-type", b"application/json"), *headers])


def _error_response(error: Exception) -> Response:
    if isinstance(error, Denied):
        headers = [(b"www-authenticate", b"Bearer")] if error.status == 401 else []
        return _json_response({"detail": str(error)}, error.status, *headers)
    if isinstance(error, InDoubt):
        advice = "the change may have been made; send it again with these ids, and it counts once"
        return _json_response({"detail": f"{error}; {advice}", "ids": error.ids}, 504)
    if isinstance(error, Unavailable | MemoryError):
        detail = f"{str(error) or 'out of memory'}; nothing was changed"
        return _json_response({"detail": detail}, 503, (b"retry-after", b"1"))
    return _json_response({"detail": str(error)}, 422)


@dataclasses.dataclass(frozen=True)
class Endpoint:
    """A plain ASGI endpoint. A typed FastAPI route would read the body before the access check, and quote it."""

    method: str
    path: str
    route: Route
    access: AccessPolicy
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        try:
            self.access.check(self.method, self.path, dict(scope["headers"]))
            answer = await self.route(await self._read_body(receive) if self.method == "POST" else b"")
            status, body, headers = answer if isinstance(answer, Response) else _json_response(answer)
        except (Denied, Refused, Unavailable, MemoryError) as error:
            status, body, headers = _error_response(error)
        self.metrics.latency(self.path, status).observe(time.perf_counter() - started)
        headers += (b"content-length", b"%d" % len(body)), NO_SNIFFING
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _read_body(self, receive: Receive) -> bytes:
        chunks, size = [], 0
        while True:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise Denied(400, "the client hung up")
            size += len(message.get("body", b""))
            self.access.check_size(size)  # A chunked body has no Content-Length to check beforehand.
            chunks.append(message.get("body", b""))
            if not message.get("more_body"):
                return b"".join(chunks)


def make_app(writer: Writer, access: AccessPolicy, precision: float | None = None) -> FastAPI:
    """`precision` is the default of predictions, in place of the model's own."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)  # The OpenAPI pages would load third-party scripts.
    routes = Routes(writer, precision)
    metrics = Metrics(writer, routes.model_stats)

    def add(method: str, path: str, route: Route) -> None:
        endpoint: Any = Endpoint(method, path, route, access, metrics)
        app.add_route(path, endpoint, [method], name=path)

    async def scrape(_: bytes) -> Response:
        content_type = prometheus_client.CONTENT_TYPE_LATEST.encode()
        return Response(200, prometheus_client.generate_latest(metrics.registry), [(b"content-type", content_type)])

    add("POST", "/predict", routes.predict)
    for kind in FEEDBACK_PARSERS:
        add("POST", f"/{kind}", functools.partial(routes.feedback, kind))
    add("POST", "/calibrate", routes.calibrate)
    add("POST", "/undo", routes.undo)
    add("GET", "/classes", routes.classes)
    for kind in CLASS_EDIT_PARSERS:
        add("POST", f"/classes/{kind}", functools.partial(routes.edit_class, kind))
    add("GET", "/stats", routes.stats)
    add("GET", "/health", routes.health)
    add("GET", "/metrics", scrape)
    return app
