"""Learning on a Dask cluster: what merging costs in accuracy, in time and in bytes."""

import pickle
import time

import corpora
import dask
import dask.bag
import dask.dataframe  # `learn` would import it, inside the timing.
import scores
import timing
from dask.distributed import Client, LocalCluster

from wltls_stream import WLTLSClassifier, distributed
from wltls_stream._estimator import doors
from wltls_stream.distributed import _merge as merge

LAYOUTS = [(4, 1), (4, 4), (16, 1), (16, 4)]  # Shards and rounds.
N_CLASSES = 1000
PARTITIONS = 24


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


def synthetic_pairs(seed: int, n: int) -> list[tuple[dict, int]]:
    return pairs(*corpora.synthetic(n, N_CLASSES, seed))


def share_right(model: WLTLSClassifier, examples: list[tuple[dict, int]]) -> float:
    return 100 * sum(model.predict_one(x) == y for x, y in examples) / len(examples)


def one_process(rows: int, test: list) -> dict:
    """The whole time includes making the examples, as the cluster's does."""
    model, learning, start = WLTLSClassifier(seed=0), 0.0, time.perf_counter()
    for seed in range(PARTITIONS):
        learning += timing.seconds(learn_each, model, synthetic_pairs(seed, rows))
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "learning_seconds": learning, "accuracy": share_right(model, test)}


def two_workers(rows: int, test: list) -> tuple[dict, WLTLSClassifier]:
    """The time leaves out the cluster's start and its imports."""
    data = dask.bag.from_delayed([dask.delayed(synthetic_pairs)(seed, rows) for seed in range(PARTITIONS)])
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        client.run(synthetic_pairs, 0, 1)
        start = time.perf_counter()
        model = distributed.learn(WLTLSClassifier(seed=0), data, shards=2)
        seconds = time.perf_counter() - start
        moved = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return {"seconds": seconds, "bytes_moved": sum(moved.values()), "accuracy": share_right(model, test)}, model


def one_merge(model: WLTLSClassifier, rows: int) -> dict:
    """Merge two copies of the trained model that have each learned one more partition, in one process."""
    ancestor, known = doors.state_of(model), set(model.classes)
    shards = [[(x, y) for x, y in synthetic_pairs(seed, rows) if y in known] for seed in (100, 101)]
    copies = [learn_each(model.clone(include_attributes=True), shard) for shard in shards]
    start = time.perf_counter()
    first, second = (merge.change_between(ancestor, doors.state_of(copy)) for copy in copies)
    doors.with_state(model, merge.merged(ancestor, first + second, model.stats()["edges"]))
    seconds = time.perf_counter() - start
    sizes = {"model_bytes": len(pickle.dumps(ancestor)), "change_bytes": len(pickle.dumps(first))}
    return {"seconds": seconds, "weights": model.stats()["weights"], **sizes}


def speed(options) -> dict:
    rows = options.scaled(3_000_000) // PARTITIONS
    test = synthetic_pairs(PARTITIONS, options.scaled(50_000))
    alone = one_process(rows, test)
    together, model = two_workers(rows, test)
    return {
        "examples": rows * PARTITIONS,
        "classes": N_CLASSES,
        "one_process": alone,
        "two_workers": together,
        "merge": one_merge(model, rows),
    }
