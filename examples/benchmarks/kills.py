"""A soak run that kills the server under load, again and again. It raises if anything is lost or learned twice."""

import itertools
import json
import random
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import traffic

from wltls_stream import WLTLSClassifier
from wltls_stream._estimator import internal_api

KILLS = 500
CLIENTS = 8


def text_of(label: str) -> str:
    return " ".join(f"word{n}" for n in random.Random(label).sample(range(300), 4))


def lessons(turn: int, sent: set[str]) -> Iterator[bytes]:
    """Each has a class of its own, so the model's classes show which were learned, and in what order."""
    for number in itertools.count():
        sent.add(label := f"{turn}-{number}")
        yield traffic.request("/learn", {"x": text_of(label), "y": label, "id": label})


def run(options) -> dict[str, int]:
    rng, port, sent, acknowledged, n_early = random.Random(0), traffic.free_port(), set(), set(), 0
    with tempfile.TemporaryDirectory() as folder:
        command = traffic.serve_command(path := Path(folder, "model"), port, "--snapshot-every", 50, "--retain", "20s")
        for turn in range(n_kills := options.scaled(KILLS)):
            start = time.perf_counter()
            with traffic.running(command, port) as process:
                seconds_to_start = time.perf_counter() - start
                assert len(acknowledged) <= traffic.ask(port, "/stats")["examples"] <= len(sent)
                requests = lessons(turn, sent)
                answers = traffic.send(port, itertools.islice(requests, 1))  # The first one waits for imports.
                threading.Timer(rng.uniform(0, 0.06), process.kill).start()
                answers += traffic.send(port, *[requests] * CLIENTS)
            acknowledged |= {json.loads(body)["id"] for client in answers for body, _ in client}
            if turn % 10 == 0:  # Late in a start, where it replays the log.
                with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=traffic.ENVIRONMENT) as process:
                    time.sleep(seconds_to_start * rng.uniform(0.5, 1))
                    process.kill()
                n_early += 1
        with traffic.running(command, port) as process:
            traffic.ask(port, "/health")
            process.terminate()
            assert process.wait() == 0
        model, twin = WLTLSClassifier.load(path), WLTLSClassifier(columns="auto", seed=0)
    assert acknowledged <= set(model.classes) <= sent
    for label in model.classes:
        twin.learn_one(text_of(label), label)
    assert internal_api.state_of(model) == internal_api.state_of(twin)
    return {"kills": n_kills, "in a start": n_early, "acknowledged": len(acknowledged), "learned": len(model.classes)}
