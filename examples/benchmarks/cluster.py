"""Learning on a Dask cluster: what merging costs in accuracy, in time and in bytes."""

import collections
import time

import corpora
import dask
import dask.bag
import dask.dataframe  # `learn` would import it, inside the timing.
import numpy as np
import scores
from dask.distributed import Client, LocalCluster, get_task_stream

from wltls_stream import WLTLSClassifier, distributed

LAYOUTS = [(4, 1), (4, 4), (16, 1), (16, 4)]  # Each is a number of shards and of rounds.
N_CLASSES = 1000
PARTITIONS = 24
ROWS = 3_000_000
# By default Dask's workers give freed memory back at once, and then wait for new pages.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 2**32, "MALLOC_MMAP_THRESHOLD_": 2**30}


def pairs(X, y) -> list[tuple[dict, int]]:
    return list(zip(corpora.dicts(X), y.tolist(), strict=True))


def learn_each(model: WLTLSClassifier, examples: list[tuple[dict, int]]) -> WLTLSClassifier:
    for x, y in examples:
        model.learn_one(x, y)
    return model


def accuracy(corpus, options) -> dict:
    """The result is the same on any cluster, so this runs in one thread."""
    train, test = pairs(corpus.X, corpus.y), corpora.dicts(corpus.X_test)
    parts = [dask.delayed(train[i::8], name=f"part-{i}", traverse=False) for i in range(8)]

    def scored(model: WLTLSClassifier) -> dict:
        quality = scores.quality(corpus, [model.predict_one(x) for x in test])
        return {name: float(quality[name]) for name in ("accuracy", "macro_f1")}

    results = {"sequential": scored(learn_each(WLTLSClassifier(seed=0), train)), "merged": []}
    with dask.config.set(scheduler="synchronous"):
        for shards, rounds in LAYOUTS:
            model = distributed.learn(
                WLTLSClassifier(seed=0), dask.bag.from_delayed(parts), shards=shards, rounds=rounds
            )
            results["merged"].append({"shards": shards, "rounds": rounds, **scored(model)})
    return results


def synthetic_pairs(seed: int, n: int) -> list[tuple[str, int]]:
    """Texts of twelve made-up words."""
    X, y = corpora.synthetic(n, N_CLASSES, seed)
    letters = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, (X.shape[1], 6), np.uint8)
    words = letters.view("S6").ravel().astype(str).astype(object)
    return list(zip(map(" ".join, words[X.indices].reshape(n, -1).tolist()), y.tolist(), strict=True))


def percent_correct(model: WLTLSClassifier, examples: list[tuple[str, int]]) -> float:
    return 100 * sum(model.predict_one(x) == y for x, y in examples) / len(examples)


def one_process(columns: str, rows: int, test: list) -> dict:
    """The time includes making the examples, as the cluster's does."""
    model, start = WLTLSClassifier(columns=columns, seed=0), time.perf_counter()
    for seed in range(PARTITIONS):
        model.learn_many(*zip(*synthetic_pairs(seed, rows), strict=True))
    return {"seconds": time.perf_counter() - start, "accuracy": percent_correct(model, test)}


def two_workers(columns: str, rows: int, test: list) -> dict:
    """The time leaves out the cluster's start and its imports."""
    data = dask.bag.from_delayed([dask.delayed(synthetic_pairs)(seed, rows) for seed in range(PARTITIONS)])
    with dask.config.set({"distributed.nanny.pre-spawn-environ": KEEP_MEMORY}):
        cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        client.run(synthetic_pairs, 0, 1)
        with get_task_stream() as tasks:
            start = time.perf_counter()
            model = distributed.learn(WLTLSClassifier(columns=columns, seed=0), data, shards=2)
            seconds = time.perf_counter() - start
    by_task = collections.Counter()
    for task in tasks.data:
        for span in task["startstops"]:
            name = dask.utils.key_split(task["key"]) if span["action"] == "compute" else span["action"]
            by_task[name] += span["stop"] - span["start"]
    return {"seconds": seconds, "accuracy": percent_correct(model, test), "by_task": dict(by_task.most_common())}


def speed(options) -> dict:
    rows, test = options.scaled(ROWS) // PARTITIONS, synthetic_pairs(PARTITIONS, options.scaled(20_000))

    def median_round(columns: str) -> dict:
        rounds = []
        for _ in range(options.repeats):
            one, two = one_process(columns, rows, test), two_workers(columns, rows, test)
            rounds.append({"one_process": one, "two_workers": two, "ratio": one["seconds"] / two["seconds"]})
        rounds.sort(key=lambda result: result["ratio"])
        return rounds[len(rounds) // 2] | {"ratios": [result["ratio"] for result in rounds]}

    return {columns: median_round(columns) for columns in ("words", "auto")}
