"""Time `wltls serve` against an empty FastAPI route. The clients share the machine with the server."""

import contextlib
import itertools
import json
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import sets
import timing
import traffic
from options import Options

from wltls_stream import WLTLSClassifier

CLIENTS = 32
REQUESTS = 20_000
EMPTY_APP = """
import fastapi, sys, uvicorn
app = fastapi.FastAPI()
@app.post("/predict")
async def nothing():
    return {}
uvicorn.run(app, port=int(sys.argv[1]), access_log=False, log_level="error", proxy_headers=False, ws="none")
"""


def requests_per_second(port: int, requests: list[bytes]) -> float:
    start = time.perf_counter()
    n_answers = sum(map(len, traffic.send(port, *[iter(requests)] * CLIENTS)))
    assert n_answers == len(requests), "the server died"
    return n_answers / (time.perf_counter() - start)


def train_and_save(name: str, options: Options, path: Path) -> list[dict]:
    """Save a model of the training part, and return the test part as bodies for /learn."""
    model, (train, test) = WLTLSClassifier(columns="auto", seed=0), sets.read(options.data, name)
    model.learn_many(train.for_wltls, train.y)
    model.save(path)
    rows = zip(test.X, test.y, strict=True)
    return [{"x": x, "y": y} for x, y in itertools.islice(itertools.cycle(rows), options.scaled(REQUESTS))]


@contextlib.contextmanager
def running_redis(folder: str) -> Iterator[str]:
    port = traffic.free_port()
    settings = f"--bind 127.0.0.1 --port {port} --appendonly yes --appendfsync always".split()
    with traffic.running(["redis-server", "--dir", folder, "--save", "", *settings], port):
        yield f"redis://127.0.0.1:{port}/0"


def rates(name: str, options: Options) -> dict[str, float]:
    """Measure requests a second, each for one example, with the default snapshot interval."""

    def one_round() -> dict[str, float]:
        port, figures = traffic.free_port(), {}
        with traffic.running([sys.executable, "-c", EMPTY_APP, str(port)], port):
            figures["empty"] = requests_per_second(port, predict_requests)
        with tempfile.TemporaryDirectory() as folder:
            with traffic.running(traffic.serve_command(shutil.copy(path, Path(folder, "alone")), port), port):
                figures |= {
                    "predict": requests_per_second(port, predict_requests),
                    "learn": requests_per_second(port, learn_requests),
                }
            if shutil.which("redis-server"):
                with running_redis(folder) as url:
                    command = traffic.serve_command(shutil.copy(path, Path(folder, "replica")), port, "--log", url)
                    with traffic.running(command, port):
                        figures["learn with Redis"] = requests_per_second(port, learn_requests)
        return figures

    with tempfile.TemporaryDirectory() as scratch:
        bodies = train_and_save(name, options, path := Path(scratch, "model"))
        predict_requests = [traffic.request("/predict", {"x": body["x"]}) for body in bodies]
        learn_requests = [traffic.request("/learn", body) for body in bodies]
        return timing.medians(one_round, options.rounds)


def pauses(name: str, options: Options) -> dict[str, dict[str, float]]:
    """Measure one client's prediction latency in milliseconds while the server is idle, snapshots or undoes."""

    def during(job: Callable[[], object]) -> dict[str, float]:
        worker, start = threading.Thread(target=job), time.perf_counter()
        worker.start()
        repeated = itertools.takewhile(lambda _: worker.is_alive(), itertools.cycle(predict_requests))
        latencies = [
            1e3 * seconds for _, seconds in traffic.send(port, itertools.chain(predict_requests[:1], repeated))[0]
        ]
        figures = dict(zip(("p50", "p99", "longest"), np.percentile(latencies, [50, 99, 100]), strict=True))
        return figures | {"seconds": time.perf_counter() - start}

    def snapshot() -> None:
        before = path.stat().st_ino
        traffic.ask(port, "/learn", bodies[every - 1])
        while path.stat().st_ino == before:
            time.sleep(0.01)

    with tempfile.TemporaryDirectory() as scratch:
        bodies, port = train_and_save(name, options, path := Path(scratch, "model")), traffic.free_port()
        predict_requests, every = [traffic.request("/predict", {"x": body["x"]}) for body in bodies], len(bodies) // 2
        with traffic.running(traffic.serve_command(path, port, "--snapshot-every", every), port):
            learn_requests = (traffic.request("/learn", body) for body in bodies[: every - 1])
            first = json.loads(traffic.send(port, *[learn_requests] * CLIENTS)[0][0][0])
            return {
                "nothing": during(lambda: time.sleep(0.1 if options.tiny else 2)),
                "a snapshot": during(snapshot),
                f"an undo {every:,} changes back": during(lambda: traffic.ask(port, "/undo", {"ids": [first["id"]]})),
            }
