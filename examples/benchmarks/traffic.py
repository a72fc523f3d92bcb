"""Servers on localhost, and clients for them that cost far less than a server does."""

import asyncio
import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import uvloop

CONTENT_LENGTH = re.compile(rb"content-length: (\d+)")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("WLTLS_") or "SIMD" in name}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def serve_command(path: os.PathLike, port: int, *options: object) -> list[str]:
    return list(
        map(str, [sys.executable, "-m", "wltls_stream.cli", "serve", "--model", path, "--port", port, *options])
    )


@contextlib.contextmanager
def running(command: list[str], port: int) -> Iterator[subprocess.Popen]:
    """Yield the process once it listens, and kill it at the end."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=ENVIRONMENT, **quiet) as process:
        try:
            while True:
                if process.poll() is not None:
                    raise RuntimeError(f"the server did not start: {process.stderr.read()}")
                with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.01)
            yield process
        finally:
            process.kill()


def request(route: str, body: object = None) -> bytes:
    method, data = ("GET", "") if body is None else ("POST", json.dumps(body))
    headers = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(data)}"
    return f"{method} {route} HTTP/1.1\r\n{headers}\r\n\r\n{data}".encode()


async def run_client(port: int, requests: Iterator[bytes]) -> list[tuple[bytes, float]]:
    """Send the requests on one connection until they end or the server dies. Return each body and its seconds."""
    answers = []
    with contextlib.suppress(ConnectionError, asyncio.IncompleteReadError):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with contextlib.closing(writer):
            for data in requests:
                start = time.perf_counter()
                writer.write(data)
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(CONTENT_LENGTH.search(head)[1]))
                if not head.startswith(b"HTTP/1.1 200"):
                    raise RuntimeError(f"the server answered {head[9:12]}: {body}")
                answers.append((body, time.perf_counter() - start))
    return answers


def send(port: int, *clients: Iterator[bytes]) -> list[list[tuple[bytes, float]]]:
    """Run one client for each iterator of requests, all at once."""

    async def run_all() -> list:
        return await asyncio.gather(*(run_client(port, requests) for requests in clients))

    return uvloop.run(run_all())


def ask(port: int, route: str, body: object = None) -> Any:
    return json.loads(send(port, iter([request(route, body)]))[0][0][0])
