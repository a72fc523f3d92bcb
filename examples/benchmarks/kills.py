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
from options import Options

from wltls_stream import WLTLSClassifier
from wltls_stream._estimator import internal_api

KILLS = 100
CLIENTS = 8


def text_of(label: str) -> str:
    return " ".join(f"word{n}" for n in random.Random(label).sample(range(300), 4))


def learn_requests(turn: int, sent: set[str]) -> Iterator[bytes]:
    """Yield requests that each have a new class, so that the model's classes show which were learned, in order."""
    for number in itertools.count():
        sent.add(label := f"{turn}-{number}")
        yield traffic.request("/learn", {"x": text_of(label), "y": label, "id": label})


def run(options: Options) -> dict[str, int]:
    rng, port, sent, acknowledged, n_startup_kills = random.Random(0), traffic.free_port(), set(), set(), 0
    with tempfile.TemporaryDirectory() as folder:
        command = traffic.serve_command(path := Path(folder, "model"), port, "--snapshot-every", 50, "--retain", "20s")
        for turn in range(n_kills := options.scaled(KILLS)):
            start = time.perf_counter()
            with traffic.running(command, port) as process:
                seconds_to_start = time.perf_counter() - start
                assert len(acknowledged) <= traffic.ask(port, "/stats")["examples"] <= len(sent)
                requests = learn_requests(turn, sent)
                # The first request is slow, because of imports, so it comes before the timer starts.
                answers = traffic.send(port, itertools.islice(requests, 1))
                threading.Timer(rng.uniform(0, 0.06), process.kill).start()
                answers += traffic.send(port, *[requests] * CLIENTS)
            acknowledged |= {json.loads(body)["id"] for client in answers for body, _ in client}
            if turn % 10 == 0:  # Also kill a server late in its start, while it replays the log.
                with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=traffic.ENVIRONMENT) as process:
                    time.sleep(seconds_to_start * rng.uniform(0.5, 1))
                    process.kill()
                n_startup_kills += 1
        with traffic.running(command, port) as process:
            traffic.ask(port, "/health")
            process.terminate()
            assert process.wait() == 0
        model, expected = WLTLSClassifier.load(path), WLTLSClassifier(columns="auto", seed=0)
    assert acknowledged <= set(model.classes) <= sent
    for label in model.classes:
        expected.learn_one(text_of(label), label)
    assert internal_api.state_of(model) == internal_api.state_of(expected)
    return {
        "kills": n_kills,
        "in a start": n_startup_kills,
        "acknowledged": len(acknowledged),
        "learned": len(model.classes),
    }
