"""The ASGI application: it finds the route, checks access, reads the body, and maps each error to a status."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from .api import Route, all_routes
from .auth import AccessPolicy, Denied
from .log import Conflict, InDoubt, Refused, Unavailable
from .messages import Request, Response, json_response
from .metrics import Metrics
from .review.read_upload import NeedsChoice
from .routes import Routes
from .writer import Writer

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
NO_SNIFFING = (b"x-content-type-options", b"nosniff")


def _error_response(error: Exception) -> Response:
    if isinstance(error, Denied):
        headers = [(b"www-authenticate", b"Bearer")] if error.needs_token else []
        return json_response({"detail": str(error)}, error.status, *headers)
    if isinstance(error, InDoubt):
        advice = "the change may have been made; send it again with these ids, and it counts once"
        return json_response({"detail": f"{error}; {advice}", "ids": error.ids}, 504)
    if isinstance(error, Unavailable | MemoryError):
        detail = f"{str(error) or 'out of memory'}; nothing was changed"
        return json_response({"detail": detail}, 503, (b"retry-after", b"1"))
    if isinstance(error, NeedsChoice):
        return json_response({"detail": str(error), "choice": error.choice}, 422)
    return json_response({"detail": str(error)}, 409 if isinstance(error, Conflict) else 422)


class App:
    """This is plain ASGI, because a framework would read the body before the access check, and quote it in errors."""

    def __init__(self, writer: Writer, access: AccessPolicy, precision: float | None, max_queue: int) -> None:
        """`precision` is the default of predictions, in place of the model's own."""
        routes = Routes(writer, precision, max_queue)
        self._access, self._metrics = access, Metrics(writer, routes.model_stats)
        self._routes = {route.path: route for route in all_routes(routes, self._metrics)}

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        route = self._routes.get(scope["path"])
        if route is None:
            response = json_response({"detail": "there is no such route; /openapi.json lists them"}, 404)
        elif route.method != ("GET" if scope["method"] == "HEAD" else scope["method"]):
            response = json_response(
                {"detail": f"the route takes {route.method}"}, 405, (b"allow", route.method.encode())
            )
        else:
            started = time.perf_counter()
            response = await self._respond(route, scope, receive)
            self._metrics.latency(route.path, response.status).observe(time.perf_counter() - started)
        status, body, headers = response
        length = [(b"content-length", b"%d" % len(body))] if isinstance(body, bytes) else []
        await send({"type": "http.response.start", "status": status, "headers": [*headers, *length, NO_SNIFFING]})
        if isinstance(body, bytes):
            await send({"type": "http.response.body", "body": body})
        else:
            await _stream(body, receive, send)

    async def _respond(self, route: Route, scope: Message, receive: Receive) -> Response:
        try:
            headers, body = dict(scope["headers"]), b""
            may_change = self._access.check_caller(route.path, route.is_public, headers)
            if route.method == "POST":
                self._access.check_post(route.body_type, headers)
                body = await self._read_body(receive)
            answer = await route.handler(Request(body, scope["query_string"], may_change))
            return answer if isinstance(answer, Response) else json_response(answer)
        except (Denied, Refused, Unavailable, MemoryError) as error:
            return _error_response(error)

    async def _read_body(self, receive: Receive) -> bytes:
        chunks, size = [], 0
        while True:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise Denied(400, "the client hung up")
            size += len(message.get("body", b""))
            self._access.check_size(size)  # A chunked body has no Content-Length to check beforehand.
            chunks.append(message.get("body", b""))
            if not message.get("more_body"):
                return b"".join(chunks)


async def _stream(chunks: Iterator[bytes], receive: Receive, send: Send) -> None:
    """Send the chunks until the client hangs up. After an error the body lacks its end, so the client can tell."""

    async def hang_up() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    hung_up = asyncio.create_task(hang_up())
    try:
        while not hung_up.done() and (chunk := await asyncio.to_thread(next, chunks, None)) is not None:
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body"})
    except Unavailable:
        pass
    finally:
        hung_up.cancel()
