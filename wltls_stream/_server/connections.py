"""Run the application with uvicorn, with connections that close when idle and ignore an offer of HTTP/2."""

import asyncio
import gc
import itertools
import os
import socket
import sys
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, ClassVar

import httptools
import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from . import tuning


class Connection(HttpToolsProtocol):
    # These connections wait for their clients, each since the given time. The longest wait comes first.
    idle_since: ClassVar[OrderedDict["Connection", float]] = OrderedDict()
    max_open: ClassVar[int] = tuning.MAX_CONNECTIONS

    @classmethod
    def close_idle(cls) -> None:
        deadline = time.monotonic() - tuning.IDLE_CONNECTION_TIMEOUT
        for connection, _ in list(itertools.takewhile(lambda pair: pair[1] < deadline, cls.idle_since.items())):
            if not connection.transport.get_write_buffer_size():  # Otherwise the client is still reading its answer.
                connection.transport.close()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._mark_idle()
        if len(self.connections) > self.max_open:
            self.idle_since.popitem(last=False)[0].transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.idle_since.pop(self, None)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        while data:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserError:
                return self.send_400_response("Invalid HTTP request received.")
            except httptools.HttpParserUpgrade as upgrade:
                if self.parser.get_method() == b"CONNECT":
                    return self.send_400_response("This server is no proxy.")
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)

    def _head_without_upgrade(self) -> bytes:
        """The parser stops before the body of a request that offers HTTP/2, so it is parsed again without the offer."""
        start = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        headers = (b"%s: %s" % header for header in self.headers if header[0] != b"upgrade")
        return b"\r\n".join([start, *headers, b"", b""])

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._mark_idle()  # A slow upload may take any time, as long as it goes on.
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            if not self.cycle.response_complete:
                self.idle_since.pop(self, None)
            super().on_message_complete()

    def on_response_complete(self) -> None:
        if not self.pipeline and self in self.connections:
            self._mark_idle()
        super().on_response_complete()

    def _mark_idle(self) -> None:
        self.idle_since[self] = time.monotonic()
        self.idle_since.move_to_end(self)


def _max_connections() -> int:
    """Raise the limit on open files if that is allowed, and return how many of them connections may take."""
    if os.name != "posix":
        return tuning.MAX_CONNECTIONS
    import resource

    wanted = 2 * tuning.MAX_CONNECTIONS  # The other half is for the log, snapshots, and a burst of new connections.
    soft, hard = (wanted if n == resource.RLIM_INFINITY else n for n in resource.getrlimit(resource.RLIMIT_NOFILE))
    if soft < (n_files := min(wanted, hard)):
        resource.setrlimit(resource.RLIMIT_NOFILE, (n_files, hard))
    return n_files // 2


def run(app: Any, listener: socket.socket, is_stopped: Callable[[], bool], on_listening: Callable[[], None]) -> None:
    """Serve until a signal comes. `is_stopped` tells of one that came before uvicorn installed its handlers."""

    class Server(uvicorn.Server):
        async def on_tick(self, counter: int) -> bool:
            Connection.close_idle()
            return is_stopped() or await super().on_tick(counter)

    Connection.max_open = _max_connections()
    settings: dict[str, Any] = {"access_log": False, "log_level": "error", "proxy_headers": False, "ws": "none"}
    settings |= {"http": Connection, "backlog": Connection.max_open // 2, "timeout_graceful_shutdown": 30}
    server = Server(uvicorn.Config(app, lifespan="off", **settings))
    sys.setswitchinterval(0.001)  # A prediction waits at most this long for the GIL while the log is replayed.
    gc.freeze()  # Requests that wait for the disk trigger collections, which must not scan every imported library.
    gc.set_threshold(20_000)
    listener.listen()
    on_listening()
    server.run([listener])
