"""Helpers that run `wltls serve` and Redis as real processes on localhost."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import httpx
import pytest
import streams

from wltls_stream import WLTLSClassifier, WLTLSTagger
from wltls_stream._estimator import internal_api

TEXTS = [(streams.as_text(x), y) for x, y in streams.topics(400, 12)]
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("WLTLS_")}


def wltls(*arguments):
    return [sys.executable, "-m", "wltls_stream.cli", *map(str, arguments)]


def run(*arguments, env=None, **options):
    command, env = wltls(*arguments), ENVIRONMENT | (env or {})
    return subprocess.run(command, capture_output=True, text=True, timeout=120, env=env, **options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def saved_state(path):
    return streams.state(internal_api.load_any_estimator(str(path), WLTLSClassifier, WLTLSTagger))


def state_after(stream, model_type=WLTLSClassifier):
    """Return the state that a server's new model must have after those examples."""
    return streams.state(streams.teach(model_type(columns="auto", seed=0), stream))


def is_on_disk(text, folder):
    """Whether any file in the folder holds that text."""
    return any(text.encode() in path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


class Server:
    def __init__(self, path, *options, env=None, **process_options):
        self.path, self.stderr_lines = Path(path), []
        command = wltls("serve", "--model", path, "--port", 0, *options)
        env = ENVIRONMENT | (env or {})
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env, **process_options)
        for line in self.process.stderr:
            self.stderr_lines.append(line)
            if found := re.match(r"Serving .* on http://.*:(\d+)$", line):
                break
        else:
            raise AssertionError("".join(self.stderr_lines))
        self.port = int(found[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = httpx.Client(base_url=self.url, trust_env=False, timeout=60)
        self._stderr_reader = threading.Thread(
            target=lambda: [self.stderr_lines.append(line) for line in self.process.stderr]
        )
        self._stderr_reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.client.close()
        self.process.stderr.close()
        assert "Traceback" not in "".join(self.stderr_lines), "".join(self.stderr_lines)

    def post(self, route, body, status=200):
        response = self.client.post(route, json=body)
        assert response.status_code == status, response.text
        return response.json()

    def get(self, route, **query):
        return self.client.get(route, params=query).raise_for_status().json()

    def upload(self, name, content, status=200, **choices):
        headers = {"content-type": "application/octet-stream"}
        response = self.client.post("/review/upload", params={"name": name} | choices, content=content, headers=headers)
        assert response.status_code == status, response.text
        return response.json()

    def teach(self, stream):
        return [self.post("/learn", {"x": x, "y": y}) for x, y in stream]

    def examples(self):
        return self.get("/stats")["examples"]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._stderr_reader.join()

    def stop(self):
        """Stop the server cleanly, and return the state of the model that it saved."""
        self.process.terminate()
        assert self.process.wait(120) == 0, self.stderr_lines
        self._stderr_reader.join()
        return saved_state(self.path)


class Load:
    """Clients that keep teaching examples, each with a class of its own, and record each one's status or None."""

    def __init__(self, name, servers, n_clients=4):
        self.statuses, self._is_stopped = {}, False
        self._threads = [
            threading.Thread(target=self._teach, args=(f"{name}-{n}", servers[n % len(servers)]))
            for n in range(n_clients)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._is_stopped = True
        for thread in self._threads:
            thread.join()

    def _teach(self, name, server):
        n = 0
        while not self._is_stopped:
            n += 1
            label = f"{name}-{n}"
            try:
                response = server.client.post("/learn", json={"x": f"{TEXTS[n % 400][0]} {n}", "y": label, "id": label})
                self.statuses[label] = response.status_code
            except httpx.TransportError:
                self.statuses[label] = None
                return

    def labels_with(self, *statuses):
        return {label for label, status in self.statuses.copy().items() if status in statuses}

    def wait_for_more(self, n):
        before = len(self.labels_with(200))
        wait_until(lambda: len(self.labels_with(200)) >= before + n)


class Redis:
    def __init__(self, folder):
        if not shutil.which("redis-server"):
            pytest.skip("redis-server is not installed; on Debian, apt-get install redis-server")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.url = folder, f"redis://127.0.0.1:{self.port}/0"
        self.socket = folder / "socket"
        folder.mkdir()
        self.start()

    def start(self):
        options = f"--bind 127.0.0.1 --port {self.port} --appendonly yes --appendfsync always --logfile log".split()
        options += ["--unixsocket", self.socket.name, "--repl-diskless-sync-delay", "0"]
        self.process = subprocess.Popen(["redis-server", "--dir", self.folder, "--save", "", *options])
        wait_until(self._is_ready)

    def _is_ready(self):
        assert self.process.poll() is None
        with contextlib.suppress(OSError):
            return self.command("PING") == "+PONG"

    def command(self, line):
        with socket.create_connection(("127.0.0.1", self.port)) as connection, connection.makefile() as answers:
            connection.sendall(f"{line}\r\n".encode())
            return answers.readline().strip()

    def kill(self):
        self.process.kill()
        self.process.wait()
