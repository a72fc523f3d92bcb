"""Access control: tokens, requests from web pages, body size and the address to bind."""

import socket

import pytest
from servers import Server, run

EXAMPLE = {"x": "a", "y": "b"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("open") / "model", "--max-body", 0.01) as started:
        yield started


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://example.com"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://localhost:1", "host": "localhost:2"}, 403),
        ({"origin": "http://localhost:2", "host": "localhost:2", "sec-fetch-site": "same-site"}, 403),
        ({"host": "example.com:8000"}, 403),
        ({"host": "localhost.example.com"}, 403),
        ({"content-type": "text/plain"}, 415),
        ({"content-type": "text/plain; application/json"}, 415),
        ({"content-type": "application/x-www-form-urlencoded"}, 415),
    ],
)
def test_a_web_page_cannot_teach(server, headers, status):
    assert server.client.post("/learn", json=EXAMPLE, headers=headers).status_code == status
    assert server.examples() == 0


def test_the_servers_own_page_may_post_but_no_form_may_upload(server):
    for headers in ({"origin": server.url}, {"origin": "https://behind.a.proxy", "sec-fetch-site": "same-origin"}):
        assert server.client.post("/predict", json={"x": "a"}, headers=headers).status_code == 200
    assert server.client.post("/review/upload?name=a.csv", files={"file": b"text\na"}).status_code == 415
    assert "frame-ancestors 'none'" in server.client.get("/review").headers["content-security-policy"]


def test_only_routes_that_hold_no_data_are_public(tmp_path):
    with Server(tmp_path / "model", env={"WLTLS_TOKEN": "all", "WLTLS_PREDICT_TOKEN": "ask"}) as server:
        for route, operations in server.get("/openapi.json")["paths"].items():
            is_public = route in ("/health", "/review", "/openapi.json")
            for token, refusal in [("wrong", 401), ("ask", 403)]:
                body, headers = {"x": "a", "id": 1, "review": True}, {"authorization": f"Bearer {token}"}
                answer = server.client.request(*operations, route, json=body, headers=headers)
                assert answer.status_code == (200 if is_public else refusal)


def test_a_web_page_cannot_read(server):
    assert server.client.get("/classes", headers={"host": "example.com"}).status_code == 403
    preflight = server.client.options("/learn", headers={"origin": "null", "access-control-request-method": "POST"})
    assert "access-control-allow-origin" not in preflight.headers
    for host in ("localhost:1", "[::1]:8000", "LOCALHOST", "127.0.0.2"):
        assert server.client.get("/classes", headers={"host": host}).status_code == 200


def test_a_large_body_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.port), 30) as connection:
        head = (
            "POST /learn HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 99999999999"
        )
        connection.sendall(f"{head}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"
    chunks = iter([b" " * 1000] * 20)
    assert server.client.post("/learn", content=chunks, headers={"content-type": "application/json"}).status_code == 413


def test_tokens(tmp_path):
    with Server(tmp_path / "model", env={"WLTLS_TOKEN": "all", "WLTLS_PREDICT_TOKEN": "ask"}) as server:
        for token, expected in {
            "": [401] * 4,
            "wrong": [401] * 4,
            "ask": [200, 403, 403, 403],
            "all": [200] * 4,
        }.items():
            server.client.headers.update({"authorization": f"Bearer {token}".strip(), "host": "example.com"})
            answers = [server.client.post("/predict", json={"x": "a"}), server.client.post("/learn", json=EXAMPLE)]
            answers += [server.client.get("/classes"), server.client.get("/metrics")]
            assert [answer.status_code for answer in answers] == expected
            assert server.get("/health")["status"] == "ok"
        assert server.examples() == 1


@pytest.mark.parametrize(
    ("options", "env", "cause"),
    [
        (["--host", "0.0.0.0"], {}, "needs a token"),
        (["--host", ""], {"WLTLS_TOKEN": " "}, "needs a token"),
        ([], {"WLTLS_PREDICT_TOKEN": "ask"}, "different WLTLS_TOKEN"),
        (["--log", "somewhere"], {}, "redis://"),
    ],
)
def test_a_start_that_is_unsafe_or_wrong_leaves_nothing(tmp_path, options, env, cause):
    done = run("serve", "--model", tmp_path / "model", "--port", 0, *options, env=env)
    assert done.returncode == 1 and cause in done.stderr and not list(tmp_path.iterdir())


def test_a_port_in_use(server, tmp_path):
    done = run("serve", "--model", tmp_path / "model", "--port", server.port)
    assert done.returncode == 1 and "cannot listen" in done.stderr and not list(tmp_path.iterdir())
