"""Clients that offer HTTP/2, send nothing, or send slowly."""

import contextlib
import http.client
import json
import resource
import socket
import time

from servers import Server

from wltls_stream._server import tuning
from wltls_stream.cli.serve import _bind

BODY = json.dumps({"x": "a text", "y": "a"}).encode()
HEAD = b"POST /learn HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
SIZED = b"Content-Length: %d\r\n\r\n" % len(BODY)
OFFER = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA\r\n"


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), 60)


def status_of_answer(connection):
    answer = http.client.HTTPResponse(connection)
    answer.begin()
    answer.read()
    return answer.status


def test_an_offer_of_http_2_is_ignored(server):
    chunked = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY)
    requests = [[HEAD + OFFER + SIZED + BODY], [HEAD + OFFER + SIZED, BODY], [HEAD, OFFER + chunked]]
    with connect(server) as connection:
        for pieces in [*requests, [b"GET /health HTTP/1.1\r\nHost: localhost\r\n" + OFFER + b"\r\n"]]:
            for piece in pieces:
                connection.sendall(piece)
                time.sleep(0.02)
            assert status_of_answer(connection) == 200
        connection.sendall(b"CONNECT localhost:1 HTTP/1.1\r\n\r\n")
        assert status_of_answer(connection) == 400
    assert server.examples() == 3


def test_the_socket_names_tcp_so_that_asyncio_sends_at_once():
    with _bind("127.0.0.1", 0, has_token=False) as listener:
        assert listener.proto == socket.IPPROTO_TCP


def test_idle_connections_are_closed_and_a_slow_upload_is_not(server):
    with connect(server) as silent, connect(server) as stalled, connect(server) as slow:
        stalled.sendall(HEAD)
        slow.sendall(HEAD + SIZED)
        for byte in BODY:
            time.sleep((tuning.IDLE_CONNECTION_TIMEOUT + 1) / len(BODY))
            slow.sendall(bytes([byte]))
        assert status_of_answer(slow) == 200
        assert silent.recv(1) == stalled.recv(1) == b""


def test_more_idle_connections_than_files_keep_nobody_out(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    with Server(tmp_path / "model", preexec_fn=limit_files) as server, contextlib.ExitStack() as stack:
        idle = []
        for _ in range(10):
            idle += [stack.enter_context(connect(server)) for _ in range(25)]
            with connect(server) as connection:
                connection.sendall(HEAD + SIZED + BODY)
                assert status_of_answer(connection) == 200
        idle[-1].sendall(HEAD + SIZED + BODY)
        assert status_of_answer(idle[-1]) == 200 and idle[0].recv(1) == b""
